import json
import shutil

import numpy as np
import pyarrow as pa
import pytest
import torch
import transformers
from commands import assert_same_weights
from samples import TINY_BERT, small

import raysenti
from raysenti import UserError, system
from raysenti.inference import logits_of
from raysenti.models import bert_network, hub, model_class
from raysenti.models.bert import Bert
from raysenti.runs.smoothing import smooth
from raysenti.training import loop

TEXTS = ["A superb film, and a moving one.", "", "Dull. " * 9]
SHAPE = {"vocab_size": 30522, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "pad_token_id": 0}


def saved_encoder(folder, kind="bert"):
    """With random weights."""
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **SHAPE)).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(TINY_BERT).save_pretrained(folder)
    return str(folder)


def train(corpus, out, model="bert", **settings):
    return raysenti.train(corpus, out, model, settings=small(model) | {"epochs": 1} | settings)


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert", "modernbert", "albert"])
def test_the_network_gives_the_logits_of_the_plain_library(kind, tmp_path):
    model = Bert(encoder=saved_encoder(tmp_path, kind), max_length=64)
    subwords = model.fit_tokenizer([], None)
    network, tokens = model.network(subwords, 3), subwords.encode(pa.array(TEXTS))
    network.start_from(tokens, None, model.pretrained())

    plain = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path, num_labels=3)
    loaded = plain.base_model.state_dict()
    head = {
        name: weight for name, weight in network.encoder.state_dict().items() if name.partition(".")[2] not in loaded
    }
    plain.load_state_dict(head, strict=False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    expected = [plain(tokenizer(text, return_tensors="pt").input_ids).logits[0].detach() for text in TEXTS]
    np.testing.assert_allclose(logits_of(network, tokens, np.arange(3), 3), np.stack(expected), atol=1e-5)


def test_smoothing_moves_weights_but_no_logit():
    model = Bert(encoder=TINY_BERT)
    subwords = model.fit_tokenizer([], None)
    network, tokens = model.network(subwords, 3), subwords.encode(pa.array(TEXTS))
    network.start_from(tokens, None, model.pretrained())
    before, weight = logits_of(network, tokens, np.arange(3), 3), network.encoder.bert.pooler.dense.weight.clone()
    smooth(network.encoder, tokens)
    assert not torch.equal(weight, network.encoder.bert.pooler.dense.weight)
    np.testing.assert_allclose(logits_of(network, tokens, np.arange(3), 3), before, atol=1e-5)


def test_a_long_review_keeps_its_head_and_tail_and_special_tokens_are_only_text():
    subwords = Bert(encoder=TINY_BERT, max_length=10).fit_tokenizer([], None)
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY_BERT)
    long, marked = (
        subwords.encode(pa.array(["one two " + "and " * 50_000 + "three four", "[SEP]"])).to_lists().to_pylist()
    )
    assert tokenizer.decode(long) == "[CLS] one two and and and and three four [SEP]"
    assert marked.count(tokenizer.sep_token_id) == 1


def test_accumulation_and_checkpointing_change_no_weight(corpus, tmp_path):
    train(corpus, tmp_path / "plain", accumulation=1)
    train(corpus, tmp_path / "frugal", accumulation=3, checkpointing=True)
    assert_same_weights(tmp_path / "plain", tmp_path / "frugal", tolerance=2e-4)


@pytest.mark.parametrize(
    ("model", "settings", "moved"), [("bert", {"freeze": 1}, "layer.1."), ("bert-lstm", {}, "none")]
)
def test_frozen_layers_stay_as_pretrained(model, settings, moved, corpus, tmp_path):
    train(corpus, tmp_path / "run", model, **settings)
    after = raysenti.load(tmp_path / "run").weights
    for name, before in hub.weights_of(TINY_BERT).items():
        if name.endswith("weight") and "pooler" not in name:
            now = after[f"encoder.bert.{name}" if model == "bert" else f"encoder.{name}"]
            assert np.array_equal(now, before) == (moved not in name), name


@pytest.mark.parametrize(
    ("name", "batch_size", "epochs"),
    [("bert", 16, 10), ("bert-lstm", 12, 10), ("bert-bilstm", 12, 10), ("kge-bert", 16, 5)],
)
def test_the_paper_recipe_is_the_papers(name, batch_size, epochs):
    assert "bert-large" in model_class(name).from_recipe("paper", {}).encoder
    model = model_class(name).from_recipe("paper", {"encoder": TINY_BERT}).sized_for(100)
    assert (model.batch_size, model.epochs, model.max_length, model.dropout) == (batch_size, epochs, 300, 0.1)
    subwords = model.subwords(hub.files_of(TINY_BERT))
    cleaned, plain = subwords.encode(pa.array(["IMO, it isn’t a good film! 🙂", "opinion good film"])).to_lists()
    assert cleaned == plain


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoder": "no/such/encoder"}, "Cannot load the encoder 'no/such/encoder'"),
        ({"max_length": 513}, "at most 512 tokens"),
        ({"freeze": 3}, "has 2 layers"),
        ({"batch_size": 10**7, "accumulation": 1}, "GB of memory"),
    ],
)
def test_what_cannot_be_trained_is_refused_before_the_data_is_read(settings, message, tmp_path):
    (tmp_path / "in.csv").write_text("neither,reviews\nnor,labels")
    with pytest.raises(UserError, match=message):
        train(tmp_path / "in.csv", tmp_path / "run", **settings)


def test_a_machine_with_too_little_memory_is_told_so(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(system, "memory", lambda: 1 << 29)
    with pytest.raises(UserError, match=r"a worker has 0\.5 GB"):
        train(corpus, tmp_path / "run")


def test_running_out_of_memory_is_explained(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(loop.Stepper, "step", lambda *_: torch.empty(1 << 60, dtype=torch.uint8))
    with pytest.raises(UserError, match="ran out of memory"):
        train(corpus, tmp_path / "run")


def test_a_folder_that_is_no_whole_encoder_is_refused(corpus, tmp_path):
    whole = saved_encoder(tmp_path / "whole")
    for lacking in ("tokenizer*", "*.safetensors", "config.json"):
        folder = shutil.copytree(whole, tmp_path / lacking.strip("*."), ignore=shutil.ignore_patterns(lacking))
        with pytest.raises(UserError, match="Cannot load the encoder"):
            train(corpus, tmp_path / "run", encoder=str(folder))
    with pytest.raises(UserError, match="no text encoder"):
        train(corpus, tmp_path / "run", encoder=saved_encoder(tmp_path / "decoder", "gpt2"))


def test_an_encoders_own_code_is_never_run(corpus, tmp_path):
    saved_encoder(folder := tmp_path / "encoder")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    with pytest.raises(UserError, match="code of its own"):
        train(corpus, tmp_path / "run", encoder=str(folder))
    assert not (tmp_path / "ran").exists()


def test_an_encoder_cannot_ask_for_a_kernel_from_the_hub(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    saved_encoder(folder := tmp_path / "encoder")
    kernels = dict.fromkeys(["attn_implementation", "_attn_implementation_internal"], "someone/kernel")
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | kernels))
    train(corpus, tmp_path / "run", encoder=str(folder))
    assert "kernel" not in (tmp_path / "run/config.json").read_text()


@pytest.mark.parametrize("model", ["bert", "bert-lstm", "kge-bert", "kg-fusion"])
def test_each_learns_in_bfloat16(model, parsable_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(bert_network.BertNetwork, "precision", torch.bfloat16)
    report = train(parsable_corpus, tmp_path / "run", model, epochs=2, max_length=16)
    assert report["test"]["accuracy"] > 0.8


def test_a_budget_that_scoring_will_overrun_says_so(corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loop, "REPORT_EVERY_SECONDS", 0)
    monkeypatch.setattr(bert_network.BertNetwork, "scoring_cost", 1e6)
    raysenti.train(corpus, tmp_path / "run", "bert", settings=small("bert") | {"epochs": 1}, budget="5m")
    assert "which overruns the budget" in capsys.readouterr().err


def test_a_run_of_many_hours_says_so_at_its_start(corpus, tmp_path, monkeypatch, capsys):
    def stop_after_the_forecast(line):
        print(line)
        if "At this speed" in line:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "REPORT_EVERY_SECONDS", 0.2)
    monkeypatch.setattr("raysenti.workflows.workers.say", stop_after_the_forecast)
    with pytest.raises(KeyboardInterrupt):
        train(corpus, tmp_path / "run", epochs=10**7, patience=None)
    assert (
        " days more. For less, stop it and give --budget, use GPUs, or take a smaller encoder"
        in capsys.readouterr().out
    )
