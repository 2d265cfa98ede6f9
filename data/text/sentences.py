"""Where a sentence ends: a small automaton over the kinds of tokens.

`Normaliser.sentences` calls `step` for each token; the bulk path walks a table of it.
"""

KINDS = range(10)
LOWER, WORD, STARTER, ABBREVIATION, PERIOD, MARK, WIDE_STOP, QUOTE, CLOSER, COMMA = KINDS
STATES = range(5)
INSIDE, AFTER_ABBREVIATION, AFTER_MARK, AFTER_PERIOD, AFTER_WIDE_STOP = STATES

# Only these show that `U.S.` or `Inc.` also ended a sentence.
STARTERS = """
    The This That These Those There It Its He She They We You His Her Their Our In On At As After Before
    Although However But If When While During Since Some Many Most Both For From With
"""
KNOWN = {
    **dict.fromkeys(STARTERS.split(), STARTER),
    **dict.fromkeys(".؟۔।॥։።፧။។᙮", PERIOD),
    **dict.fromkeys("。！？｡．།", WIDE_STOP),
    **dict.fromkeys(['"', "'", "''", "“", "‘", "«", "‹"], QUOTE),
    **dict.fromkeys(")]}”’»›」』）】》", CLOSER),
    **dict.fromkeys(",;:،؛、，；：", COMMA),
}
STATE_AFTER = {
    ABBREVIATION: AFTER_ABBREVIATION,
    PERIOD: AFTER_PERIOD,
    MARK: AFTER_MARK,
    WIDE_STOP: AFTER_WIDE_STOP,
}


def kind_of(token: str) -> int:
    if token in KNOWN:
        return KNOWN[token]
    if token[-1] in ".!?…":
        return ABBREVIATION if token[0].isalpha() else MARK
    return LOWER if token[0].islower() else WORD


def step(state: int, kind: int, attached: bool) -> tuple[bool, int]:
    """Whether a token starts a sentence, and the next state. `attached`: no space comes before it."""
    wide = state == AFTER_WIDE_STOP
    if kind == CLOSER or (kind == QUOTE and attached and not wide):
        # `"Stop." he said`: after a closing mark, it takes a capital to start a sentence.
        return False, AFTER_MARK if state == AFTER_PERIOD else state
    if kind in (PERIOD, MARK, WIDE_STOP, COMMA) or (attached and not wide):
        starts = False
    elif state == AFTER_ABBREVIATION:
        starts = kind == STARTER
    elif state == AFTER_MARK:
        starts = kind != LOWER
    else:
        starts = state != INSIDE
    return starts, STATE_AFTER.get(kind, INSIDE)
