"""Starting or joining Ray. Its defaults reach beyond this machine, so they are switched off here."""

import fcntl
import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock

from .. import stopping
from ..errors import SettingsError

OBJECT_STORE_BYTES = 80 * 2**20  # near Ray's minimum: results travel through the run folder
TOKEN = secrets.token_hex(32)  # one for the process: Ray keeps the first that it reads
MOST_NODES = 1000  # that are counted in a group of an autoscaler
SESSION_MARKER = "wordbreed-ray-session"
QUIET = {"log_to_driver": False, "logging_level": logging.ERROR}


@contextmanager
def loopback_only() -> Iterator[Any]:
    """Ray, set up so that whatever it starts in this block binds and connects to loopback alone."""
    variables = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or TOKEN,
    }
    with mock.patch.dict(os.environ, variables):
        import ray
        from ray._private import node, ray_constants

        # Even with no dashboard, the API server asks the clouds' metadata addresses. No option stops it.
        with (
            mock.patch.object(node.Node, "start_api_server"),
            mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        ):
            yield ray


@contextmanager
def ray_session(address: str | None, cpus: int, gpus: float = 0) -> Iterator[Any]:
    """Ray, connected to the cluster at `address`, or to a private one with these resources."""
    with ExitStack() as stack:
        if address:
            os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
            import ray
        else:
            ray = stack.enter_context(loopback_only())
        if not ray.is_initialized():
            with stopping.keeping_handlers():
                if address:
                    _join(ray, address)
                else:
                    _start(ray, cpus, gpus, stack)
            stack.callback(ray.shutdown)
        yield ray


def autoscaler_nodes() -> list[dict[str, float]]:
    """The resources of each node that the joined cluster's autoscaler may have. Ray has no public call."""
    from ray._private.state import state

    config = state.get_cluster_config()
    return [
        dict(group.resources)
        for group in (config.node_group_configs if config else ())
        for _ in range(MOST_NODES if group.max_count < 0 else min(group.max_count, MOST_NODES))
    ]


def _start(ray: Any, cpus: int, gpus: float, stack: ExitStack) -> None:
    folder = stack.enter_context(_session_folder())
    ray.init(
        address="local",
        num_cpus=cpus,
        num_gpus=int(gpus),  # Ray's own count can differ from torch's, and work would then wait for ever
        include_dashboard=False,
        object_store_memory=OBJECT_STORE_BYTES,
        _temp_dir=folder,
        **QUIET,
    )


@contextmanager
def _session_folder() -> Iterator[str]:
    """A folder for Ray's files. Its owner locks a marker in it, so one left by a killed job can be told."""
    # Not TMPDIR: Ray's socket paths overflow under a long one, as on macOS.
    for marker in Path("/tmp").glob(f"wordbreed-*/{SESSION_MARKER}"):
        with suppress(OSError), marker.open("rb") as file:
            if marker.parent.lstat().st_uid == os.getuid():
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(marker.parent)
    folder = tempfile.mkdtemp(prefix="wordbreed-", dir="/tmp")
    try:
        with Path(folder, "starting").open("wb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            os.rename(file.name, Path(folder, SESSION_MARKER))
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _join(ray: Any, address: str) -> None:
    if "://" in address:
        raise SettingsError(
            f"--ray {address} is not supported. Run on a node of the cluster, for example through "
            "`ray job submit`, and give HOST:PORT or `auto`."
        )
    try:
        ray.init(address=address, **QUIET)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise SettingsError(
            f"Cannot join the Ray cluster at {address}: {str(error).splitlines()[0]} "
            "Check the address, and RAY_AUTH_MODE and RAY_AUTH_TOKEN."
        ) from error
