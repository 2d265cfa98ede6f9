"""Whole jobs on real Ray. `WORDBREED_KILLS=50` makes the test of random kills a long one."""

import os
import random
import re
import runpy
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import wordbreed
from wordbreed.breeding.placement import Placer, place
from wordbreed.infra.errors import Unavailable
from wordbreed.infra.running.ray_runner import open_runner
from wordbreed.infra.running.ray_session import loopback_only
from wordbreed.infra.running.runner import Unit
from wordbreed.infra.settings import ClusterSettings
from wordbreed.infra.storage.opening import open_store
from wordbreed.lm.model.settings import TrainSettings

KILLS = int(os.environ.get("WORDBREED_KILLS", "6"))
INTERPRETER = str(Path(__file__).parents[1] / "support" / "triton_interpreter.py")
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


def test_sigterm_saves_on_a_cluster(cluster, toy_text, toy_settings, tmp_path):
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


def gpu_in_use(task):
    """As CUDA does, a process looks at the visible GPUs once."""
    import ray

    visible = vars(os).setdefault("first_visible", os.environ.get("CUDA_VISIBLE_DEVICES")).split(",")
    time.sleep(0.3)
    return {"given": str(ray.get_gpu_ids()[0]), "used": visible[task.gpu], "process": os.getpid()}


def test_a_cluster_grows_gpus_and_each_unit_uses_the_one_given(cluster, tmp_path, monkeypatch, capsys):
    from ray._raylet import GcsClient
    from ray.core.generated.autoscaler_pb2 import ClusterConfig, NodeGroupConfig

    settings = ClusterSettings(node_seconds=1)
    with open_runner(open_store(tmp_path), address=cluster.address, settings=settings) as runner:
        runner.ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
        with pytest.raises(Unavailable, match="None joined"):
            runner.call(Unit("early", gpu_in_use, gpus=1))
        assert "Waiting up to 1 s" in capsys.readouterr().err

        # What an autoscaler reports: the variants then ask for whole GPUs, although none is up.
        group = NodeGroupConfig(resources={"CPU": 3, "GPU": 3}, max_count=1)
        GcsClient(cluster.address).report_cluster_config(
            ClusterConfig(node_group_configs=[group]).SerializeToString()
        )
        placement = place(TrainSettings(), 3, runner)
        assert (placement.device, placement.gpus) == ("cuda", 1)

        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "7,2,5")  # Ray's GPUs are only numbers
        runner.settings = ClusterSettings(node_seconds=30)
        with ThreadPoolExecutor(1) as driver:
            first = driver.submit(runner.call, Unit("waits", gpu_in_use, gpus=1))
            time.sleep(1)
            cluster.grow(num_cpus=3, num_gpus=3)
            seen = [first.result()]
        for size in (3, 2, 3, 1, 3, 2, 3):
            seen += runner.run(
                "Test", [Unit(f"unit-{len(seen) + n}", gpu_in_use, gpus=1) for n in range(size)]
            )
    assert all(each["used"] == each["given"] for each in seen)
    assert len({(each["process"], each["given"]) for each in seen}) > len({each["process"] for each in seen})


def one_shared_step(task, engine_name):
    """Each member takes its half of one batch. The GPU's kernels run in Triton's interpreter, over Gloo."""
    import numpy as np

    from wordbreed.infra.running.groups import gather_packets, joined, sum_gradients
    from wordbreed.lm.cpu.engine import CpuEngine
    from wordbreed.lm.gpu import check
    from wordbreed.lm.gpu.engine import GpuEngine
    from wordbreed.lm.model.settings import ModelSettings
    from wordbreed.lm.torch_engine import TorchEngine

    runpy.run_path(INTERPRETER)["interpret_kernels"]()
    random, settings = np.random.default_rng(0), TrainSettings()
    start = check.trial_weights(ModelSettings(3, 8, 16), random)
    words = [random.integers(0, 150, size, dtype=np.int32) for size in ((2, 64, 3), (2, 2, 2))]
    rates = np.float32([[0, 0, 0, 0], [0.5, 0.02, 0.01, 0.02]])
    (alone := TorchEngine(start, settings)).train(*words, rates)
    with joined(task.member, "cpu"):
        kind, *rest = {
            "numba": (CpuEngine, gather_packets),
            "torch": (TorchEngine, "cpu", sum_gradients),
            "triton": (GpuEngine, "cpu", sum_gradients),
        }[engine_name]
        engine = kind(start, settings, *rest)
        engine.train(*(each[:, task.member.share(each.shape[1])].copy() for each in words), rates)
    return {"error": max(check.move_errors(start, engine, alone).values()), "members": task.member.size}


def test_gpus_and_nodes_share_a_step_on_every_engine(cluster, tmp_path):
    cluster.grow(num_cpus=2, num_gpus=2)
    with open_runner(open_store(tmp_path), address=cluster.address) as runner:
        runner.ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
        for engine, gpus in (("numba", 0), ("torch", 1), ("triton", 1)):
            result = runner.call(Unit("step", one_shared_step, (engine,), gpus=gpus, members=2))
            assert result["members"] == 2 and result["error"] < 0.02, engine


def test_a_variant_that_spans_nodes_outlives_one_of_them(
    cluster, toy_text, toy_settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        Placer, "place", lambda placer, *_: replace(place(placer.train, 1, placer.runner), members=3)
    )
    settings = toy_settings | {"train.batch": 3072, "train.windows": 6_000_000, "breeding.rounds": 1}
    settings |= {"breeding.variants": 1, "cluster.checkpoint_seconds": 0.2, "workers": 0}
    alone = wordbreed.run(toy_text, tmp_path / "alone", settings | {"workers": 1, "train.threads": 1})
    with ThreadPoolExecutor(1) as driver:
        job = driver.submit(wordbreed.run, toy_text, tmp_path / "run", settings, ray=cluster.address)
        while not (job.done() or list(tmp_path.glob("run/training/*/round-0001/0.checkpoint.json"))):
            time.sleep(0.05)
        listening = {
            each.laddr.ip
            for worker in busy_workers()
            for each in worker.net_connections()
            if each.status == "LISTEN"
        }
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        [spanned], [expected] = (each["rounds"][0]["candidates"] for each in (job.result(), alone))
    assert {"127.0.0.1"} <= listening <= {"127.0.0.1", "::ffff:127.0.0.1"}
    assert spanned["processes"] == 2 and spanned["windows"] == expected["windows"]
    assert spanned["loss"] == pytest.approx(expected["loss"], rel=0.1)
