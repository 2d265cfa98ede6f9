"""Which of the text's spellings may leave the run folder. A key hides case and digits; they do not."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LEAST_DOCUMENTS = 5
MENTIONS_IN_A_DOCUMENT = 20  # a generous guess, where documents were not counted
# Seven digits, as in a phone or card number, which may stand in the footer of every document.
LONG_NUMBER = r"(?:\p{Nd}\P{Nd}*){7}"


def shareable(forms: pa.Table, documents: np.ndarray) -> pa.Table:
    """The rows of `forms` whose `surface` is in enough `documents`, and is no long number."""
    common = forms.filter(documents >= LEAST_DOCUMENTS)
    return common.filter(pc.invert(pc.match_substring_regex(common["surface"], LONG_NUMBER)))
