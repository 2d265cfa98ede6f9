"""Clitic splitting as tagging. A word's tag names its clitics, and the letters that its stem gets back.

`و+ل|ا||` turns `وللمدرسة` into `و ل المدرسة`, and `||ة|ها` turns `مدرستها` into `مدرسة ها`.
"""

from collections.abc import Sequence

from ...features.arabic_spelling import ARTICLE, key

WHOLE = "|||"


def cut_of(word: str, forms: Sequence[str], stem: int) -> str:
    """Make the tag that splits `word` into `forms`, of which that at `stem` is no clitic."""
    word, forms = key(word), list(map(key, forms))
    before, after = forms[:stem], forms[stem + 1 :]
    rest = _rest(word, before, after)
    if rest is None or not all(map(str.isalpha, before + after)):
        return WHOLE
    lost = len(forms[stem]) - len(rest)
    start = ARTICLE[:lost] if before[-1:] == ["ل"] and lost > 0 and forms[stem].startswith(ARTICLE) else ""
    end = forms[stem][-1] if after and (rest[-1], forms[stem][-1]) in (("ت", "ة"), ("ي", "ى")) else ""
    return "|".join(["+".join(before), start, end, "+".join(after)])


def apply_cut(word: str, cut: str) -> tuple[list[str], str, list[str]]:
    """Split a word into proclitics, stem and enclitics. A tag that does not fit leaves it whole."""
    if cut != WHOLE:
        proclitics, start, end, enclitics = cut.split("|")
        before, after = ([form for form in forms.split("+") if form] for forms in (proclitics, enclitics))
        if rest := _rest(key(word), before, after):
            return (
                before,
                start * rest.startswith("ل") + (rest[:-1] + end if end and rest[-1] in "تي" else rest),
                after,
            )
    return [], word, []


def _rest(word: str, before: list[str], after: list[str]) -> str | None:
    start, end = "".join(before), "".join(after)
    fits = word.startswith(start) and word.endswith(end) and len(word) > len(start + end)
    return word[len(start) : len(word) - len(end)] if fits else None
