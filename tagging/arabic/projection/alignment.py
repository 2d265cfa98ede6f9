"""Word alignment by eflomal, which is under the GPL and so is optional and runs as a program.

It aligns stems in both directions. The links that both agree on are kept, and grown by their neighbours.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ....infra.errors import SettingsError, WordbreedError
from ...features.arabic_spelling import ARTICLE, fold, stems_in
from .parallel import Links, SentencePair, read_links

PROGRAM = "eflomal-align"
STEM_LETTERS = 6
AROUND = [(across, down) for across in (-1, 0, 1) for down in (-1, 0, 1)]


def find_aligner() -> str:
    program = shutil.which(
        PROGRAM, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    )
    if program is None:
        raise SettingsError(
            "Aligning words needs eflomal, which is optional since it is under the GPL. "
            "Install it with pip install eflomal, or give --alignments from your own aligner."
        )
    return program


def align(pairs: Sequence[SentencePair], effort: float = 1.0) -> None:
    """Fill in `links`. `effort` scales the sampler's iterations."""
    stems = stems_in(word for pair in pairs for word in pair.arabic.words)
    stems = {word: stem.removeprefix(ARTICLE) or word for word, stem in stems.items()}
    sides = {
        "source": [[fold(word) for word in pair.english.words] for pair in pairs],
        "target": [[stems[fold(word)] for word in pair.arabic.words] for pair in pairs],
    }
    with tempfile.TemporaryDirectory() as folder:
        command = [find_aligner(), "--n-samplers", "1", "--length", str(effort)]
        for side, sentences in sides.items():
            lines = (" ".join(word[:STEM_LETTERS] for word in words) + "\n" for words in sentences)
            Path(folder, side).write_text("".join(lines), "utf-8")
            command += [f"--{side}", side]
        command += ["--forward-links", "forward", "--reverse-links", "reverse"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise WordbreedError(f"{PROGRAM} failed: {done.stderr.strip()[-300:]}")
        directions = [Path(folder, name).read_text().splitlines() for name in ("forward", "reverse")]
    for number, (pair, *lines_of_pair) in enumerate(zip(pairs, *directions, strict=True), 1):
        forward, reverse = (read_links(line, pair, f"{PROGRAM}, pair {number}") for line in lines_of_pair)
        pair.links = symmetrised(forward, reverse)


def symmetrised(forward: Links, reverse: Links) -> Links:
    """Add to the shared links each other one that touches them and links a word that had none."""
    kept = set(forward) & set(reverse)
    waiting = sorted(set(forward) ^ set(reverse))
    sources, targets = {source for source, _ in kept}, {target for _, target in kept}
    for source, target in waiting + waiting[::-1]:
        touches = any((source + across, target + down) in kept for across, down in AROUND)
        if touches and not (source in sources and target in targets):
            kept.add((source, target))
            sources.add(source)
            targets.add(target)
    return sorted(kept)
