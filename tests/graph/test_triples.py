import subprocess
import sys

import pyarrow as pa
import pytest

from raysenti import UserError
from raysenti.graph.extractor import PARTS, Extractor
from raysenti.graph.pipeline import find_pipeline


def triples(text, kept="opinions", cleaning="default"):
    found = Extractor(find_pipeline(None), kept, cleaning).triples(pa.array([text]))
    return {"|".join(row.values()) for row in found.select(PARTS).to_pylist()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the plot was not good but the acting was superb", {"plot|not be|good", "acting|be|superb"}),
        ("Great acting, dull plot.", {"acting|be|great", "plot|be|dull"}),
        ("The story isn’t bad but slow.", {"story|not be|bad", "story|be|slow"}),
        ("The story is not new or funny.", {"story|not be|new", "story|not be|funny"}),
        ("The film is not only funny but moving.", {"film|be|funny", "film|be|moving"}),
        ("Neither the cast nor the music was good.", {"cast|not be|good", "music|not be|good"}),
        ("I don't think the music is good.", {"music|not be|good"}),
        ("I did not like the silly ending.", {"i|not like|ending", "ending|be|silly"}),
        ("It's not a good film.", {"film|not be|good", "it|not be|film"}),
        ("I found the jokes cheap.", {"joke|be|cheap"}),
        ("A script that is hardly original.", {"script|not be|original"}),
        ("The camera work is wasted.", {"camera work|be|wasted"}),
        ("She loves movies and hates books.", {"she|love|movie", "she|hate|book"}),
        ("", set()),
        (None, set()),
        ("!!! 🙂", set()),
    ],
)
def test_opinions_are_kept_with_their_negation(text, expected):
    assert triples(pa.scalar(text, pa.string())) == expected


def test_the_papers_extractor_keeps_only_nouns_as_objects():
    assert triples("The plot was superb. I did not like the silly ending.", "svo") == {"i|like|ending"}


def test_the_papers_cleaning_loses_the_negation_before_or_after_parsing():
    text = "The director doesn't respect the audience."
    assert triples(text) == {"director|not respect|audience"}
    assert triples(text, cleaning="after-parsing") == {"director|respect|audience"}
    assert triples(text, cleaning="paper") == triples("director does respect audience")


def test_each_triple_names_its_text_and_sentence():
    texts = pa.array(["Wow.", "We came late.\n The  plot was dull."])
    found = Extractor(find_pipeline(None), "opinions", "default").triples(texts)
    assert found.select(["row", "sentence"]).to_pylist() == [{"row": 1, "sentence": "The plot was dull."}]


def test_long_lists_and_huge_texts_give_a_bounded_number_of_triples():
    text = "The " + "plot and the " * 600 + "cast are " + "good and " * 100_000 + "bad."
    assert len(Extractor(find_pipeline(None), "opinions", "default").triples(pa.array([text]))) < 20_000


def test_a_folder_that_is_no_spacy_model_is_explained(tmp_path):
    with pytest.raises(UserError, match="spacy download en_core_web_sm"):
        find_pipeline(str(tmp_path))


def test_a_failed_download_gives_the_command(monkeypatch):
    monkeypatch.delenv("RAYSENTI_SPACY_MODEL", raising=False)
    for name in ("HTTPS_PROXY", "https_proxy"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")  # nothing listens there
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    script = """import sys; sys.modules["en_core_web_sm"] = None
import spacy; spacy.util.is_package = lambda name: False
from raysenti.graph.pipeline import find_pipeline; find_pipeline(None)"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "Downloading" in said
    assert "-m spacy download en_core_web_sm`, or name a model's folder" in said
