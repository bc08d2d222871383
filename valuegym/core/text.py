"""Words, also in scripts that put no spaces between them."""

import re

HAN_AND_KANA = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
# Those, and Thai, Lao, Tibetan, Burmese and Khmer.
UNSPACED = re.compile(rf"{HAN_AND_KANA.pattern}|[\u0e00-\u109f\u1780-\u17ff]")


def word_count(text: str) -> int:
    """About as many as the same text has in English."""
    ideographs = len(HAN_AND_KANA.findall(text))
    spaced, unspaced = UNSPACED.subn(" ", text)
    words = sum(any(map(str.isalnum, each)) for each in spaced.split())
    return round(words + ideographs / 1.7 + (unspaced - ideographs) / 5)
