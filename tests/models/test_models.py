import math
import random
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from samples import ENCODER_MODELS, FILLER, MODELS, corpus_rows, small, write
from scipy.special import logit

import raysenti
from raysenti.models import model_class
from raysenti.models.evidence import Evidence
from raysenti.models.hierarchical import split_sentences
from raysenti.models.layers import AttentionPool, Encoder, LastState, MaxPool
from raysenti.models.row_adam import RowAdam
from raysenti.text.ragged import Ragged
from raysenti.text.vocabulary import END, SENTENCE_END, START


@pytest.fixture(scope="module", params=MODELS + ENCODER_MODELS)
def moved(request, parsable_corpus, tmp_path_factory):
    """A run that was trained in one place and now lies in another."""
    folder = tmp_path_factory.mktemp(request.param)
    raysenti.train(parsable_corpus, folder / "trained", request.param, settings=small(request.param))
    return shutil.move(folder / "trained", folder / "moved")


@pytest.mark.parametrize("model", MODELS)
def test_each_model_overfits_random_labels(model, tmp_path):
    draw = random.Random(0)
    rows = [{"text": " ".join(draw.choices(FILLER, k=9)), "label": draw.choice(["pos", "neg"])} for _ in range(36)]
    settings = {"epochs": 40, "patience": None, "min_count": 1}
    settings |= (
        {} if model == "ngram" else {"dropout": 0, "word_dropout": 0, "lr": 0.01, "batch_size": 40, "epochs": 100}
    )
    settings |= {"evidence": 0} if model == "bilstm" else {}  # which is made so that it cannot recall a review
    raysenti.prepare(write(tmp_path / "noise.csv", rows), tmp_path / "corpus")
    raysenti.train(tmp_path / "corpus", tmp_path / "run", model, settings=settings)

    train = [row for row in corpus_rows(tmp_path / "corpus") if row["split"] == "train"]
    answers = raysenti.load(tmp_path / "run").predict([row["text"] for row in train])
    assert np.mean([answer["prediction"] == row["label"] for answer, row in zip(answers, train, strict=True)]) > 0.9


def test_a_moved_run_predicts_what_it_did_when_it_was_trained(moved, parsable_corpus):
    test = [row for row in corpus_rows(parsable_corpus) if row["split"] == "test"]
    then = pq.read_table(moved / "test_predictions.parquet").to_pylist()
    now = raysenti.load(moved).predict([row["text"] for row in test])
    assert [row["id"] for row in then] == [row["id"] for row in test]
    assert [row["p_neutral"] for row in now] == pytest.approx([row["p_neutral"] for row in then], abs=1e-5)
    assert np.mean([answer["prediction"] == row["label"] for answer, row in zip(now, test, strict=True)]) > 0.9


def test_an_explanation_weighs_words_of_the_text_as_it_was_given(moved):
    text, run = "😀 The caf&eacute; was open.<br />The plot was <b>superb</b>.", raysenti.load(moved)
    answer, empty, _ = run.predict([text, None, "The cast was awful. " * 300], explain=True)
    assert (empty["explanation"], "attention" in answer) == ([], run.name in ("attention", "han"))
    for word in answer["explanation"] + answer.get("attention", []):
        assert text[word["start"] : word["end"]] == word["word"] not in ("b", "br")

    (weight,) = (word["weight"] for word in answer["explanation"] if word["word"] == "superb")
    both = [each[f"p_{answer['prediction']}"] for each in run.predict([text, text.replace("superb", "")])]
    assert weight == pytest.approx(logit(both[0]) - logit(both[1]), abs=0.01)


def test_a_prediction_does_not_depend_on_its_batch_or_padding(moved):
    texts = ["Superb.", "", "The plot was uneven. " * 5000, "?!", "An awful cast! A moving scene? Average music."]
    run = raysenti.load(moved)
    for together, text in zip(run.predict(texts), texts, strict=True):
        assert together == pytest.approx(run.predict(text)[0], abs=1e-5)


def test_attention_agrees_with_the_papers_equations():
    pool = AttentionPool(width=2, units=2).requires_grad_(False)
    pool.project.weight[:] = torch.tensor([[1.0, 2.0], [0.0, -1.0]])
    pool.project.bias[:] = torch.tensor([0.5, 0.0])
    pool.context.weight[:] = torch.tensor([[2.0, 1.0]])
    states = torch.tensor([[[1.0, 0.0]], [[0.0, 1.0]], [[9.0, 9.0]]])  # the third step is padding

    first = math.exp(2 * math.tanh(1.5) + math.tanh(0))
    second = math.exp(2 * math.tanh(2.5) + math.tanh(-1))
    expected = [first / (first + second), second / (first + second)]
    assert pool.weights(states, torch.tensor([2]))[:, 0].tolist() == pytest.approx([*expected, 0])
    assert pool(states, torch.tensor([2]))[0].tolist() == pytest.approx(expected)


def test_padded_batches_give_the_states_of_torchs_packed_bidirectional_lstm():
    torch.manual_seed(0)
    encoder, packed = Encoder(torch.nn.LSTM, 3, 4, both_ways=True), torch.nn.LSTM(3, 4, bidirectional=True)
    backwards = {f"{name}_reverse": weight for name, weight in encoder.backwards.state_dict().items()}
    packed.load_state_dict(encoder.forwards.state_dict() | backwards)
    steps, lengths = torch.randn(5, 3, 3), torch.tensor([5, 3, 1])

    output, (last, _) = packed(torch.nn.utils.rnn.pack_padded_sequence(steps, lengths))
    expected, _ = torch.nn.utils.rnn.pad_packed_sequence(output, padding_value=-9)
    states = encoder(steps, lengths)
    torch.testing.assert_close(LastState(4)(states, lengths), torch.cat([*last], dim=1))
    torch.testing.assert_close(MaxPool()(states, lengths), expected.amax(dim=0))


@pytest.mark.parametrize(
    ("name", "batch_size", "weights"),
    [("rnn", 1400, 50 * 102), ("lstm", 800, 4 * 50 * 102), ("attention", 512, 4 * 50 * 102 + 50 * 52)],
)
def test_the_paper_recipe_is_the_papers(name, batch_size, weights):
    model = model_class(name).from_recipe("paper", {}).sized_for(rows=100)
    assert (model.batch_size, model.lr, model.dropout, model.epochs) == (batch_size, 0.001, 0.2, 5)
    embeddings_and_softmax = 10 * 50 + 51 * 3
    assert (
        sum(weight.numel() for weight in model.network(range(10), 3).parameters()) == weights + embeddings_and_softmax
    )


def test_sentences_end_after_a_run_of_marks_or_at_the_longest_length():
    stop = SENTENCE_END
    tokens = Ragged.from_lengths(np.array([START, 9, stop, stop, 9, stop, END, START, 9, 9, 9, 9, END]), [7, 6])
    assert split_sentences(tokens, longest=4).lengths.tolist() == [4, 3, 4, 2]


def test_a_training_review_has_the_evidence_that_it_would_have_if_it_were_unseen():
    tokens = Ragged.from_lengths(np.array([5, 6, 5, 6, 7, 5, 6, 8, 6, 7, 9], np.int32), [5, 3, 3])
    with_it, without = Evidence(longest=3, bits=16, classes=2, width=4), Evidence(3, 16, 2, 4)
    with_it.count(tokens, np.array([1, 0, 1]))
    without.count(tokens, np.array([-1, 0, 1]))
    without.load_state_dict(with_it.state_dict() | {"counts": without.counts})

    ids = torch.tensor(with_it.buckets(tokens.take(np.array([0])).padded().T))
    torch.testing.assert_close(with_it(ids, torch.tensor([1])), without(ids, None))
    assert not torch.allclose(with_it(ids, None), without(ids, None))


@pytest.mark.parametrize("sparse", [True, False])
def test_row_adam_takes_the_steps_of_sparse_adam(sparse):
    torch.manual_seed(0)
    start = torch.randn(20, 4)
    tables = [torch.nn.Embedding.from_pretrained(start.clone(), freeze=False, sparse=each) for each in (sparse, True)]
    optimizers = [RowAdam(tables[0].parameters(), 0.1), torch.optim.SparseAdam(tables[1].parameters(), 0.1)]
    for ids in torch.randint(20, (10, 6)):
        for table, optimizer in zip(tables, optimizers, strict=True):
            table(ids).square().sum().backward()
            optimizer.step()
            optimizer.zero_grad()
    torch.testing.assert_close(tables[0].weight, tables[1].weight)


def test_ngram_has_the_gradient_of_embedding_bag():
    network = model_class("ngram")().network(range(6), 2)
    tokens = Ragged.from_lengths(np.array([0, 3, 5, 3, 1], np.int32), [3, 0, 2])
    torch.nn.init.normal_(network.weight)
    network(tokens).square().sum().backward()

    weight = network.weight.detach().requires_grad_()
    sums = torch.nn.functional.embedding_bag(torch.tensor([0, 3, 5, 3, 1]), weight, torch.tensor([0, 3, 3]), mode="sum")
    (sums / torch.tensor([[53], [50], [52]]).sqrt()).square().sum().backward()
    torch.testing.assert_close(network.weight.grad, weight.grad)
