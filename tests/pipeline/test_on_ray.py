"""Whole jobs on real Ray. `WORDBREED_KILLS=50` makes the test of random kills a long one."""

import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

import wordbreed
from wordbreed.infra.cluster import open_runner
from wordbreed.infra.ray_session import loopback_only
from wordbreed.infra.store import open_store

KILLS = int(os.environ.get("WORDBREED_KILLS", "6"))
VECTORS = "export/vectors.txt"


def job(text, out, settings, *extra):
    assignments = [f"--set={key}={value}" for key, value in settings.items()]
    return [sys.executable, "-m", "wordbreed", "run", str(text), "--out", str(out), *assignments, *extra]


def tracked_runs(store):
    with closing(sqlite3.connect(store.local_folder / "mlflow.db")) as database:
        return [
            status
            for (status,) in database.execute("select status from runs where lifecycle_stage = 'active'")
        ]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_an_embedded_run_keeps_to_loopback_and_gives_the_bytes_of_one_worker(
    toy_text, toy_settings, tmp_path
):
    trace = [
        "strace",
        "-f",
        "-qq",
        "--seccomp-bpf",
        "-e",
        "trace=bind,connect,sendto,sendmsg,sendmmsg",
        "-s",
        "0",
    ]
    settings = toy_settings | {"workers": 2, "tracking.enabled": True}
    subprocess.run([*trace, "-o", tmp_path / "calls", *job(toy_text, tmp_path / "two", settings)], check=True)
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]*)"', (tmp_path / "calls").read_text()))
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert set(tracked_runs(open_store(tmp_path / "two"))) == {"FINISHED"}
    wordbreed.run(toy_text, tmp_path / "one", toy_settings)
    assert (tmp_path / "one" / VECTORS).read_bytes() == (tmp_path / "two" / VECTORS).read_bytes()


@pytest.fixture
def cluster(s3_bucket):
    """Three nodes, started after `s3_bucket` has set the environment that they inherit."""
    with loopback_only():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        cluster.grow = lambda **resources: cluster.add_node(
            object_store_memory=80 * 2**20, include_dashboard=False, **{"num_cpus": 1, **resources}
        )
        try:
            # So that a dead node is noticed in seconds.
            cluster.grow(_system_config={"health_check_period_ms": 500, "health_check_initial_delay_ms": 0})
            cluster.grow()
            cluster.grow()
            yield cluster
        finally:
            cluster.shutdown()


def busy_workers():
    """This test's own descendants that are running a unit."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if re.match(r"ray::(documents|corpus|training)", " ".join(process.cmdline())):
                found.append(process)
    return found


def kill(victim, driver, cluster, chance):
    """Whether there was one to kill."""
    workers = busy_workers()
    if victim == "driver":
        driver.kill()
        driver.wait()
    elif victim == "worker" and workers:
        chance.choice(workers).kill()
    elif victim == "node" and workers:
        cluster.remove_node(chance.choice(list(cluster.worker_nodes)), allow_graceful=False)
        cluster.grow()
    else:
        return False
    return True


def test_random_kills_change_no_byte_on_disk_or_on_s3(cluster, s3_bucket, toy_text, toy_settings, tmp_path):
    settings = toy_settings | {
        "train.windows": 4_000_000,
        "breeding.rounds": 2,
        "cluster.checkpoint_seconds": 0.2,
    }
    whole = wordbreed.run(toy_text, tmp_path / "whole", settings)
    settings |= {"workers": 0, "tracking.enabled": True, "cluster.lease_seconds": 2, "cluster.retries": 20}
    chance, kills, runs = random.Random(0), 0, 0
    while kills < KILLS or runs < 2:
        store = open_store(f"{s3_bucket if runs % 2 else tmp_path}/run-{runs}")
        command = job(toy_text, store.uri, settings, "--ray", cluster.address)
        victims = ["driver", "worker", "node"] * min(max(KILLS // 6, 1), 4)
        chance.shuffle(victims)
        driver = subprocess.Popen(command)
        try:
            while victims and driver.poll() is None:
                time.sleep(chance.uniform(0, 5 if victims[-1] == "driver" else 0.5))
                if driver.poll() is None and kill(victims[-1], driver, cluster, chance):
                    kills += 1
                    if victims.pop() == "driver":
                        driver = subprocess.Popen(command)
            assert driver.wait(timeout=300) == 0
        finally:
            driver.kill()
        assert store.read(VECTORS) == (tmp_path / "whole" / VECTORS).read_bytes()
        assert tracked_runs(store) == ["FINISHED"] * (
            1 + sum(len(each["candidates"]) for each in whole["rounds"])
        )
        runs += 1
    print(f"{kills} kills in {runs} runs")


def test_gpus_are_placed_by_the_clusters_resources_and_sigterm_saves(
    cluster, toy_text, toy_settings, tmp_path
):
    from wordbreed.breeding.placement import place
    from wordbreed.infra.runner import Unit
    from wordbreed.lm.settings import TrainSettings

    settings = toy_settings | {"workers": 0, "train.windows": 10**10}
    driver = subprocess.Popen(job(toy_text, tmp_path / "run", settings, "--ray", cluster.address))
    try:
        deadline = time.monotonic() + 120
        while not (list(tmp_path.glob("run/training/*/round-0000/*.json")) and len(busy_workers()) > 1):
            assert driver.poll() is None and time.monotonic() < deadline, "the first round never started"
            time.sleep(0.2)
        time.sleep(3)
        driver.send_signal(signal.SIGTERM)
        assert driver.wait(timeout=30) == 75
    finally:
        driver.kill()
    assert list((tmp_path / "run").rglob("*.checkpoint.json"))

    def report(task):
        import ray

        return {"gpus": ray.get_gpu_ids(), "share": ray.get_runtime_context().get_assigned_resources()["GPU"]}

    cluster.grow(num_cpus=2, num_gpus=1)  # Ray's GPUs are only numbers
    with open_runner(open_store(tmp_path / "cards"), address=cluster.address) as runner:
        placement = place(TrainSettings(), 2, runner.nodes())
        units = [Unit(name, report, cpus=placement.cpus, gpus=placement.gpus) for name in "ab"]
        assert runner.run("Test", units) == [{"gpus": [0], "share": 0.5}] * 2
