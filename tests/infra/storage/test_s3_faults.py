import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from faulty_servers import FAULTS, faulty_s3

import wordbreed
from wordbreed.data.documents.read_plan import plan_documents
from wordbreed.data.settings import ExtractSettings
from wordbreed.infra import outages
from wordbreed.infra.errors import BusyError, InputError, SettingsError, Unavailable, WordbreedError
from wordbreed.infra.storage import lock
from wordbreed.infra.storage.opening import open_store
from wordbreed.infra.storage.s3_inputs import list_input, open_object

PUBLISHED = Path(__file__).parents[2] / "stored" / "0.1.0" / "published"


@pytest.fixture(scope="module")
def shared_proxy(s3_endpoint):
    """One address for all the tests, since each new one costs a new client."""
    with pytest.MonkeyPatch.context() as patch, faulty_s3(s3_endpoint, patch) as proxy:
        yield proxy


@pytest.fixture
def proxy(shared_proxy, s3_bucket, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", shared_proxy.url)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")  # so that every fault reaches our own code
    monkeypatch.setattr(outages, "FIRST_PAUSE", 0.001)
    shared_proxy.fault, shared_proxy.seen = lambda request: None, []
    return shared_proxy


@pytest.mark.parametrize("fault", FAULTS)
def test_every_kind_of_request_outlasts_a_fault(proxy, s3_bucket, fault):
    store, data = open_store(s3_bucket), random.Random(0).randbytes(100_000)
    failed = set()

    def first_attempts(request):
        key = request.command, request.path, request.headers["Range"], request.headers["If-Match"]
        return None if key in failed else failed.add(key) or fault

    proxy.fault = first_attempts
    with lock.hold(store, 30):
        assert store.commit("a.json", {"n": 1}) == store.commit("a.json", {"n": 2}) == {"n": 1}
        with store.create("big", ".bin") as draft:
            draft.path.write_bytes(data)
        assert store.fetch_verified(draft.name).read_bytes() == data
        store.delete("a.json")
        assert store.names() == [".lock", draft.name]
    assert not lock.is_held(store)
    [entry] = list_input(store.bucket, "big")
    with open_object(store.locate(draft.name), entry["ETag"], entry["Size"]) as file:
        assert (file.read(10), file.seek(90_000), file.read()) == (data[:10], 90_000, data[90_000:])
    assert proxy.seen.count(fault) > 8


def test_an_outage_that_lasts_says_to_try_again_and_is_waited_for_only_once(proxy, s3_bucket):
    proxy.fault, store = lambda request: 503, open_store(s3_bucket)
    with outages.patience(0.3):
        with pytest.raises(Unavailable, match="SlowDown") as failure:
            list_input(store.bucket, "text")
        assert failure.value.exit_code == 75 and len(proxy.seen) > 3
        proxy.seen = []
        with pytest.raises(Unavailable):
            store.read("run.json")
    assert proxy.seen == [503]


def test_a_write_that_waited_through_an_outage_does_not_land_after_a_takeover(proxy, s3_bucket):
    old, new = open_store(s3_bucket), open_store(s3_bucket)
    lease = lock.Lease(old, 0.3)
    old.fence = lease.fence
    old.replace("run.json", {"by": "old"})
    proxy.fault = lambda request: 503 if request.path.endswith("/run.json") else None
    with ThreadPoolExecutor(1) as thread:
        write = thread.submit(old.replace, "run.json", {"by": "old, too late"})
        while 503 not in proxy.seen:
            time.sleep(0.01)
        new.replace(lock.LOCK, {"version": 1, "holder": "new", "seconds": 30})
        with pytest.raises(BusyError):
            write.result()
    proxy.fault = lambda request: None
    assert new.record("run.json") == {"by": "old"}


@pytest.mark.parametrize("header", ["If-Match", "If-None-Match", "both refused"])
@pytest.mark.parametrize("option", ["out", "publish"])
def test_a_store_that_ignores_conditions_is_refused_at_the_start(
    proxy, s3_bucket, toy_text, tmp_path, header, option
):
    def ignore(request):
        del request.headers[header]
        return 501 if header == "both refused" and "If-None-Match" in request.headers else None

    proxy.fault = ignore
    with pytest.raises(SettingsError, match="conditional writes"):
        wordbreed.run(toy_text, **{"out": tmp_path / "run", option: s3_bucket})
    assert open_store(s3_bucket)._list("") == open_store(tmp_path / "run").names() == []


def test_loading_vectors_needs_only_get_object(proxy, s3_bucket, monkeypatch):
    store, local = open_store(f"{s3_bucket}/vectors"), open_store(PUBLISHED)
    for name in local.names():
        store._put(name, local.read(name))
    keys = {f"/{store.bucket}/vectors/{name}" for name in local.names()}
    proxy.fault = lambda request: None if request.command in ("GET", "HEAD") and request.path in keys else 403
    [text] = (store.locate(name) for name in local.names() if name.endswith("vectors.txt"))
    expected = wordbreed.load(PUBLISHED).words
    assert wordbreed.load(store.uri).words == wordbreed.load(text).words == expected
    with pytest.raises(InputError, match="no vectors"):
        wordbreed.load(f"{s3_bucket}/absent")
    # Of a file that is listed, "denied" must not mean "absent", or a job would publish past the gate.
    proxy.fault = lambda request: None if "list-type" in request.path else 403
    with pytest.raises(WordbreedError, match="AccessDenied"):
        store.read("latest.json")
    signatures = []
    proxy.fault = lambda request: signatures.append(request.headers["Authorization"]) or 403
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", "yes")
    assert open_store(store.uri).read("latest.json") is None and set(signatures) == {None}


def test_objects_are_surveyed_side_by_side_with_one_request_each(proxy, s3_bucket):
    store, together = open_store(s3_bucket), threading.Barrier(16, timeout=20)
    for number in range(16):
        store._put(f"text/{number:02}.txt", b"An otter swam.")
    proxy.seen = []
    proxy.fault = lambda request: None if "list-type" in request.path or together.wait() >= 0 else 500
    [source] = plan_documents([f"{s3_bucket}/text"], ExtractSettings()).inputs
    assert [(each.file.name[-6:], each.format) for each in source.entries] == [
        (f"{number:02}.txt", "text") for number in range(16)
    ]
    assert len(proxy.seen) == 17
