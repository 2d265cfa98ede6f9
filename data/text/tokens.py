"""What a token is: one regular expression, in the style of the Penn Treebank.

No alternative looks across white space, so a text's tokens are those of its chunks, and the bulk path
tokenises each distinct chunk once. Every look-ahead is bounded, so time is linear.
"""

import re
import unicodedata
from functools import cache
from itertools import groupby

# Soft hyphen, joiners, direction marks and variation selectors: part of a word, but not of its key.
INVISIBLE = (
    r"\u00ad\u034f\u061c\u180b-\u180e\u200c-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    r"\U000e0000-\U000e01ef"
)
SPACE = r"\s\x00-\x1f\x7f-\x9f\u200b"
UNSPLIT = re.compile(rf"\n|[^{SPACE}{INVISIBLE}][^{SPACE}]*")

# Those that are also common words (`no`, `mass`, `ill`) are listed only with their capital.
ABBREVIATIONS = """
    Mr Mrs Ms Messrs Mme Dr Drs Prof Rev Fr Sr Jr St Ste Mt Ft Gen Col Lt Maj Capt Cpt Sgt Cpl Pvt Adm Brig
    Cmdr Gov Sen Sens Rep Reps Pres Hon Esq Inc Corp Co Cos Ltd Pty Bros Dept Univ Assn Ave Blvd Rd Hwy
    Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Mon Tue Tues Wed Thu Thur Thurs Fri Sat
    Ala Ariz Calif Colo Conn Fla Ga Ill Ind Kan Ky Md Mass Mich Minn Mo Neb Nev Okla Ore Pa Tenn Va Vt
    Wash Wis Wyo No Nos Nr Vol Op Fig Ch Pt Vs
    vs etc cf al approx ca esp est ed eds vol vols pp fl ft sq spp sp ssp subsp var viz ibid incl dept
    bzw usw vgl ggf
"""
LETTER = r"[^\W\d_]"
FIRST_OF_TWO = r"(?=[cCgGwWdD])(?i:can(?=not\b)|(?:gon|wan)(?=na\b)|got(?=ta\b)|(?:do|does|did)(?=nt\b))"
CASED = r"[A-Za-zÀ-ÖØ-öø-ɏΑ-ωЀ-ӿ]"


@cache
def _combining_marks() -> str:
    """The ranges of marks, which `\\w` leaves out. Beyond them, the planes of rarer scripts count whole."""
    runs = groupby(range(0x300, 0x10000), lambda point: unicodedata.category(chr(point))[0] == "M")
    ranges = (list(points) for is_mark, points in runs if is_mark)
    return "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in ranges) + r"\U00010000-\U0001efff"


def _abbreviations() -> str:
    """Grouped by first letter, so that most words fail after one comparison per group."""
    groups = groupby(sorted(ABBREVIATIONS.split()), lambda word: word[0])
    return "|".join(f"{first}(?:{'|'.join(word[1:] for word in words)})" for first, words in groups)


def whole_word() -> str:
    """Before white space, what this matches is always one token."""
    return rf"(?!{FIRST_OF_TWO})\w[\w{_combining_marks()}]*+"


@cache
def token_pattern() -> re.Pattern[str]:
    """Matches each token, and each line feed."""
    marks = _combining_marks() + INVISIBLE
    inner = rf"[\w{marks}]"
    end = rf"(?!{inner})"
    clitic = rf"['’`´](?i:s|m|d|re|ve|ll){end}"
    joint = "|".join(
        [
            r"[-‐‑&·״־་]",
            rf"(?!{clitic})['’׳]",  # O'Brien
            r"(?<=\d)[.,:/–٫٬](?=\d)",  # 3.5, 10:30, 1914–18
            r"(?<=[A-Za-z\d])\.(?=[a-z])",  # example.com
            r"(?<=\b[A-Z])\.(?=[A-Z]\b)",  # B.A.T
        ]
    )
    rest = rf"(?:(?:{joint})\w{inner}*+)*+"
    # The alternatives with this are short cuts, which spare most words the costlier cases after them.
    plain_end = r'(?=[\s;)"،؛]|,\D)'
    alternatives = [
        r"\n",
        r'[,()"]|[.،؛](?=\s)',
        rf"[ABEFH-VX-Zabefh-vx-z][A-Za-z]*+{plain_end}",
        FIRST_OF_TWO,
        rf"[A-Za-z0-9]++(?:-[A-Za-z0-9]++)*+(?:{plain_end}|(?:(?<=\d)|(?<=[A-Za-z]{{7}}))(?=\.\s))",
        rf"{LETTER}++(?:{plain_end}|(?<!{CASED})(?=\.\s))",
        rf'(?:(?:https?|ftp)://|www\.)[^{SPACE}<>"]*[\w/=]',
        r"\w[\w.+-]{0,63}+@\w[\w-]*+(?:\.\w[\w-]*+)*+",
        rf"(?={LETTER}{{1,6}}+\.)(?:"
        rf"(?:{CASED}{{1,2}}\.){{2,8}}+(?:[-‐‑]\w{inner}*+{rest})?{end}"  # U.S., Ph.D., U.S.-led
        rf"|(?:{_abbreviations()}|(?!I){CASED})\.(?![.a-z]|[A-Z]\b))",
        r"[A-Z]{1,3}\$",
        rf"[A-Za-z]{{2,6}}(?=[nN]['’`´][tT]{end})|[nN]['’`´][tT]{end}|{clitic}",
        r"(?:[cdjlmnst]|qu|[CJL]|Qu|[dn]ell|[ad]a?ll)['’](?=(?i:[aeiouhàâéèêîô]))",  # l'eau
        rf"\w{inner}*+{rest}",
        r"-[LR][RCS]B-|\.{2,}|[!?]+|-{2,}|''|``|\*+|=+|<+|>+|~+|\++|#+",
        rf"[:;]-?[()DP](?![^{SPACE}.!])",
        rf"(?<![\w.)\]\"”])\.\d+{rest}",  # .45
        rf"[^{SPACE}{INVISIBLE}][{marks}]*+",
    ]
    return re.compile("|".join(alternatives))
