import random
import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import corpus_rows, sentences, small, write

import raysenti
from raysenti import UserError
from raysenti.graph.links import split_links
from raysenti.graph.names import UNKNOWN, Names
from raysenti.graph.store import Graph
from raysenti.models.transe import TransE
from raysenti.models.transe_network import TransENetwork
from raysenti.models.with_graph import KgeBert
from raysenti.training.examples import Links
from raysenti.training.fit import fit
from raysenti.training.job import Job


def test_a_graph_holds_the_training_reviews_triples_with_vectors_and_pictures(graph, parsable_corpus):
    train = {row["id"]: row["text"] for row in corpus_rows(parsable_corpus) if row["split"] == "train"}
    triples = pq.read_table(graph / "triples.parquet").to_pylist()
    assert {triple["review"] for triple in triples} == train.keys()
    assert all(triple["sentence"] in train[triple["review"]] for triple in triples)

    vectors, names = Graph.open(graph).vectors, Names.load(graph)
    assert (len(vectors["entities"]), len(vectors["relations"])) == (len(names.entities), len(names.relations))
    assert np.linalg.norm(vectors["entities"], axis=1) == pytest.approx(1, abs=1e-5)
    assert all((graph / name).read_bytes().startswith(b"\x89PNG") for name in ("graph.png", "embedding.png"))


def test_transe_finds_the_structure_that_a_shuffled_graph_lacks():
    draw = random.Random(0)
    within_cliques = {(a := draw.randrange(400), 0, a // 10 * 10 + draw.randrange(10)) for _ in range(3000)}
    distinct, hits = np.array(sorted(within_cliques)), []
    for shuffled in (False, True):
        links, model = Links(*split_links(distinct, 0, shuffled), 400, 1), TransE().sized_for(len(distinct))
        *_, fitted = fit(Job(model), links)
        hits.append(TransENetwork(model, 400, 1).load(fitted.weights).ranks(links.test, distinct)["hits_at_10"])
    assert hits[0] > 0.9 and hits[1] < 0.3


def test_rare_and_unseen_names_have_no_id():
    def table(*rows):
        columns = (pa.array(column, pa.large_string()) for column in zip(*rows, strict=True))
        return pa.table(list(columns), names=["subject", "relation", "object"])

    names = Names.commonest([table(("plot", "be", "dull"), ("plot", "be", "odd"), ("cast", "bore", "dull"))], 10, 2)
    assert names.ids(table(("plot", "be", "dull"), ("odd", "sing", "new"))).tolist() == [[1, 0, 0], [UNKNOWN] * 3]


def test_kge_bert_reads_each_subword_with_its_node(graph):
    tokenizer = KgeBert(**small("kge-bert"), graph=str(graph)).fit_tokenizer([], None)
    ids, nodes = tokenizer.encode(pa.array(["The zeitgeist was superb.", "Wow."])).unpaired()
    names = [None, *tokenizer.names.entities.to_pylist(), *tokenizer.names.relations.to_pylist()]
    written = tokenizer.subwords.encode(pa.array(["zeitgeist be superb.", ""]))
    assert ids.to_lists() == written.to_lists()
    assert [names[node] for node in nodes.values] == [None] * (len(ids.values) - 6) + ["be", "superb"] + [None] * 4


def test_a_second_model_parses_nothing(parsable_corpus, tmp_path, capsys):
    for model in ("kge-bert", "kg-fusion"):
        capsys.readouterr()
        raysenti.train(parsable_corpus, tmp_path / model, model, settings=small(model) | {"epochs": 1})
    assert "Parsing" not in capsys.readouterr().err


def test_a_run_predicts_offline_without_its_graph_or_spacys_model(parsable_corpus, graph, tmp_path, monkeypatch):
    copy = shutil.copytree(graph, tmp_path / "graph")
    raysenti.train(parsable_corpus, tmp_path / "run", "kge-bert", settings=small("kge-bert") | {"graph": str(copy)})
    shutil.rmtree(copy)
    for name in ("RAYSENTI_SPACY_MODEL", "RAYSENTI_CACHE", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / "nothing"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-m", "raysenti", "predict", tmp_path / "run", "--text", "The cast was superb."]
    done = subprocess.run(command, capture_output=True, text=True)
    assert ("positive" in done.stdout, done.stderr, (tmp_path / "nothing").exists()) == (True, "", False)


def test_a_graph_of_another_split_or_recipe_is_refused(parsable_corpus, graph, tmp_path):
    settings = small("kge-bert") | {"graph": str(graph)}
    with pytest.raises(UserError, match="other training rows"):
        raysenti.train(
            write(tmp_path / "in.csv", sentences()), tmp_path / "run", "kg-fusion", settings=settings, seed=1
        )
    with pytest.raises(UserError, match="built with cleaning=default"):
        raysenti.train(parsable_corpus, tmp_path / "run", "kge-bert", recipe="paper", settings=settings)
    with pytest.raises(UserError, match="is not a graph"):
        raysenti.train(parsable_corpus, tmp_path / "run", "kge-bert", settings=settings | {"graph": str(tmp_path)})


def test_reviews_without_triples_are_explained(tmp_path):
    rows = [{"text": f"{number} !", "label": "pos" if number % 2 else "neg"} for number in range(60)]
    with pytest.raises(UserError, match="no triple"):
        raysenti.build_graph(write(tmp_path / "in.csv", rows), tmp_path / "graph")
    assert not (tmp_path / "graph").exists()


def test_the_same_request_is_done_and_another_is_refused(parsable_corpus, graph):
    assert 0 < raysenti.build_graph(parsable_corpus, graph)["mrr"] <= 1
    with pytest.raises(UserError, match="min_count"):
        raysenti.build_graph(parsable_corpus, graph, settings={"min_count": 1})


def test_the_loop_and_the_models_import_without_ray_spacy_or_pykeen():
    script = """import sys, pkgutil
sys.modules.update(ray=None, spacy=None, pykeen=None)
import raysenti.training.fit, raysenti.models as models
for module in pkgutil.iter_modules(models.__path__): __import__(f"raysenti.models.{module.name}")"""
    subprocess.run([sys.executable, "-c", script], check=True)
