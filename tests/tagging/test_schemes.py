import random

from wordbreed.tagging.schemes import bracketed_spans, brackets, iob2, iobes, spans_of
from wordbreed.tagging.sentence import Span


def random_spans(chance, length):
    cuts = sorted({0, length, *chance.choices(range(length), k=length // 2)})
    spans = (Span(*pair, chance.choice(["A", "AM-B"])) for pair in zip(cuts, cuts[1:], strict=False))  # noqa: RUF007
    return [span for span in spans if chance.random() < 0.7]


def test_every_scheme_gives_its_spans_back():
    chance = random.Random(0)
    for length in [*range(1, 12)] * 30:
        spans = random_spans(chance, length)
        iob1 = ["O"] * length
        for start, stop, label in spans:
            touches = start and iob1[start - 1][2:] == label
            iob1[start:stop] = [f"{'B' if touches else 'I'}-{label}", *[f"I-{label}"] * (stop - start - 1)]
        bilou = [{"E": "L", "S": "U"}.get(tag[0], tag[0]) + tag[1:] for tag in iobes(spans, length)]
        assert all(
            spans_of(tags) == spans for tags in (iob1, iob2(spans, length), iobes(spans, length), bilou)
        )
        assert bracketed_spans(brackets(spans, length)) == spans
