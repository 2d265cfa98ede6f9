"""A subpackage left out of pyproject.toml imports from a checkout, but is silently missing from the wheel."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

SOURCE = (
    "__init__.py",
    "__main__.py",
    "py.typed",
    "breeding/",
    "vectors/",
    "data/",
    "infra/",
    "lm/",
    "pipeline/",
    "tagging/",
)

tracked = subprocess.run(["git", "ls-files"], check=True, capture_output=True, text=True).stdout.splitlines()
with tempfile.TemporaryDirectory() as scratch:
    # From a copy, so that no earlier build can supply a module.
    for name in tracked:
        Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(name, Path(scratch, name))
    subprocess.run([sys.executable, "-m", "build", "--wheel", scratch], check=True, stdout=subprocess.DEVNULL)
    [wheel] = Path(scratch, "dist").glob("*.whl")
    packed = set(zipfile.ZipFile(wheel).namelist())

wanted = [name for name in tracked if name.startswith(SOURCE) and not name.startswith("infra/deploy/")]
if missing := [name for name in wanted if f"wordbreed/{name}" not in packed]:
    sys.exit(f"The wheel lacks: {', '.join(missing)}")
print(f"The wheel holds all {len(wanted)} source files.")
