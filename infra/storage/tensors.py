"""Writing a safetensors file: for shards, checkpoints and exports."""

import re
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file


def save_tensors(path: Path, tensors: dict[str, np.ndarray], key: str, value: str) -> None:
    """With one item of metadata, since safetensors writes several in an order that changes."""
    path.touch()
    mode = path.stat().st_mode
    try:
        save_file({name: np.ascontiguousarray(each) for name, each in tensors.items()}, path, {key: value})
    except SafetensorError as error:  # such as a full disk
        number = re.search(r"os error (\d+)", str(error))
        raise OSError(int(number[1]) if number else None, str(error), str(path)) from error
    path.chmod(mode)  # safetensors leaves its file readable by the owner alone
