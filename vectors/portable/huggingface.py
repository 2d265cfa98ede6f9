"""A static embedding model, for `tokenizers`, model2vec and sentence-transformers.

The tokenizer's normaliser splits text and spells keys as ours does, and marks each word's end. A word of the
dictionary is then one token, with our vector. Any other is the mean of short pieces, whose rows are fitted.
"""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np

from ...data.text.keys import DOT_OVER_I, NUMBER, PENN, SPECIALS
from ...data.text.normaliser import Normaliser
from ...infra.records import Record
from ...infra.storage.tensors import save_tensors
from ..bags import Bags
from ..spellings import ordinary_keys, spellings
from ..table import Vectors

END, CONTINUED, UNKNOWN = "␣", "…", "[UNK]"  # no key holds `…`, which NFKC spells with stops
LONGEST_PIECE, LEAST_USES = 4, 6
LONGEST_WORD = 200
NOISE = 6.0
MODULES = [{"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}]
MODEL_CARD = """---
library_name: model2vec
pipeline_tag: feature-extraction
tags: [embeddings, static-embeddings, sentence-transformers, wordbreed]
---

# Word vectors from Wordbreed

This model has vectors of {dimensions} dimensions for {words:,} words.{origin}

```python
from model2vec import StaticModel

model = StaticModel.from_pretrained("path/to/this/folder")
vectors = model.encode(["Paris", "1,999", "unfriendable"])  # one for each word
```

`SentenceTransformer("path/to/this/folder")` loads it too. `tokenizer.json` splits and normalises text, and
the ids that it gives are rows of the tensor `embeddings` in `model.safetensors`.

## Limits

A word of the dictionary is one token, which ends in `{end}`. Any other word is the mean of a few pieces,
which only approximates the vector that Wordbreed would give it. An input without spaces is taken as one word,
so split Chinese, Japanese or Thai first. A longer text is the plain mean of its tokens: the model is meant
for tagging words, and was not trained to compare sentences.

The vectors reflect the text that they were trained on, with its biases, and that text's licence may apply.
"""


def write(vectors: Vectors, paths: list[Path]) -> None:
    tensors, config, modules, model_card, tokenizer = paths
    words, rows = ordinary_keys(vectors) if vectors.normaliser else spellings(vectors)
    words = [word + END for word in words]
    pieces, bags = _in_pieces(words)
    vocabulary = {UNKNOWN: 0} | dict(zip(words, range(1, len(words) + 1), strict=True))
    new = [piece not in vocabulary for piece in pieces]
    vocabulary |= {piece: row for row, piece in enumerate(np.array(pieces, object)[new], len(vocabulary))}
    unknown = vectors.with_specials().table[vectors.unknown_id]
    table = np.vstack([unknown, vectors.table[rows], bags.fit(len(pieces), vectors.table, rows, NOISE)[new]])
    save_tensors(tensors, {"embeddings": table}, "format", "pt")
    about = {"model_type": "model2vec", "architectures": ["StaticModel"], "hidden_dim": vectors.dimensions}
    config.write_text(json.dumps({**about, "normalize": False}))
    modules.write_text(json.dumps(MODULES))
    model_card.write_text(_model_card(vectors, len(words)), "utf-8")
    tokenizer.write_text(json.dumps(_tokenizer(vectors.normaliser, vocabulary), ensure_ascii=False), "utf-8")


def _in_pieces(words: list[str]) -> tuple[list[str], Bags]:
    """Choose the pieces, and spell each word as WordPiece would if the word itself were not a token."""
    step = LONGEST_PIECE
    text = "\n".join(words)
    firsts = _with_prefixes(re.findall(rf"(?m)^[^{END}\n]{{1,{step}}}", text))
    later = _with_prefixes(re.findall(rf".{{1,{step}}}", re.sub(rf"(?m)^[^{END}\n]{{1,{step}}}", "", text)))
    letters = sorted(set("".join(words)))
    starts = [*letters, *(piece for piece, count in firsts.items() if count >= LEAST_USES)]
    others = [*letters, *(piece for piece, count in later.items() if count >= LEAST_USES)]
    first_rows = {piece: row for row, piece in enumerate(dict.fromkeys(starts))}
    later_rows = {piece: row for row, piece in enumerate(dict.fromkeys(others), len(first_rows))}
    ends, rows = [0], []
    for word in words:
        known, piece = first_rows, word[:step].removesuffix(END)
        while word:
            while piece not in known:
                piece = piece[:-1]
            rows.append(known[piece])
            word = word[len(piece) :]
            known, piece = later_rows, word[:step]
        ends.append(len(rows))
    pieces = [*first_rows, *(CONTINUED + piece for piece in later_rows)]
    return pieces, Bags(np.array(ends), np.array(rows, np.int32))


def _with_prefixes(pieces: list[str]) -> Counter[str]:
    """How many of the pieces start with each string."""
    counts = Counter(pieces)
    for piece, count in list(counts.items()):
        for length in range(2, len(piece)):
            counts[piece[:length]] += count
    return counts


def _tokenizer(normaliser: Normaliser | None, vocabulary: dict[str, int]) -> Record:
    token = (normaliser or Normaliser()).pattern.pattern
    # An input without spaces is a word that someone else has split off already.
    ends = _replace(rf"(?:\A\s*\S+(?=\s*\z)|(?!\n)(?:{token}))\K", END)
    steps = _spelling_steps(normaliser) if normaliser else [_replace(r"\s+", "")]
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": [ends, *steps]},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"String": END},
            "behavior": "MergedWithPrevious",
            "invert": False,
        },
        "model": {
            "type": "WordPiece",
            "unk_token": UNKNOWN,
            "continuing_subword_prefix": CONTINUED,
            "max_input_chars_per_word": LONGEST_WORD,
            "vocab": vocabulary,
        },
    }


def _spelling_steps(normaliser: Normaliser) -> list[Record]:
    """`Speller.key`, in the steps that `tokenizers` has."""
    speller, settings = normaliser.speller, normaliser.settings
    letters = ((chr(old), new) for old, new in speller.letters.items())
    steps = [_replace("´", "'"), {"type": "NFKC"}, *(_replace(old, new) for old, new in letters)]
    steps += [
        _replace(speller.silent.pattern, ""),
        {"type": "NFC"},
        _replace(f"(?<![^{END}]){END}", f"-{END}"),
    ]
    for plain in dict.fromkeys(speller.plain_marks.values()):
        marks = (re.escape(mark) for mark, new in speller.plain_marks.items() if new == plain)
        steps.append(_replace("|".join(marks), plain))
    steps += [_replace(_whole(f"(?i:{old})"), new) for old, new in PENN.items()]
    if not settings.keep_digits:
        steps.append(_replace(NUMBER.pattern, "0"))
    if settings.keep_case:
        return steps + [_replace(_whole(word), word.capitalize()) for word in SPECIALS]
    steps += [_replace(r"(?<=\p{L})Σ(?!\p{L})", "ς"), {"type": "Lowercase"}]
    return steps + [_replace(DOT_OVER_I.pattern, ""), {"type": "NFC"}] * (normaliser.version > 1)


def _whole(pattern: str) -> str:
    return f"(?<![^{END}]){pattern}(?={END})"


def _replace(pattern: str, content: str) -> Record:
    """Oniguruma writes code points otherwise than Python, and reads `{1,3}+` as a repeat of a repeat."""
    pattern = re.sub(r"\\(?:U(\w{8})|u(\w{4})|x(\w\w))", r"\\x{\1\2\3}", pattern)
    return {
        "type": "Replace",
        "pattern": {"Regex": re.sub(r"(\{[\d,]+\})\+", r"\1", pattern)},
        "content": content,
    }


def _model_card(vectors: Vectors, words: int) -> str:
    """It leaves out the corpus's sources, since a model card is often made public."""
    tokens = vectors.provenance.get("corpus", {}).get("tokens")
    origin = (
        f" It was trained on {tokens:,} tokens, by the ranking loss of Collobert et al. (2011)."
        if tokens
        else ""
    )
    return MODEL_CARD.format(dimensions=vectors.dimensions, words=words, origin=origin, end=END)
