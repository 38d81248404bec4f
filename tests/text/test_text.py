import re
import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raysenti.mapping import map_here
from raysenti.models.recurrent import Lstm
from raysenti.text.hashing import fingerprints, ngram_buckets, uniform
from raysenti.text.markup import plain_text
from raysenti.text.subwords import ragged_of
from raysenti.text.words import Cleaning, split_words


def words(text, **cleaning):
    return split_words(pa.array([text]), Cleaning(**cleaning)).spellings.to_strings().to_pylist()


@pytest.mark.parametrize(
    ("stored", "plain"),
    [
        ("watching<br>this", "watching\nthis"),
        ('one<BR />two<p class="x">three</p>', "one\ntwo\nthree"),
        ('un<i>believ</i>able <a href="/x?a=1&b=2">link</a>', "unbelievable link"),
        ("Tom &amp; Jerry &#39;99 &lt;b&gt;", "Tom & Jerry '99 <b>"),
        ("I <3 it, a < b and c > d", "I <3 it, a < b and c > d"),
        ("if a <b and c> d <sigh>", "if a <b and c> d <sigh>"),
        ("this&nothing R&D; &bogus;", "this&nothing R&D; &bogus;"),
        (" cafe\u0301\r\nwell\x85 it\x92s\xa0fine\0 ", "café\nwell… it’s fine"),
        (None, ""),
    ],
)
def test_markup_becomes_text_and_nothing_else_is_lost(stored, plain):
    assert plain_text(pa.array([stored], pa.string())).to_pylist() == [plain]


def test_default_cleaning():
    assert words("DIDN’T like it!! Été 😀😀 好看") == ["didnt", "like", "it", "!", "!", "été", "😀", "😀", "好", "看"]
    assert words("loved loving", stem=True) == ["love", "love"]


@given(st.text(st.characters(max_codepoint=0x2FF) | st.sampled_from("ᚠ𝐀€"), max_size=60))
def test_the_papers_cleaning_keeps_runs_of_letters_and_digits(text):
    kept = "".join(character if unicodedata.category(character)[0] in "LN" else " " for character in text)
    assert words(text, **vars(Lstm.from_recipe("paper", {}).text_cleaning())) == re.findall("[^ ]+", kept)


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), min_size=1, max_size=8))
def test_a_text_is_cut_the_same_alone_as_among_others(texts):
    spellings, offsets = split_words(pa.array(["x", *texts])[1:], Cleaning())
    spellings.to_strings().validate(full=True)
    together = spellings.to_strings().to_pylist()
    assert [together[offsets[i] : offsets[i + 1]] for i in range(len(texts))] == list(map(words, texts))


def test_copies_share_a_fingerprint_and_emoji_tell_texts_apart():
    prints = fingerprints(pa.array(["It's great!", "its   GREAT", "great 😀", "great 😡", ":)", ":("]))
    assert prints[0] == prints[1]
    assert len(set(prints)) == 5


def test_hashes_never_change_since_stored_runs_and_splits_hold_them():
    (a,) = prints = fingerprints(pa.array(["a"]))
    assert a == 0xAF63DC4C8601EC8C  # FNV-1a's published value
    assert uniform(prints, seed=0).tolist() == [pytest.approx(0.37173096)]
    assert ngram_buckets(split_words(pa.array(["a b a"]), Cleaning()), 2, 24).values.tolist() == [
        6342129,
        12654797,
        13174194,
        6900571,
    ]


def test_a_long_review_keeps_its_head_and_tail_between_start_and_end():
    texts = pa.table({"text": ["a b c d e f", "", "a z"]})
    vocabulary = Lstm(head=2, tail=1, min_count=1).fit_tokenizer([texts[:1]], map_here)
    ids = vocabulary.encode(texts["text"]).to_lists().to_pylist()
    assert [" ".join(vocabulary.words.take(row).to_pylist()) for row in ids] == [
        "<start> a b f <end>",
        "<start> <end>",
        "<start> a <unknown> <end>",
    ]


ROWS = st.lists(st.lists(st.integers(0, 99), max_size=6), min_size=1, max_size=5)


@given(ROWS, st.integers(0, 3), st.integers(0, 3))
def test_ragged_rows_are_cut_framed_and_paired_as_lists_would_be(rows, head, tail):
    cut = [row if len(row) <= head + tail else row[:head] + row[len(row) - tail :] for row in rows]
    framed = ragged_of(rows).ends(head, tail).between([7] * head, [8] * tail)
    assert framed.to_lists().to_pylist() == [[7] * head + row + [8] * tail for row in cut]
    first, second = ragged_of(rows).paired_with(ragged_of(rows[::-1])).unpaired()
    assert (first.to_lists().to_pylist(), second.to_lists().to_pylist()) == (rows, rows[::-1])
