"""Install the last commit as users do, and use it where they do. It takes minutes, so CI leaves it out.

    python .ci/check_install.py [wheel] [git]

Each way gets an empty environment outside the checkout, which is then made read-only. The job and a tagger
run in a folder that has spaces and Arabic in its path, and modules named like Wordbreed's folders.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Root ignores permissions until it has dropped its capabilities.
AS_A_USER = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
COMMANDS = [
    "run text.txt --out run --config settings.toml --set workers=2 --set tracking.enabled=true",
    "neighbours run ferry",
    "tagger train --task ner --train labelled.txt --vectors run --out model --set epochs=2",
    "tag model",
]


def install(way: str, scratch: Path) -> Path:
    environment, target = scratch / "environment", f"git+{ROOT.as_uri()}"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    pip = [environment / "bin" / "python", "-m", "pip", "--quiet"]
    if way == "wheel":
        subprocess.run(["git", "clone", "--quiet", ROOT, scratch / "clone"], check=True)
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", scratch, scratch / "clone"], check=True)
        [target] = scratch.glob("*.whl")
        shutil.rmtree(scratch / "clone")
    subprocess.run([*pip, "install", "--constraint", ROOT / "constraints.txt", target], check=True)
    subprocess.run(["chmod", "-R", "a-w", environment], check=True)
    written = subprocess.run([*AS_A_USER, "touch", environment / "lib" / "trial"], capture_output=True)
    assert written.returncode, "The environment is still writable."
    return environment / "bin" / "wordbreed"


def use(wordbreed: Path, scratch: Path) -> None:
    folder, home = scratch / "my texts نصوص", scratch / "home"
    shutil.copytree(ROOT / "tests" / "stored", folder)
    home.mkdir()
    for name in ("data", "infra", "lm", "pipeline", "breeding", "tagging"):
        (folder / f"{name}.py").write_text(f"raise SystemExit('The user has a {name}.py, and it was run.')")
    variables = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8"}
    for command in COMMANDS:
        print("wordbreed", command, flush=True)
        result = subprocess.run(
            [*AS_A_USER, wordbreed, *command.split()],
            input="Ada Finch meets the ferry.",
            cwd=folder,
            env=variables,
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == 0 and "Warning" not in result.stderr, result.stderr
    assert (folder / "run" / "mlflow.db").exists()
    assert [line.split()[0] for line in result.stdout.splitlines() if line][:2] == ["Ada", "Finch"]


for way in sys.argv[1:] or ("wheel", "git"):
    with tempfile.TemporaryDirectory() as name:
        use(install(way, Path(name)), Path(name))
    print(f"From a {'wheel' if way == 'wheel' else 'git URL'}, the job and a tagger run.", flush=True)
