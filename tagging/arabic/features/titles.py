"""Names mined from an Arabic Wikipedia: each article's title, typed by how its first sentence defines it."""

import re
from collections.abc import Iterable, Iterator

from ...features.arabic_spelling import ARABIC_LETTER, ARTICLE, fold, tokens

CUES = {
    "PER": """
        ولد ولدت مواليد توفي توفيت ممثل ممثلة مخرج مخرجة شاعر شاعرة كاتب كاتبة مغني مغنية مطرب مطربة
        لاعب لاعبة فيلسوف سياسي رئيس ملك ملكة امبراطور سلطان خليفة امير صحابي فقيه مؤرخ اديب روائي رسام
        فنان فنانة ملحن موسيقار فيزيائي كيميائي رياضياتي طبيب مفكر قائد بابا شيخ امام صحفي وزير مؤسس بن
        بنت
    """,
    "LOC": """
        مدينة مدن قرية قرى بلدة دولة جمهورية مملكة عاصمة محافظة محافظات ولاية ولايات مقاطعة اقليم منطقة
        جزيرة جزر نهر بحر بحيرة خليج جبل جبال صحراء وادي حي قارة بلد بلدية تقع يقع مسجد قلعة مطار ميناء
    """,
    "ORG": """
        شركة شركات منظمة مؤسسة حزب حركة جماعة جمعية نادي اندية منتخب جامعة جامعات وكالة هيئة اتحاد مجلس
        قناة صحيفة جريدة بنك مصرف وزارة معهد تنظيم
    """,
}
CLASS_OF_CUE = {fold(cue): label for label, cues in CUES.items() for cue in cues.split()}
OTHER, PART = "OTHER", "NAME"
QUALIFIER = re.compile(r"\s*\(([^()]*)\)$")
LIFE = re.compile(r"\([^()]{0,40}\d{3,4}[^()\d]{0,6}[-–][^()]{0,50}\)")
OPENING_CHARACTERS, OPENING_WORDS, LONGEST_TITLE = 400, 14, 6


def names_in(articles: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield each title's class and name: `OTHER` with no cue, and `NAME` for each of a person's words."""
    for title, text in articles:
        qualifier = QUALIFIER.search(title)
        name = QUALIFIER.sub("", title)
        words = _arabic_words(name)
        if 0 < len(words) == len(name.split()) <= LONGEST_TITLE:
            opening = text[:OPENING_CHARACTERS].removeprefix(f"{title}\n").lstrip().partition("\n")[0]
            label = _class_of(words, _arabic_words(qualifier[1]) if qualifier else [], opening)
            yield label, " ".join(name.split())
            if label == "PER" and len(words) > 1:
                yield from ((PART, word) for word in name.split())


def _class_of(name: list[str], qualifier: list[str], opening: str) -> str:
    # `جامعة القاهرة` says what it is, but `جامعة` alone is about universities.
    own = name[:1] if len(name) > 1 else []
    defining = [word for word in _arabic_words(opening) if word not in name][:OPENING_WORDS]
    for word in own + qualifier + defining:
        definite_place = word.startswith(ARTICLE) and word in defining[:3]
        if label := CLASS_OF_CUE.get(word.removeprefix(ARTICLE) if definite_place else word):
            return label
    return "PER" if len(name) > 1 and LIFE.search(opening) else OTHER


def _arabic_words(text: str) -> list[str]:
    return [word for word in map(fold, tokens(text)) if word.isalpha() and ARABIC_LETTER.match(word)]
