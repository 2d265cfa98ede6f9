"""The last step of cleaning: converter markup, the gaps that dropped things left, entities and spaces."""

import html
import re
from functools import lru_cache

from .expansion import HOLE, LOSS

SWITCH = re.compile(r"__[^\W\d_a-z]{3,30}(?:_[^\W\d_a-z]{2,30}){0,3}__ ?")
ENTITY = re.compile(r"&(?:\w{2,32}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
# For wikis with several scripts: `-{zh-hans:计算机; zh-hant:電腦}-`, or `-{as it is}-`.
CONVERTED = re.compile(
    r"-\{(?:([A-Z;\- ]{1,8}|[a-z-]{2,8}(?:;[a-z-]{2,8}){0,9})\|)?((?:(?!-\{|\}-).)*+)\}-", re.S
)
VARIANT = re.compile(r"(?:^|;|=>)\s?((?:zh|sr|kk|uz|ku|tg|gan|crh|iu|shi|sh)(?:-[a-z]{2,4})?)\s?:([^;]*)")
PREFERRED = ("zh-hans", "zh-cn")

SEPARATORS = " ,;:،؛，、；："
# Brackets and lists of which only the punctuation is left, by their opening and their closing mark.
BRACKETS = {
    pair: (
        re.compile(rf"\{pair[0]}(?:[{SEPARATORS}{HOLE}]++\{pair[1]}?|\{pair[1]})"),
        re.compile(rf"\{pair[1]}(?<=[{SEPARATORS}{HOLE}]\{pair[1]})"),
    )
    for pair in ("()", "（）")
}
EMPTIED = re.compile(rf"[\[「『【〈《“„«\"] ?{HOLE}[{HOLE} ]*+[\]」』】〉》”“»\"]")
GAP = re.compile(f"{HOLE}[{HOLE} ]*+")
SENTENCE_WITH_LOSS = re.compile(rf"{LOSS}(?:[^.!?。！？।؟\n]++|\.(?!\s))*+")
SPACES = re.compile("  +")


def count_losses(text: str) -> int:
    """How many sentences have lost a template from their middle."""
    return len(SENTENCE_WITH_LOSS.findall(text)) if LOSS in text else 0


def tidy(text: str) -> str:
    """Line by line, since most need next to nothing, and the search for one character is far the quickest."""
    if "}" in text:
        text = CONVERTED.sub(_converted, CONVERTED.sub(_converted, text))  # one may hold another
    return "\n".join(filter(None, map(_tidy_line, text.replace(LOSS, HOLE).split("\n"))))


def _tidy_line(line: str) -> str:
    if "_" in line:
        line = SWITCH.sub("", line)
    if HOLE in line:
        line = EMPTIED.sub(HOLE, line)
    for pair, (opening, closing) in BRACKETS.items():
        if pair[0] in line and (parts := closing.split(line := opening.sub(_opening, line)))[1:]:
            line = pair[1].join([*(part.rstrip(SEPARATORS + HOLE) for part in parts[:-1]), parts[-1]])
    if HOLE in line:
        line = _without_holes(line)
    if "&" in line:
        line = decode_entities(line)
    return (SPACES.sub(" ", line) if "  " in line else line).strip()


def decode_entities(text: str) -> str:
    return ENTITY.sub(_entity, text)


def _converted(match: re.Match[str]) -> str:
    if set(match[1] or "") & set("HTDN") or match[1] == "-":  # a rule for the page, which shows nothing
        return HOLE
    variants = dict(VARIANT.findall(match[2]))
    chosen = next((variants[code] for code in (*PREFERRED, *variants) if code in variants), match[2])
    return chosen.strip()


def _opening(match: re.Match[str]) -> str:
    if match[0][-1] not in ")）":
        return match[0][0]
    return match[0] if match[0] == "()" and match.string[match.start() - 1].isalnum() else HOLE  # f()


def _without_holes(text: str) -> str:
    """A hole leaves one space if it had any, and none before punctuation."""
    pieces, end = [], 0
    for gap in GAP.finditer(text):
        before, after = text[end : gap.start()], text[gap.end() : gap.end() + 2]
        end = gap.end()
        if after and after[0] in SEPARATORS and before.rstrip(" ")[-1:] == after[0]:  # an item of a list
            pieces.append(before.rstrip(" ")[:-1])
        elif after[:1] in (".", ",", ")") and not after[1:].isalpha():
            end += before[-1:] in ("", "\n")  # a line does not start with a stop
            pieces.append(before.rstrip(" "))
        else:
            pieces.append(before + " " * (" " in gap[0]))
    return "".join([*pieces, text[end:]])


def _entity(match: re.Match[str]) -> str:
    character = _character(match[0])
    if not character.isspace():
        return character
    # Between digits, a space that does not break is part of the number.
    around = match.string[match.start() - 1 : match.start()] + match.string[match.end() : match.end() + 3]
    return "\xa0" if len(around) == 4 and around.isdecimal() and character > " " else " "


@lru_cache(maxsize=4096)
def _character(entity: str) -> str:
    return html.unescape(entity)
