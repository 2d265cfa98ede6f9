import time

import pytest

from wordbreed.infra.errors import BusyError, RunFolderError, SettingsError
from wordbreed.infra.messages import redact
from wordbreed.infra.storage import lock, s3
from wordbreed.infra.storage.opening import open_store


@pytest.fixture(params=["disk", "s3"])
def store(request, tmp_path):
    return open_store(
        tmp_path / "run" if request.param == "disk" else request.getfixturevalue("s3_bucket") + "/run"
    )


def put(store, stem, data):
    with store.create(stem, ".bin") as draft:
        draft.path.write_bytes(data)
    return draft.name


def test_the_first_commit_stands(store):
    assert store.record("a/b.json") is None
    assert store.commit("a/b.json", {"n": 1}) == store.commit("a/b.json", {"n": 2}) == {"n": 1}
    store.replace("a/b.json", {"n": 3})
    assert store.record("a/b.json") == {"n": 3}
    store.delete("a/b.json")
    assert store.names() == []


def test_a_failed_write_leaves_nothing(store):
    with pytest.raises(OSError, match="full"), store.create("x", ".bin") as draft:
        draft.path.write_bytes(b"half")
        raise OSError("disk full")
    assert store.names() == []


def test_damage_and_loss_are_noticed(store):
    name = put(store, "shards/0", b"tokens")
    store._put(name, b"tokenz")
    with pytest.raises(RunFolderError, match="damaged"):
        store.fetch_verified(name)
    store.delete(name)
    with pytest.raises(RunFolderError, match="missing"):
        store.fetch(name)


def test_a_second_job_is_refused_until_the_first_ends(store):
    with lock.hold(store, 2):
        assert lock.is_held(store)
        with pytest.raises(BusyError), lock.hold(open_store(store.uri), 2):
            pass
    assert not lock.is_held(store)
    with lock.hold(open_store(store.uri), 2):
        assert lock.is_held(store)


def test_a_lapsed_lease_is_taken_and_its_old_holder_commits_nothing(s3_bucket):
    old, new = open_store(s3_bucket), open_store(s3_bucket)
    paused = lock.Lease(old, 1)
    paused.renew()
    old.fence = paused.renew
    old.commit("before.json", {})
    with lock.hold(new, 1):
        for write in (lambda: old.commit("after.json", {}), lambda: old.delete("before.json")):
            with pytest.raises(BusyError, match="lapsed"):
                write()
    assert new.names() == [".lock", "before.json"]


def test_a_node_fetches_a_file_once_and_its_cache_is_bounded(s3_bucket, monkeypatch):
    store = open_store(s3_bucket)
    names = [put(store, f"shard-{n}", bytes([n]) * 1000) for n in range(6)]
    first = store.fetch(names[0])
    store.delete(names[0])
    assert open_store(s3_bucket).fetch(names[0]).read_bytes() == bytes(1000)
    monkeypatch.setenv("WORDBREED_CACHE_GB", "2e-6")
    monkeypatch.setattr(s3, "SECONDS_SAFE_FROM_EVICTION", 0)
    for name in names[1:]:
        time.sleep(0.01)
        last = store.fetch(name)
    assert len(list(last.parent.iterdir())) == 3
    assert not first.exists()


def test_credentials_stay_out_of_messages():
    text = "at postgresql://me:p@ss/w@db:5432/x and https://host/a.bz2?X-Amz-Signature=abc now"
    assert redact(text) == "at postgresql://db:5432/x and https://host/a.bz2 now"
    with pytest.raises(SettingsError) as error:
        open_store("s3://key:secret@bucket/run")
    assert "secret" not in str(error.value)
