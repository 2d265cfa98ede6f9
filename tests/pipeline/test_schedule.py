"""A scheduled job as it is deployed: S3 under our policy, and MLflow's server with passwords.

`WORDBREED_S3=URL` uses a real S3 server, with the keys `testing`. `WORDBREED_LONG=1` leaves nothing out for
speed: each month's job writes to MLflow itself, and the outage lasts two minutes under a job on Ray.
"""

import json
import os
import random
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

import psutil
import pytest
import requests
import yaml
from faulty_servers import FAULTS, faulty_s3, webhook

import wordbreed
from wordbreed.infra import outages
from wordbreed.infra.errors import GateError, InputError, Unavailable
from wordbreed.infra.running.ray_session import loopback_only
from wordbreed.infra.storage.opening import open_store
from wordbreed.infra.tracking.client import import_mlflow
from wordbreed.pipeline.run_folder.status import summary
from wordbreed.pipeline.views.dashboard import catch_up

LONG = bool(os.environ.get("WORDBREED_LONG"))
DEPLOY = Path(__file__).parents[2] / "infra" / "deploy"
ACTIONS = {
    "GET": "GetObject",
    "HEAD": "GetObject",
    "PUT": "PutObject",
    "POST": "PutObject",
    "DELETE": "DeleteObject",
}
ANIMALS = ["dodo", "quokka", "tapir", "okapi", "gecko", "lemur"]


@pytest.fixture(scope="module")
def s3_endpoint(s3_endpoint):
    return os.environ.get("WORDBREED_S3", s3_endpoint)


@pytest.fixture
def mlflow_server(tmp_path, monkeypatch):
    """The server and the job's user, by the commands in mlflow.yaml, but on loopback."""
    text = (
        (DEPLOY / "mlflow.yaml").read_text().replace("/data/", f"{tmp_path}/").replace("0.0.0.0", "127.0.0.1")
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    found = {each["kind"]: each for each in yaml.safe_load_all(text.replace("port=5000", f"port={port}"))}
    pod, user = (found[kind]["spec"]["template"]["spec"] for kind in ("Deployment", "Job"))
    (tmp_path / "auth.ini").write_text(found["ConfigMap"]["data"]["auth.ini"])
    address, mlflow = f"http://127.0.0.1:{port}", import_mlflow()
    environment = os.environ | {
        each["name"]: each.get("value", "admin-s3cret-word") for each in pod["containers"][0]["env"]
    }
    environment |= {"MLFLOW_AUTH_CONFIG_PATH": str(tmp_path / "auth.ini")}
    for name, value in {"URI": address, "USERNAME": "wordbreed", "PASSWORD": "job-s3cret-word"}.items():
        monkeypatch.setenv(f"MLFLOW_TRACKING_{name}", value)
    if LONG:
        subprocess.run(
            [sys.executable, "-m", *pod["initContainers"][0]["command"]], check=True, env=environment
        )
    server = psutil.Popen([sys.executable, "-m", *pod["containers"][0]["command"]], env=environment)
    try:
        while server.poll() is None:
            with suppress(requests.ConnectionError):
                requests.get(f"{address}/health")
                break
            time.sleep(0.2)
        create_user = [sys.executable, *user["containers"][0]["command"][1:]]
        subprocess.run(create_user, check=True, env=os.environ | {"ADMIN_PASSWORD": "admin-s3cret-word"})
        assert requests.get(f"{address}/api/2.0/mlflow/experiments/get?experiment_id=0").status_code == 401
        yield mlflow.MlflowClient(address, address)
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
        server.wait()


def denied_by_the_policy(request, bucket):
    path, _, query = unquote(request.path).partition("?")
    action = "s3:ListBucket" if "list-type" in query else f"s3:{ACTIONS[request.command]}"
    resource = f"arn:aws:s3:::{path[1:].replace(bucket, 'my-bucket', 1)}"
    statements = json.loads((DEPLOY / "s3-policy.json").read_text())["Statement"]
    return not any(
        action in each["Action"] and any(fnmatchcase(resource, allowed) for allowed in each["Resource"])
        for each in statements
    )


@pytest.mark.timeout(900)
def test_six_months(
    s3_bucket, s3_endpoint, mlflow_server, toy_writer, toy_settings, tmp_path, monkeypatch, capfd
):
    texts, published, down = open_store(f"{s3_bucket}/text"), f"{s3_bucket}/vectors", {"from": None}
    settings = toy_settings | {
        "breeding.rounds": 2,
        "breeding.variants": 2 if LONG else 1,
        "train.windows": 400_000,
    }
    settings |= {"tracking.model": "words", "cluster.outage_seconds": 0.5, "cluster.lease_seconds": 1}
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")

    def upload(number, name="all.txt", shuffle=False):
        lines = (
            toy_writer(tmp_path / name, 150 + 20 * number, number, ANIMALS[number - 1 : number])
            .read_text()
            .splitlines()
        )
        lines = [
            " ".join(random.Random(0).sample(words, len(words))) if shuffle else " ".join(words)
            for words in map(str.split, lines)
        ]
        texts._put(f"2027-{number:02}/{name}", "\n".join(lines).encode())

    def month(number, tracked=LONG):
        options = {"period": "month", "day": date(2027, number, 5), "publish": published}
        try:
            given = settings | {"tracking.enabled": tracked}
            return wordbreed.run(f"{texts.uri}/{{period}}/", f"{s3_bucket}/runs", given, **options)
        finally:
            if not tracked and not down["from"]:  # the same sync, without starting a process for it
                catch_up(f"{s3_bucket}/runs/2027-{number:02}")

    def fault(request):
        if denied_by_the_policy(request, texts.bucket):
            return 403
        down["now"] = down["from"] and (
            down.get("now") or (request.command == "PUT" and down["from"] in request.path)
        )
        return 503 if down["now"] else None

    def seen(number):
        """The outcome in `status`, the report and MLflow."""
        run = open_store(f"{s3_bucket}/runs/2027-{number:02}")
        experiment = mlflow_server.get_experiment_by_name("wordbreed").experiment_id
        [job] = mlflow_server.search_runs([experiment], f"tags.folder = '{run.uri}'")
        badge = re.search(r'class="state (\w+)"', run.read("report.html").decode())[1]
        assert wordbreed.status(run.uri)["outcome"] == badge == job.data.tags["outcome"]
        return badge, job.info.status, job.data.tags.get("message", "")

    def current():
        """The month that is current, which the registry agrees on, and the animals that its vectors know."""
        [version] = (each for each in wordbreed.versions(published) if each["current"])
        assert mlflow_server.get_model_version_by_alias("words", "current").source == version["folder"]
        words = wordbreed.load(published).words
        return version["run"][-2:], [word for word in ANIMALS if word in words]

    with faulty_s3(s3_endpoint, monkeypatch) as proxy, webhook(monkeypatch) as listener:
        proxy.fault = fault
        for number in (1, 2):  # growth
            upload(number)
            month(number)
        assert (seen(2), current()) == (("published", "FINISHED", ""), ("02", ["dodo", "quokka"]))

        upload(3, shuffle=True)
        with pytest.raises(GateError):
            month(3)
        assert seen(3)[:2] == ("refused", "FAILED") and "shuffled words" in seen(3)[2]

        with pytest.raises(InputError):
            month(4, tracked=True)
        assert seen(4)[:2] == ("failed", "FAILED") and "matches no object" in seen(4)[2]
        assert current()[0] == "02"

        upload(5)
        down["from"] = "round-0002/0-"
        with pytest.raises(Unavailable) as outage:
            month(5)
        down["from"] = None
        assert (
            outage.value.exit_code == 75 and len(wordbreed.status(f"{s3_bucket}/runs/2027-05")["rounds"]) == 1
        )
        upload(5, "late.txt")
        fifth = month(5)
        assert fifth["documents"]["report"]["documents_in"] == 250 and "new text: passed" in summary(fifth)
        assert (seen(5)[0], current()) == ("published", ("05", ["dodo", "quokka", "gecko"]))

        second = wordbreed.publish("2027-02", published)
        assert current() == ("02", ["dodo", "quokka"])

        upload(6)
        month(6)
        assert (seen(6)[0], current()) == ("published", ("06", ["dodo", "quokka", "lemur"]))
        assert wordbreed.versions(published)[0]["origin"] == second["id"]
    registered = sorted(
        mlflow_server.search_model_versions("name = 'words'"), key=lambda each: int(each.version)
    )
    assert [(each.tags["run"][-2:], each.tags["state"]) for each in registered] == [
        ("01", "kept"), ("02", "kept"), ("05", "removed"), ("06", "current"),
    ]  # fmt: skip
    assert all(each.run_id for each in registered)
    assert [each["outcome"] for each in listener.told] == [
        "published", "published", "refused", "failed", "stopped", "published", "restored", "published",
    ]  # fmt: skip
    assert "s3cret" not in capfd.readouterr().err


@pytest.mark.timeout(900)
def test_failing_requests_and_an_outage_change_no_byte(
    s3_bucket, s3_endpoint, toy_text, toy_settings, tmp_path, monkeypatch, capsys
):
    settings = toy_settings | {"breeding.rounds": 2, "breeding.variants": 2}
    settings |= {"train.windows": 40_000_000, "cluster.checkpoint_seconds": 1} if LONG else {}
    open_store(s3_bucket)._put("text.txt", toy_text.read_bytes())
    whole = wordbreed.run(f"{s3_bucket}/text.txt", tmp_path / "whole", settings)
    chance, outage = random.Random(0), []

    def fault(request):
        if not outage and request.command == "PUT" and "/round-0002/" in request.path:
            outage.append(time.monotonic() + (120 if LONG else 1))
        if outage and time.monotonic() < outage[0]:
            return chance.choice(FAULTS[:3])
        return chance.choice(FAULTS) if chance.random() < 0.1 else None

    if LONG:
        settings |= {"workers": 2, "tracking.enabled": True}
    else:
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")  # botocore pauses for a second when it is throttled
        monkeypatch.setattr(outages, "FIRST_PAUSE", 0.01)
    with faulty_s3(s3_endpoint, monkeypatch) as proxy:
        proxy.fault = fault
        broken = wordbreed.run(
            f"{s3_bucket}/text.txt", f"{s3_bucket}/run", settings, publish=f"{s3_bucket}/vectors"
        )
        proxy.fault = lambda request: None
        version, export = open_store(broken["release"]["folder"]), open_store(Path(whole["vectors"]).parent)
        names = export.names()
        assert names and [version.read(name) for name in names] == [export.read(name) for name in names]
    failed = sum(map(bool, proxy.seen))
    assert outage and set(proxy.seen) == {None, *FAULTS} and failed > 0.08 * len(proxy.seen)
    with capsys.disabled():
        print(f"\n{failed} of {len(proxy.seen)} requests failed" * LONG, end="")


@pytest.mark.skipif(not LONG, reason="set WORDBREED_LONG=1")
@pytest.mark.parametrize("replaced", [True, False])
def test_the_only_worker_is_pre_empted(toy_text, toy_settings, tmp_path, replaced):
    settings = toy_settings | {"train.windows": 20_000_000, "breeding.rounds": 2, "breeding.variants": 2}
    whole = wordbreed.run(toy_text, tmp_path / "whole", settings)
    settings |= {
        "workers": 0,
        "cluster.checkpoint_seconds": 0.2,
        "cluster.node_seconds": 60 if replaced else 1,
    }
    small = {"object_store_memory": 80 * 2**20, "include_dashboard": False}
    with loopback_only(), ThreadPoolExecutor(1) as driver:
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            cluster.add_node(num_cpus=0, _system_config={"health_check_period_ms": 500}, **small)
            worker = cluster.add_node(num_cpus=1, **small)
            job = driver.submit(wordbreed.run, toy_text, tmp_path / "run", settings, ray=cluster.address)
            while not (job.done() or list(tmp_path.glob("run/training/*/*/*.checkpoint.json"))):
                time.sleep(0.05)
            cluster.remove_node(worker, allow_graceful=False)
            if not replaced:
                assert job.exception().exit_code == 75
                return
            while "No node has" not in summary(wordbreed.status(tmp_path / "run")):
                assert not job.done()
                time.sleep(0.5)
            cluster.add_node(num_cpus=1, **small)
            assert Path(job.result()["vectors"]).read_bytes() == Path(whole["vectors"]).read_bytes()
        finally:
            cluster.shutdown()
