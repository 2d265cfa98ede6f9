"""One compiled pass over wikitext, in linear time.

Text is copied as it is read. Whatever opens (a template, a table, a link) is pushed with the length of
the output, and dropping it when it closes is just cutting the output back. So what never closes loses
no text. Templates in a sentence stay in the output between control bytes, for `expansion.py`.
"""

from typing import Any

import numpy as np

from ...infra.jit import Bytes, compiled, helper, signed, sources_of
from .name_tables import LONGEST_NAME, Table, look_up, slot_of

SLACK = 16  # the text ends with this many line feeds, so that looking a little ahead is safe
TEMPLATE_START, TEMPLATE_END, ARGUMENT, HOLE = 1, 2, 3, 4
DEEPEST_INLINE, LONGEST_UNKNOWN = 40, 1500
# What a template's name shows it to be.
INLINE, NOTE = 1, 2
# What a tag does.
STRIPPED, SPACED, BLOCK, TABLE_TAG, DROPPED, VERBATIM, FORMULA = range(1, 8)
# What a link's prefix or suffix shows it to be.
HIDDEN_NAMESPACE, MEDIA_SUFFIX = 1, 2
# What is on the stack. A row of it: kind, and the lengths of the output, the dropped names and the input.
NOTHING, TEMPLATE, TABLE, ROW, WEB_LINK, TARGET, LABEL, HIDDEN_LINK = range(8)

LF, SPACE, BANG, QUOTE, OPEN_PAREN, CLOSE_PAREN, COMMA, DASH, DOT, SLASH = b"\n !'(),-./"
COLON, LESS, EQUALS, GREATER = b":<=>"
OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, BAR, CLOSE_BRACE = b"[]{|}"
SPECIAL = np.zeros(256, np.bool_)
SPECIAL[[*range(32), *b"'<=[]{|}"]] = True
MARKER = np.zeros(256, np.bool_)
MARKER[[*b" *#:;"]] = True


@helper
def _is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@helper
def _run(text: Bytes, at: int) -> int:
    """How often the byte at `at` repeats. Not for line feeds."""
    end = at
    while text[end] == text[at]:
        end += 1
    return end - at


@helper
def _new_line(out: Bytes, size: int) -> int:
    size -= signed(out[size - 1] == SPACE)
    out[size] = LF
    return size + signed(out[size - 1] != LF)


@helper
def _closing_tag(text: Bytes, at: int, end: int, tags: Table, slot: int, length: int) -> int:
    """Where the next `</name` starts, or -1."""
    for place in range(at, end - length):
        if text[place] == LESS and text[place + 1] == SLASH:
            after = place + 2 + length
            if slot_of(tags, text, place + 2, after)[0] == slot and not _is_letter(text[after]):
                return place
    return -1


@helper
def _tag(
    text: Bytes, at: int, end: int, out: Bytes, size: int, tags: Table, unclosed: Bytes
) -> tuple[int, int, int]:
    """Read a comment, a tag, or an element with its content: the new place and size, and the tag's action."""
    if text[at + 1] == BANG and text[at + 2] == DASH and text[at + 3] == DASH:
        at += 4
        while at < end and not (text[at] == GREATER and text[at - 1] == DASH and text[at - 2] == DASH):
            at += 1
        return at + 1, size, DROPPED
    closing = text[at + 1] == SLASH
    name = stop = at + 1 + closing
    while _is_letter(text[stop]) or 49 <= text[stop] <= 54:
        stop += 1
    slot, length = slot_of(tags, text, name, stop)[0], stop - name
    action = tags[slot, 1] if text[stop] <= SPACE or text[stop] == SLASH or text[stop] == GREATER else 0
    while action and stop < end and text[stop] != GREATER and text[stop] != LESS:
        stop += 1
    if not action or text[stop] != GREATER:
        out[size] = LESS
        return at + 1, size + 1, 0
    at = stop + 1
    if action == BLOCK:
        size = _new_line(out, size)
    elif action == SPACED:
        out[size] = SPACE
        size += out[size - 1] > SPACE
    elif action >= DROPPED and not closing and text[stop - 1] != SLASH and not unclosed[slot]:
        stop = _closing_tag(text, at, end, tags, slot, length)
        unclosed[slot] = stop < 0  # no later search could succeed
        start = size
        for place in range(at, stop if action != DROPPED else at):
            byte = text[place]
            if action == FORMULA and (byte >= OPEN_BRACE or OPEN_BRACKET <= byte <= 95 or byte == LF):
                return stop, start, DROPPED  # only a formula that reads as it is written stays
            out[size] = max(byte, SPACE)
            size += 1
        at = max(at, stop)
    return at, size, -action if closing else action


@helper
def _is_hidden(out: Bytes, start: int, size: int, prefixes: Table, labelled: bool, alone: bool) -> bool:
    """Whether a link's target is a file, a category or, if it has no label, another wiki's page.

    `alone`: the link is outside any sentence, where any prefix is a namespace, even one the header lacks.
    """
    colon, language = start, True
    while colon < min(size, start + LONGEST_NAME) and out[colon] != COLON:
        language &= 97 <= out[colon] <= 122 or out[colon] == DASH
        colon += 1
    if colon == size or out[colon] != COLON:
        return False
    if alone and colon + 1 < size and out[colon + 1] != SPACE:
        return True
    length = colon - start  # `fr`, `ast`, `zh-min-nan`
    if (
        language
        and not labelled
        and length >= 2
        and (length <= 3 or DASH in (out[start + 2], out[start + 3]))
    ):
        return True
    # A wiki's other names for its file namespace are not in the header.
    size -= out[size - 1] == SPACE
    dot = size - 4 if out[size - 4] == DOT else size - 5
    media = dot > colon and look_up(prefixes, out, dot, size) == MEDIA_SUFFIX
    return bool(media or look_up(prefixes, out, start, colon) == HIDDEN_NAMESPACE)


@helper
def _web_link(text: Bytes, at: int, in_template: bool) -> int:
    """Where the address after `[` ends, or 0 if there is none. It may hold bars if a label follows."""
    place: int = at + 1
    while place < at + 7 and _is_letter(text[place]):
        place += 1
    place += signed(text[place] == COLON)
    if text[place] != SLASH or text[place + 1] != SLASH:
        return 0
    bar = signed(0)
    while (text[place] > SPACE and not SPECIAL[text[place]]) or text[place] in (EQUALS, QUOTE, BAR):
        bar = place if text[place] == BAR and not bar else bar
        place += 1
    return bar if bar and (in_template or text[place] != SPACE) else place


@helper
def _template_name(out: Bytes, start: int, size: int, inline: Table) -> tuple[int, int]:
    """Where the name ends, and what it or its family (`lang-` of `lang-fr`) is known as, or 0."""
    end, family = start, signed(0)
    while end < min(size, start + LONGEST_NAME) and out[end] > HOLE and out[end] != COLON:
        end += 1
        if out[end - 1] == DASH and not family and end > start + 1:
            family = look_up(inline, out, start, end)
    return end, look_up(inline, out, start, end) or family


@helper
def _text_follows(text: Bytes, at: int) -> bool:
    following = text[at + (text[at] == SPACE)]
    return bool(following > SPACE and following not in (OPEN_BRACE, LESS, BAR))


@helper
def _ends_line(text: Bytes, at: int) -> bool:
    """Whether nothing but another link follows."""
    return bool(text[at] == LF or (text[at] == OPEN_BRACKET and text[at + 1] == OPEN_BRACKET))


@helper
def _follows_sentence(out: Bytes, size: int) -> bool:
    wide_stop = out[size - 3] == 0xE3 and out[size - 2] == 0x80 and out[size - 1] == 0x82
    return bool(out[size - 1] in (LF, DOT) or wide_stop)


@helper
def _apostrophe(text: Bytes, at: int) -> tuple[int, int]:
    """In the line around `at`, the run of three quotes that starts with an apostrophe, or 0; and its end.

    MediaWiki reads one so if the marks of italics and of bold are both odd, best after a one-letter word.
    """
    while text[at - 1] != LF:
        at -= 1
    italics = bolds = best = rank = signed(0)
    while text[at] != LF:
        count = _run(text, at) if text[at] == QUOTE else 1
        italics, bolds = italics + (count == 2 or count > 4), bolds + (count > 2)
        own = 1 if text[at - 1] <= SPACE else 3 if text[at - 2] <= SPACE else 2
        if count == 3 and own > rank:
            best, rank = at, own
        at += count
    return best if italics & bolds & 1 else 0, at


@helper
def _scan(
    text: Bytes,
    tags: Table,
    inline: Table,
    prefixes: Table,
    out: Bytes,
    names: Bytes,
    stack: Table,
    unclosed: Bytes,
) -> tuple[int, int]:
    """Fill `out` from byte 8 on, and `names` with the templates dropped. Returns both sizes."""
    end, at, size, named = len(text) - SLACK, signed(0), signed(8), signed(0)
    depth = templates = tables = signed(0)
    level = heading_start = heading_end = heading_level = signed(0)
    line_start = line_end = apostrophe = signed(0)
    prose = fresh = False  # the line is neither an item nor a heading; it has no text yet
    out[7], stack[0, 0] = LF, NOTHING
    while at <= end:
        byte, last = text[np.uint64(at)], out[size - 1]
        while not SPECIAL[byte] and not fresh:
            out[np.uint64(size)] = byte
            size += (byte != SPACE) | ((last != SPACE) & (last != LF))
            at += 1
            last, byte = byte, text[np.uint64(at)]
        top, following = stack[depth, 0], text[at + 1]
        opens, closes, dropped = NOTHING, NOTHING, False
        if fresh:  # a line starts: list markers, headings, rules and table rows
            start, fresh = at, False
            while MARKER[text[at]]:
                prose &= text[at] == SPACE
                at += 1
            byte, following = text[at], text[at + 1]
            if byte == EQUALS and (following == EQUALS or (at == start and top != TEMPLATE)):
                level, prose = _run(text, at), False
                if size == heading_end and level <= heading_level and not depth:
                    size = heading_start  # its section was empty
                at, heading_start, heading_end = at + level, 0 if depth else size, 0
            elif byte == DASH and _run(text, at) >= 4:
                at += _run(text, at)
            elif byte == OPEN_BRACE and following == BAR:
                opens = TABLE
            elif byte == BAR and following == CLOSE_BRACE and top == TABLE:
                at, closes = at + 2, TABLE
            elif byte in (BAR, BANG) and top in (NOTHING, TABLE):
                opens = ROW
        elif byte == LF:
            # A caption may run over many lines, but not past a heading.
            while top >= ROW and (top < LABEL or following == (EQUALS if top == HIDDEN_LINK else LF)):
                size = stack[depth, 1] if top == ROW else size
                depth -= 1
                top = stack[depth, 0]
            at += 1
            if (
                prose
                and top != TEMPLATE
                and 97 <= following <= 122
                and text[at - 2] != LF
                and out[size - 1] > SPACE
            ):
                out[size] = SPACE  # a paragraph that was wrapped
                size += 1
                continue
            size, fresh, prose, line_start = _new_line(out, size), True, True, at
            if level:
                heading_end, heading_level, level = size if heading_start and not depth else 0, level, 0
        elif byte == OPEN_BRACE and following == OPEN_BRACE:
            at, opens = at + 2, TEMPLATE
        elif byte == CLOSE_BRACE and following == CLOSE_BRACE:
            at, closes = at + 2, TEMPLATE if templates else NOTHING
        elif byte == OPEN_BRACKET and following == OPEN_BRACKET:
            visible = text[at + 2] == COLON
            at, opens = at + 2 + visible, TARGET
        elif byte == CLOSE_BRACKET and top == WEB_LINK:
            at, depth, dropped = at + 1, depth - 1, size == stack[depth, 1]
        elif byte == CLOSE_BRACKET and following == CLOSE_BRACKET:
            at += 2
            if top >= TARGET:
                start = stack[depth, 1]
                alone = prose and _ends_line(text, at) and _follows_sentence(out, start)
                if top == TARGET and _is_hidden(out, start, size, prefixes, False, alone):
                    top = HIDDEN_LINK
                size, depth, dropped = start if top == HIDDEN_LINK else size, depth - 1, top == HIDDEN_LINK
        elif byte == BAR and top == TARGET:
            hidden = stack[depth, 2] >= 0 and _is_hidden(out, stack[depth, 1], size, prefixes, True, False)
            at, size, stack[depth, 0] = at + 1, stack[depth, 1], HIDDEN_LINK if hidden else LABEL
        elif byte == BAR and top == HIDDEN_LINK:
            at, size = at + 1, stack[depth, 1]  # should it never close, only its caption stays
        elif byte == OPEN_BRACKET and _web_link(text, at, top == TEMPLATE):
            at, opens = _web_link(text, at, top == TEMPLATE), WEB_LINK
            at += text[at] == SPACE
            at += text[at] == BAR  # as if it were a link within the wiki
        elif byte == QUOTE and following == QUOTE:
            count = _run(text, at)
            if count == 3 and at > line_end:
                apostrophe, line_end = _apostrophe(text, at)
            out[size] = QUOTE
            at, size = at + count, size + (count == 4 or at == apostrophe)
        elif byte == EQUALS and level and (following == EQUALS or (following <= SPACE and not templates)):
            at += _run(text, at)
        elif byte == LESS:
            at, size, action = _tag(text, at, end, out, size, tags, unclosed)
            opens = TABLE if action == TABLE_TAG else NOTHING
            closes = TABLE if action == -TABLE_TAG and tables else NOTHING
            dropped = abs(action) >= DROPPED
        else:
            at += 1
            out[size] = ARGUMENT if byte == BAR and top == TEMPLATE else max(byte, SPACE)
            size += byte > SPACE or out[size - 1] > SPACE

        if opens:
            depth += 1
            stack[depth, 0], stack[depth, 1], stack[depth, 3] = opens, size, at
            stack[depth, 2] = -1 if opens == TARGET and text[at - 1] == COLON else named
            templates, tables = templates + (opens == TEMPLATE), tables + (opens == TABLE)
            out[size] = TEMPLATE_START
            size += opens == TEMPLATE
        elif closes:
            top = NOTHING
            while top != closes:
                top, depth = stack[depth, 0], depth - 1
                templates, tables = templates - (top == TEMPLATE), tables - (top == TABLE)
            start = stack[depth + 1, 1]
            stop, known = _template_name(out, start + 1, size, inline) if closes == TEMPLATE else (start, 0)
            kept = known == INLINE
            if not known and stop > start + 1 and out[start + 1] != OPEN_BRACE:
                whole = stack[depth + 1, 3] > line_start and size - start < LONGEST_UNKNOWN
                kept = out[start - 1] != LF or (whole and _text_follows(text, at))
                if kept and not whole:  # its name alone is left, so that it counts as lost
                    kept, size = stop - start < LONGEST_NAME, stop
            if kept and templates < DEEPEST_INLINE:
                out[size] = TEMPLATE_END
                size += 1
                continue
            at += stop > start + 1 and out[start + 1] == OPEN_BRACE and text[at] == CLOSE_BRACE  # {{{1}}}
            named = stack[depth + 1, 2]
            for place in range(start + 1, stop):
                names[named] = max(out[place], SPACE)
                named += 1
            names[named] = LF
            size, named, dropped = start, named + 1, True
        if dropped and at < end:  # mend the gap
            fresh, out[size] = out[size - 1] == LF, HOLE
            size += out[size - 1] == OPEN_PAREN
            if text[at] in (DOT, COMMA, CLOSE_PAREN) and not _is_letter(text[at + 1]):
                at += fresh
                size -= out[size - 1] == SPACE and (not depth or size > stack[depth, 1])
    return heading_start if size == heading_end else size, named


def _compile(sources: int) -> Any:
    @compiled
    def scan(*arrays: Any) -> tuple[int, int]:
        sizes: tuple[int, int] = (
            _scan(*arrays) if sources >= 0 else (0, 0)
        )  # puts `sources` in the cache's key
        return sizes

    return scan


scan = _compile(sources_of(__file__, "name_tables.py", "../../infra/jit.py"))
