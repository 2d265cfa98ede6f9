"""What can be checked of infra/deploy without Docker, Kubernetes or Slurm."""

import os
import re
import shlex
import shutil
import subprocess
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
import typer
import yaml

from wordbreed.infra.messages import use_json_lines
from wordbreed.infra.tracking.client import import_mlflow
from wordbreed.pipeline.cli import app
from wordbreed.pipeline.settings.schema import decode

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "infra" / "deploy"


def resources(name):
    return {each["kind"]: each for each in yaml.safe_load_all((DEPLOY / name).read_text())}


def parsed(words):
    """The options of a `wordbreed run` command line, by the real parser."""
    assert words[:2] == ["wordbreed", "run"]
    options = typer.main.get_command(app).commands["run"].make_context("run", words[2:]).params
    use_json_lines(False)  # parsing switched them on
    decode(options["settings"] or ())
    return options


def test_the_kuberay_job_is_monthly_authenticated_and_resumable():
    job, found = resources("rayjob.yaml")["RayJob"]["spec"], resources("schedule.yaml")
    options, cluster = parsed(shlex.split(job["entrypoint"])), job["rayClusterSpec"]
    assert (options["ray"], options["period"]) == ("auto", "month")
    day = int(found["CronJob"]["spec"]["schedule"].split()[2])
    assert day + (job["backoffLimit"] + 1) * options["time_limit"] / 86400 < 28
    assert (cluster["authOptions"], cluster["rayVersion"]) == ({"mode": "token"}, version("ray"))
    gpus = 0
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        pod = group["template"]["spec"]
        [container] = pod["containers"]
        assert {"configMapRef": {"name": found["ConfigMap"]["metadata"]["name"]}} in container["envFrom"]
        assert {"secretRef": {"name": "wordbreed-mlflow"}} not in container["envFrom"]  # the admin's password
        room = int(pod["volumes"][0]["emptyDir"]["sizeLimit"].removesuffix("Gi"))
        assert room > int(found["ConfigMap"]["data"]["WORDBREED_CACHE_GB"])
        gpus += int(container["resources"]["limits"].get("nvidia.com/gpu", 0)) * group.get("maxReplicas", 1)
    assert gpus and cluster["enableInTreeAutoscaling"]


def test_the_tracking_server_wants_a_password_and_is_where_the_job_looks():
    found = resources("mlflow.yaml")
    [container] = found["Deployment"]["spec"]["template"]["spec"]["containers"]
    import_mlflow()
    from mlflow.cli import server

    options = server.make_context("server", container["command"][2:]).params
    address = f"{found['Service']['metadata']['name']}:{found['Service']['spec']['ports'][0]['port']}"
    assert (options["app_name"], options["port"]) == ("basic-auth", int(address.partition(":")[2]))
    assert address in options["allowed_hosts"].split(",")
    assert resources("schedule.yaml")["ConfigMap"]["data"]["MLFLOW_TRACKING_URI"] == f"http://{address}"


def test_the_image_is_given_every_package_and_no_token():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    copied = re.findall(r"^!(.+)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert {name.split(".")[1] for name in packages if "." in name} <= set(copied)
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    assert "RAY_AUTH_MODE=token" in dockerfile
    assert "RAY_AUTH_TOKEN=" not in dockerfile


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not on PATH")
def test_the_slurm_script_passes_shellcheck():
    subprocess.run(["shellcheck", DEPLOY / "slurm.sbatch"], check=True)


@pytest.mark.parametrize(
    ("code", "restarts", "requeued"), [(0, 0, False), (75, 0, True), (75, 10, False), (3, 0, False)]
)
def test_the_slurm_script_requeues_only_a_stopped_job(tmp_path, code, restarts, requeued):
    """Every program that the script calls is a stand-in that notes its arguments, so no Ray starts."""
    note = 'printf "%s\\n" "$RAY_AUTH_MODE:$RAY_AUTH_TOKEN" "${0##*/}" "$@" > "$(mktemp "$CALLS/XXXXXX")"'
    (tmp_path / "calls").mkdir()
    last_lines = {"srun": "", "ray": "", "python": "echo t0ken", "wordbreed": f"exit {code}"}
    last_lines["scontrol"] = "echo NodeName=node1 NodeAddr=127.0.0.1 NodeHostName=node1"
    for name, last_line in last_lines.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{note}\n{last_line}\n")
        (tmp_path / name).chmod(0o755)
    environment = {
        "PATH": f"{tmp_path}:{os.defpath}",
        "CALLS": str(tmp_path / "calls"),
        "SLURMD_NODENAME": "node1",
        "SLURM_JOB_NUM_NODES": "3",
        "SLURM_JOB_ID": "7",
        "SLURM_RESTART_COUNT": str(restarts),
    }
    command = ["bash", DEPLOY / "slurm.sbatch", "my text", "--out", "runs", "--period", "month"]
    assert subprocess.run(command, env=environment, capture_output=True).returncode == code
    calls = [path.read_text().splitlines() for path in (tmp_path / "calls").iterdir()]
    assert [auth for auth, name, *_ in calls if name in ("srun", "wordbreed")] == ["token:t0ken"] * 3
    assert not any("t0ken" in word for _, *words in calls for word in words)
    options = parsed(next(words for _, *words in calls if words[0] == "wordbreed"))
    assert (list(options["inputs"]), options["ray"]) == (["my text"], "127.0.0.1:6379")
    hours = re.search(r"^#SBATCH --time=(\d+):", (DEPLOY / "slurm.sbatch").read_text(), re.MULTILINE)[1]
    assert options["time_limit"] < int(hours) * 3600 - 600
    assert (["scontrol", "requeue", "7"] in [words for _, *words in calls]) == requeued
