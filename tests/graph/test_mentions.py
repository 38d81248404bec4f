import pyarrow as pa
import pytest

from raysenti import UserError
from raysenti.graph.extractor import Extractor
from raysenti.graph.mentions import mentions_in
from raysenti.graph.ontology import Ontology
from raysenti.graph.pipeline import find_pipeline


def said(text, ontology=None):
    triples = Extractor(find_pipeline(None), "opinions", "default").triples(pa.array([text]))
    mentions = mentions_in([text], triples, Ontology.read(ontology)).to_pylist()
    return " ".join(sorted("-+"[each["is_praise"]] + each["aspect"] for each in mentions))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("great acting, dull plot", "+acting -plot"),
        ("Terrible acting, wonderful music, boring plot", "+music -acting -plot"),
        ("The plot was not good but the acting was superb.", "+acting -plot"),
        ("The soundtrack isn’t bad at all.", "+music"),
        ("Neither the acting nor the plot was good.", "-acting -plot"),
        ("It is a far from perfect script.", "-writing"),
        ("Superb acting. The pacing drags.", "+acting -pacing"),
        ("There is no good music, and I did not like the silly plot.", "-music -plot"),
        ("I loved the songs but hated the ending.", "+music -ending"),
        ("I didn't like the ending.", "-ending"),
        ("The film is beautifully shot and badly acted.", "+visuals -acting"),
        ("The film is not very well written.", "-writing"),
        ("The director did a fine job.", "+direction"),
        ("The pace is slow and the music is slow.", "-pacing"),
        ("The cast is great. The actors are superb. One performance is awful.", "+acting -acting"),
        ("The battery is terrible.", "-battery"),
        ("It could have been a great story.", ""),
        ("If the acting were good, I would stay.", ""),
        ("There is no plot and the acting is terrible.", "-acting"),
        ("I can't believe how bad the acting was.", ""),
        ("The plot, not the acting, is bad.", ""),
        ("The plot fails to be interesting.", ""),
        ("The acting was neither good nor bad.", ""),
        ("The plot was neither clever nor exciting.", "-plot"),
        ("Is the plot good?", ""),
        ("I have never seen such bad acting.", ""),
        ("The main character is a young doctor. It is good.", ""),
        ("", ""),
    ],
)
def test_what_a_review_praises_and_faults(text, expected):
    assert said(text) == expected


def test_an_ontology_of_ones_own_as_notepad_saves_it(tmp_path):
    own = 'fault = ["Wobbly"]\r\n[aspects.power]\r\nwords = ["Batteries", "battery life"]\r\nfault = ["short"]\r\n'
    (tmp_path / "own.toml").write_bytes(own.encode("utf-8-sig"))
    assert said("The battery life is short. The stand is wobbly.", tmp_path / "own.toml") == "-power -stand"
    assert said("The battery is great, and the cable is short.", tmp_path / "own.toml") == "+power"


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"power: [battery]", "not TOML"),
        (b'[aspects.power]\nword = ["battery"]', "aspects.power.word"),
        (b'[aspects.a]\nwords = ["fan"]\n[aspects.b]\nwords = ["fans"]', "both a and b"),
        ('[aspects.a]\nwords = ["fan"]'.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_ontology_is_explained(tmp_path, contents, message):
    (tmp_path / "own.toml").write_bytes(contents)
    with pytest.raises(UserError, match=message):
        Ontology.read(tmp_path / "own.toml")
