"""How gensim, wikiextractor and CRFsuite do the features of `features.py`. Each loads only its own library.

python benchmarks/feature_peers.py FUNCTION INPUT OUTPUT SIZE     # one of them, as a program of its own
"""

import json
import runpy
import sys
from itertools import groupby
from pathlib import Path

FEW_WINDOWS = 200_000


def wikiextractor(source: Path, out: Path, size: int) -> None:
    sys.argv[1:] = ["--json", "--quiet", "--no-templates", "--processes", "1", "-o", str(out), str(source)]
    runpy.run_module("wikiextractor.WikiExtractor", run_name="__main__")


def gensim_dictionary(source: Path, out: Path, size: int) -> None:
    """It only tokenises and counts; we also store the documents, the sentences and the ids."""
    from gensim.models import Word2Vec
    from gensim.utils import tokenize

    with source.open(encoding="utf-8") as lines:
        Word2Vec(min_count=1).scan_vocab(list(tokenize(line, lowercase=True)) for line in lines)


def gensim_windows(source: Path, out: Path, windows: int, dimensions: int = 50) -> None:
    """CBOW over as many windows, of the same width, from our tokens and counts. Its window is less work."""
    from gensim.models import Word2Vec

    counts = json.loads(source.with_name("counts.json").read_bytes())
    model = Word2Vec(vector_size=dimensions, window=3, min_count=1, sample=0, workers=1)
    model.build_vocab_from_freq(counts)
    words, tokens = min(windows, sum(counts.values())), str(source.with_name("tokens.txt"))
    model.train(corpus_file=tokens, total_words=words, epochs=round(windows / words))
    model.wv.save_word2vec_format(f"{out}.txt")


def gensim_dimensions(source: Path, out: Path, size: int) -> None:
    gensim_windows(source, out, FEW_WINDOWS, size)


def gensim_words(source: Path, out: Path, size: int) -> None:
    gensim_windows(source, out, FEW_WINDOWS)


def gensim_load(source: Path):
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(source, binary=source.suffix == ".bin")


def gensim_neighbours(source: Path, out: Path, size: int) -> None:
    gensim_load(source).most_similar("too")


def gensim_text(source: Path, out: Path, size: int) -> None:
    gensim_load(source).save_word2vec_format(out)


def gensim_binary(source: Path, out: Path, size: int) -> None:
    gensim_load(source).save_word2vec_format(out, binary=True)


def gensim_evaluate(source: Path, out: Path, size: int) -> None:
    from gensim.test.utils import datapath

    vectors = gensim_load(source)
    vectors.evaluate_word_analogies(datapath("questions-words.txt"))
    for name in ("wordsim353.tsv", "simlex999.txt"):
        vectors.evaluate_word_pairs(datapath(name))


def crfsuite_train(source: Path, out: Path, size: int) -> None:
    from benchmarks.peers import crfsuite as crfsuite_peer
    from wordbreed.tagging.sentence import Sentence

    rows = map(str.split, source.read_text("utf-8").splitlines())
    columns = (list(zip(*group, strict=True)) for filled, group in groupby(rows, bool) if filled)
    crfsuite_peer.train("ner", [Sentence(words, {"ner": tags}) for words, tags, _ in columns], out)


def sentences_of(source: Path):
    with open(source / "text.txt", encoding="utf-8") as lines:
        yield from map(str.split, lines)


def crfsuite_tag(source: Path, out: Path, size: int) -> None:
    from benchmarks.peers import crfsuite as crfsuite_peer

    crfsuite_peer.tag(source / "crfsuite", sentences_of(source))


def crfsuite_tag_to_columns(source: Path, out: Path, size: int) -> None:
    from benchmarks.peers import crfsuite as crfsuite_peer

    tagger = crfsuite_peer.opened(source / "crfsuite")
    for words in sentences_of(source):
        rows = zip(words, tagger.tag(crfsuite_peer.features(words)), strict=True)
        sys.stdout.write("\n".join([*map("\t".join, rows), "\n"]))


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
