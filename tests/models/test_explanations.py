import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import write

import raysenti
from raysenti.runs.attention import attention
from raysenti.runs.explanation import explanations, pieces
from raysenti.text.markup import plain_text
from raysenti.text.spans import word_spans
from raysenti.text.vocabulary import Vocabulary
from raysenti.text.words import Cleaning

PARTS = ["didn't", "well-made", "8/10", "caf&eacute;", "<br />", "<i>so</i>", "😀", "...", "(a)", "&amp;", "x_y", "é"]


@given(st.integers(1, 3000), st.randoms(use_true_random=False))
def test_the_words_that_count_are_found_with_few_scores(length, random):
    words, scored = ["w"] * length, []
    words[random.randrange(length)] = "good"

    def logits(rows, texts):
        scored.extend(texts)
        return np.array([[0, 1 + 3.0 * ("good" in text)] for text in texts])

    text = " ".join(words)
    ((found,),) = explanations([text], logits([0], [text]), logits, breadth=20)
    assert (found["word"], found["start"], found["weight"]) == ("good", text.index("good"), 3)
    assert len(scored) <= 1 + 20 * 5
    assert "".join(piece for piece, _ in pieces(text, [found], 10_000)) == text


class AttendsToOneId:
    tokens_at_once = 100

    def attention(self, tokens):
        return (tokens.values == 5).astype(float)


@given(st.lists(st.sampled_from(PARTS), max_size=40), st.lists(st.sampled_from(PARTS), max_size=2), st.booleans())
def test_attention_falls_on_the_word_of_its_token(before, after, has_summary):
    text, words = " ".join([*before, "Good", *after]), pa.array([*"01234", "good"], pa.large_string())
    read = pa.chunked_array([plain_text(pa.array(["A headline.\n" * has_summary + text]))])
    ((found,),) = attention(AttendsToOneId(), Vocabulary(words, Cleaning(), 4, 8), read, [text], plain_text)
    assert (found["start"], found["weight"]) == (text.index("Good"), 1)


def test_tags_are_no_words():
    text = 'It&#39;s <a href="x y">well-made</a>,<br />&quot;8/10&quot; 👍 <3 अच्छी'
    assert [text[start:end] for start, end in word_spans(text)] == ["It&#39;s", "well-made", "8/10", "👍", "3", "अच्छी"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_explanations_are_written_with_each_row(run, tmp_path, suffix):
    rows, out = (
        [{"text": "  We saw it,\r\nawful", "explanation": "mine"}, {"text": "", "explanation": ""}],
        f"o.{suffix}",
    )
    raysenti.predict(run, write(tmp_path / "in.parquet", rows), tmp_path / out, explain=True)
    if suffix == "csv":
        first = pa.csv.read_csv(tmp_path / out, parse_options=pa.csv.ParseOptions(newlines_in_values=True)).to_pylist()[
            0
        ]
        first["explanation"] = json.loads(first["explanation"])
    elif suffix == "jsonl":
        first = json.loads((tmp_path / out).read_text().splitlines()[0])
    else:
        first = pq.read_table(tmp_path / out).to_pylist()[0]
    top = first["explanation"][0]
    assert (first["input_explanation"], rows[0]["text"][top["start"] : top["end"]]) == ("mine", "awful")
