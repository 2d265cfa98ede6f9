"""One training on two Ray nodes of one core each, joined by a link of 1 Gbit/s, beside one node.

    python -m benchmarks.scaling.nodes

It needs root, `ip` and `tc`. Each node is a network namespace that can reach nothing but the other. A last
run loses its second node in the middle of a round.
"""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

import wordbreed
from benchmarks.common import ONE_CORE, print_table
from benchmarks.prepared import prepared, scratch_copy
from wordbreed.breeding.history import winners

NAMES = [f"wordbreed-{os.getpid()}-{number}" for number in range(2)]
ADDRESSES, PORT = ["10.77.0.1", "10.77.0.2"], 6379
SHORTER = "train.windows=40000000", "train.batch=143360", "breeding.rounds=2", "cluster.checkpoint_seconds=5"
CORES = sorted(os.sched_getaffinity(0))
ENVIRONMENT = ONE_CORE | {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or each process looks for a route to a public address
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
}
# `ray start`, which with that variable would refuse to join a cluster. Its first argument is its address.
RAY = """
import sys
from ray._private import ray_constants, services
own = sys.argv.pop(1)
ray_constants.ENABLE_RAY_CLUSTER, services.node_ip_address_from_perspective = True, lambda *_: own
from ray.scripts.scripts import main
main()
"""


@contextmanager
def network() -> Iterator[None]:
    def run(line: str) -> None:
        subprocess.run(line.split(), check=True)

    with ExitStack() as stack:
        for name in NAMES:
            run(f"ip netns add {name}")
            stack.callback(run, f"ip netns delete {name}")
        run(f"ip link add name wire0 netns {NAMES[0]} type veth peer name wire0 netns {NAMES[1]}")
        for name, address in zip(NAMES, ADDRESSES, strict=True):
            run(f"ip -n {name} address add {address}/24 dev wire0")
            run(f"ip -n {name} link set dev lo up")
            run(f"ip -n {name} link set dev wire0 up")
            run(f"tc -n {name} qdisc add dev wire0 root tbf rate 1gbit burst 256kb latency 50ms")
        yield


@contextmanager
def on_node(number: int, home: str, *arguments: object) -> Iterator[psutil.Popen]:
    command = ["ip", "netns", "exec", NAMES[number], "taskset", "-c", CORES[number], *arguments]
    process = psutil.Popen(
        list(map(str, command)), env=ENVIRONMENT | {"HOME": home}, stdout=subprocess.DEVNULL
    )
    try:
        yield process
    finally:
        kill(process)


def kill(process: psutil.Popen) -> None:
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


def train(nodes: int, *settings: str, lose_one: bool = False) -> list[str]:
    with ExitStack() as stack:
        home, run = (
            stack.enter_context(tempfile.TemporaryDirectory()),
            stack.enter_context(scratch_copy(prepared())),
        )
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks which cloud it is in
        head = f"{ADDRESSES[0]}:{PORT}"
        roles = (
            ["--head", f"--port={PORT}", "--include-dashboard=false", f"--temp-dir={home}"],
            [f"--address={head}"],
        )
        for number, role in enumerate(roles[:nodes]):
            start = sys.executable, "-c", RAY, ADDRESSES[number], "start", "--block", "--num-cpus=1"
            own = f"--node-ip-address={ADDRESSES[number]}", "--object-store-memory=100000000"
            last = stack.enter_context(on_node(number, home, *start, *own, *role))
            time.sleep(10)
        options = [
            f"--set={each}"
            for each in ("tracking.enabled=false", "workers=0", "breeding.variants=1", *settings)
        ]
        started = time.perf_counter()
        job = stack.enter_context(
            on_node(0, home, sys.executable, "-m", "wordbreed", "breed", run, "--ray", head, *options)
        )
        if lose_one:
            while job.poll() is None and not list(run.glob("training/*/round-0002/0.checkpoint.json")):
                time.sleep(0.1)
            kill(last)
        if job.wait():
            sys.exit("The job failed.")
        seconds, best = (
            time.perf_counter() - started,
            [winners(each)[0] for each in wordbreed.status(run)["rounds"]],
        )
        stepping, used = (
            sum(each["seconds"] for each in best),
            " ".join(str(each["processes"]) for each in best),
        )
        return [f"{seconds:.0f}", f"{stepping:.0f}", used, f"{best[-1]['loss']:.4f}"]


if __name__ == "__main__":
    with network():
        rows = [["One node", *train(1)], ["Two nodes", *train(2)]]
        rows.append(["A shorter run on two, of which one is killed", *train(2, *SHORTER, lose_one=True)])
    print_table(["A single model on `enwiki`", "Seconds", "In steps", "Nodes in each round", "Loss"], rows)
