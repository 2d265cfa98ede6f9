"""What an unknown template shows, judged by its place in the line and by its arguments.

One that stands where a word could stand mostly shows an argument. One that clings to a word, or follows a
sentence, is mostly a footnote.
"""

import re
from typing import NamedTuple

from ..text.segmenter import UNSPACED
from .templates import Call

STOPS = ".!?。！？।؟"
# Wikipedias that others link to. A word such as `in` or `km` is not among them.
LANGUAGE = re.compile(
    "ar|bg|ca|cs|da|de|el|en|es|fa|fi|fr|grc|he|hi|hr|hu|id|it|ja|ko|la|nl|no|pl|pt|ro|ru|sk|sr|sv|th|tr|uk|vi|zh"
)
OF_A_SOURCE = re.compile(r"url|isbn|doi|pp?|pages?|loc|s|с|seite|title|titre|titel|t[ií]tulo|titolo|заглавие")
OF_THE_TEXT = ("text", "texte", "texto", "testo", "tekst", "текст", "label", "lt")
QUANTITY = re.compile(r"[-−+~≈]?\d[\d.,\s]*\w{0,3}")
OPTION = re.compile(r"\d{1,4}px|#[\da-f]{3,6}|yes|no|on|off|left|right|center")
NOT_TEXT = re.compile(r"\n|://|\.(?:jpe?g|png|svg|og[ga]|wav|mp3|pdf)\b", re.IGNORECASE)
SELF_NAMED = re.compile(r"(?:\d+|[IVXL]+)(?:er?|re|ère|ème|nde?|[ºª°])(?: \w+)?")  # {{1er}}, {{XIXe siècle}}
HIRAGANA = re.compile("[\u3041-\u3096]")


class Place(NamedTuple):
    """The text on either side, within the line."""

    before: str
    after: str

    @property
    def is_mid_sentence(self) -> bool:
        last, following = self.before.rstrip("\"'”»)」 ")[-1:], self.after.lstrip(" ")[:1]
        if last and last not in STOPS:
            return True
        if not last and self.before.strip():  # an opening quote
            return True
        # It starts a sentence if that cannot start without it.
        spaced = self.before[-1:] in ("", " ") and self.after[:1] in (" ", ",")
        goes_on = following.islower() or following in (",", "(")
        return bool((spaced and goes_on) or HIRAGANA.match(following) or following in ("、", "，", "（"))

    @property
    def is_aside(self) -> bool:
        """It is in round brackets."""
        return max(map(self.before.rfind, "(（")) > max(map(self.before.rfind, ")）"))

    @property
    def clings(self) -> bool:
        """It follows a word or a comma with no space, in a script that has spaces."""
        last = self.before[-1:]
        return bool(last and (last.isalnum() or last in ",;:)]”»" + STOPS) and not UNSPACED.match(last))


def guess(call: Call, place: Place) -> str | None:
    values = [value for value in call.unnamed if not OPTION.fullmatch(value)]
    if SELF_NAMED.fullmatch(call.name):
        return " ".join([call.name, *values[:1]])
    if not call.arguments:
        return _from_name(call.name, place)
    joined = " ".join(values)
    is_identifier = call.name.isupper() and joined.isdecimal()  # in a library's catalogue, say
    if any(map(OF_A_SOURCE.fullmatch, call.arguments)) or is_identifier or NOT_TEXT.search(joined):
        return None
    if linked := _beside_a_language(call):
        return linked if place.is_mid_sentence or place.after.strip() else None
    if not place.is_mid_sentence or (place.clings and not place.after[:1].isalnum()):
        return None
    if text := call.pick(*OF_THE_TEXT):
        return text
    if values and QUANTITY.fullmatch(values[0][:40]):
        return " ".join(values[:3])  # a number and its unit, or a date
    return next((value for value in values if not LANGUAGE.fullmatch(value)), None)


def _from_name(name: str, place: Place) -> str | None:
    last, following = place.before[-1:], place.after[:1]
    if last.isalnum() and following.isalnum() and not UNSPACED.search(last + following):
        return "&nbsp;"  # two words would run together
    if (last.isdecimal() or last in ("I", "V", "X")) and name.islower() and len(name) < 4:
        return name  # the end of an ordinal
    return None


def _beside_a_language(call: Call) -> str:
    """A link to another Wikipedia has its label before the language's code; a foreign phrase follows it."""
    values = call.unnamed
    code = next((at for at, value in enumerate(values[:3]) if LANGUAGE.fullmatch(value)), None)
    if code is None or len(values) < 2 or QUANTITY.fullmatch(values[0][:40]):
        return ""
    return call.pick(*OF_THE_TEXT) or values[code - 1 if code else -1]
