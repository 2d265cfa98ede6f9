"""Run one job to its end, killing it with SIGKILL just before and just after each write and deletion."""

import json
import os
import signal
import sys
from pathlib import Path

import wordbreed
from wordbreed.infra.storage.disk import DiskStore

text, settings, folder = sys.argv[1], json.loads(sys.argv[2]), Path(sys.argv[3])
log = folder / "kills.txt"
log.touch()
wordbreed.run(text, folder / "whole", settings)  # also loads everything, so that each fork starts at once


def kill_once(moment):
    if moment not in log.read_text().splitlines():
        with log.open("a") as file:
            print(moment, file=file)
        os.kill(os.getpid(), signal.SIGKILL)


def move_in(store, path, name, *, overwrite, real=DiskStore._move_in):
    kill_once(f"{name} before")
    real(store, path, name, overwrite=overwrite)
    kill_once(f"{name} after")


def remove(store, names, real=DiskStore._remove):
    for name in names:
        real(store, [name])
        kill_once(f"{name} deleted")


DiskStore._move_in, DiskStore._remove = move_in, remove
while True:
    if (child := os.fork()) == 0:
        wordbreed.run(text, folder / "broken", settings)
        os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        sys.exit(code)
