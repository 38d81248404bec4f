"""Hussain and Ihsan's cleaning: abbreviations are expanded, and emoji, punctuation and stop words removed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysenti.text.words import APOSTROPHES, Cleaning, split_words

ABBREVIATIONS = {
    "can't": "can not",
    "won't": "will not",
    "imo": "in my opinion",
    "imho": "in my humble opinion",
    "btw": "by the way",
    "tbh": "to be honest",
    "omg": "oh my god",
    "lol": "laughing out loud",
    "fx": "effects",
    "sfx": "special effects",
    "vs": "versus",
}
ENDINGS = {"n't": " not", "'re": " are", "'ve": " have", "'ll": " will", "'d": " would", "'m": " am", "'s": ""}


def without_stop_words(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """In lower case. The list is scikit-learn's, which like the other usual ones holds "not"."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    texts = pc.replace_substring_regex(pc.utf8_lower(texts), f"[{APOSTROPHES}]", "'")
    for short, long in ({rf"\b{word}": long for word, long in ABBREVIATIONS.items()} | ENDINGS).items():
        texts = pc.replace_substring_regex(texts, rf"{short}\b", long)
    spellings, offsets = split_words(texts, Cleaning(punctuation=False, symbols=False))
    words = spellings.to_strings()
    is_kept = pc.invert(pc.is_in(words, pa.array(sorted(ENGLISH_STOP_WORDS), pa.large_string())))
    kept_before = np.append(0, np.cumsum(is_kept.to_numpy(zero_copy_only=False)))
    lists = pa.LargeListArray.from_arrays(kept_before[offsets], words.filter(is_kept))
    return pc.binary_join(lists, pa.scalar(" ", pa.large_string()))
