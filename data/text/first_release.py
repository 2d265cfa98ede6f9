"""Tokens and sentences of the normaliser's version 1. Released vectors and taggers rely on every detail."""

from .sentences import CLOSER, COMMA, DASH, MARK, MARKS, PERIOD, QUOTE, WIDE_STOP, Automaton, table_of
from .tokens import CASED, Dialect, one_of

ABBREVIATIONS = """
    Mr Mrs Ms Messrs Mme Dr Drs Prof Rev Fr Sr Jr St Ste Mt Ft Gen Col Lt Maj Capt Cpt Sgt Cpl Pvt Adm Brig
    Cmdr Gov Sen Sens Rep Reps Pres Hon Esq Inc Corp Co Cos Ltd Pty Bros Dept Univ Assn Ave Blvd Rd Hwy
    Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Mon Tue Tues Wed Thu Thur Thurs Fri Sat
    Ala Ariz Calif Colo Conn Fla Ga Ill Ind Kan Ky Md Mass Mich Minn Mo Neb Nev Okla Ore Pa Tenn Va Vt
    Wash Wis Wyo No Nos Nr Vol Op Fig Ch Pt Vs
    vs etc cf al approx ca esp est ed eds vol vols pp fl ft sq spp sp ssp subsp var viz ibid incl dept
    bzw usw vgl ggf
"""
STARTERS = """
    The This That These Those There It Its He She They We You His Her Their Our In On At As After Before
    Although However But If When While During Since Some Many Most Both For From With
"""
LOWER, WORD, STARTER, ABBREVIATION = range(4)
INSIDE, AFTER_ABBREVIATION, AFTER_MARK, AFTER_PERIOD, AFTER_WIDE_STOP = range(5)
STATE_AFTER = {
    ABBREVIATION: AFTER_ABBREVIATION,
    PERIOD: AFTER_PERIOD,
    MARK: AFTER_MARK,
    WIDE_STOP: AFTER_WIDE_STOP,
}
DIALECT = Dialect(
    rf"(?:{one_of(ABBREVIATIONS.split())}|(?!I){CASED})\.(?![.a-z]|[A-Z]\b)",
    6,
    r"(?:[cdjlmnst]|qu|[CJL]|Qu|[dn]ell|[ad]a?ll)['’](?=(?i:[aeiouhàâéèêîô]))",
    (r"[-‐‑&·״־་]",),
    r'(?=[\s;)"،؛]|,\D)',
)


def automaton() -> Automaton:
    marks = {mark: kind for mark, kind in MARKS.items() if kind != DASH}
    return Automaton(dict.fromkeys(STARTERS.split(), STARTER) | marks, 0, _kind_of, table_of(_step))


def _kind_of(token: str) -> int:
    if token[-1] in ".!?…":
        return ABBREVIATION if token[0].isalpha() else MARK
    return LOWER if token[0].islower() else WORD


def _step(state: int, kind: int, attached: bool) -> tuple[bool, int]:
    wide = state == AFTER_WIDE_STOP
    if kind == CLOSER or (kind == QUOTE and attached and not wide):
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
