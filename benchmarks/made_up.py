"""Reviews and encoders for a machine with no data, no model hub and no spaCy."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from transformers import BertConfig, BertModel, BertTokenizer

from raysenti.graph.names import Names
from raysenti.graph.tokens import TextAndTriples
from raysenti.mapping import map_here
from raysenti.models.bert import OverEncoder
from raysenti.models.with_graph import VECTORS, KgeBert, KgFusion
from raysenti.text.ragged import Ragged
from raysenti.training.examples import Examples

WORDS = [f"w{number}" for number in range(30_000)]
SHAPES = {"tiny": (2, 128), "BERT-base": (12, 768), "BERT-large": (24, 1024)}
"""Layers and width."""
NODES = 100


def reviews(count, median_length):
    """Their lengths spread as those of film reviews do. Every eighth word tells the label."""
    random = np.random.default_rng(0)
    labels, texts = random.integers(2, size=count), []
    for label, length in zip(labels, random.lognormal(np.log(median_length), 0.65, count), strict=True):
        words = (len(WORDS) ** random.random(int(length) + 8)).astype(int)
        words[::8] = 10 + label
        texts.append(" ".join(WORDS[word] if word != 11 - label else "." for word in words))
    return pa.table({"text": texts, "label": labels})


def encoder(shape, scratch):
    """The folder of a BERT with random weights."""
    folder, (layers, width) = scratch / shape, SHAPES[shape]
    if not folder.exists():
        vocabulary = {word: n for n, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *WORDS])}
        BertTokenizer(vocab=vocabulary).save_pretrained(folder)
        sizes = {"num_hidden_layers": layers, "num_attention_heads": width // 64, "intermediate_size": 4 * width}
        BertModel(BertConfig(vocab_size=len(vocabulary), hidden_size=width, **sizes)).save_pretrained(folder)
    return str(folder)


def examples(model, rows, held_out=64):
    splits = dict(zip(["dev", "test", "train"], np.split(np.arange(len(rows)), [held_out, 2 * held_out]), strict=True))
    family = OverEncoder if isinstance(model, KgFusion) else type(model)
    tokenizer = family.fit_tokenizer(model, [rows], map_here)
    plain = Examples(
        tokenizer.encode(rows["text"]), rows["label"].to_numpy(), splits, tokenizer, 2, family.pretrained(model)
    )
    return _with_random_graph(plain, model) if isinstance(model, KgFusion) else plain


def _with_random_graph(plain, model):
    random, names = np.random.default_rng(0), pa.array(WORDS[:NODES])
    tokenizer = TextAndTriples(plain.tokenizer, None, Names(names, names), model.most_triples)
    lengths = plain.tokens.lengths if isinstance(model, KgeBert) else 3 * random.integers(20, size=len(plain.tokens))
    nodes = Ragged.from_lengths(random.integers(tokenizer.nodes, size=lengths.sum(), dtype=np.int32), lengths)
    vectors = {VECTORS: random.normal(0, 0.1, (tokenizer.nodes, model.dimensions)).astype(np.float32)}
    return replace(
        plain, tokens=plain.tokens.paired_with(nodes), tokenizer=tokenizer, pretrained=plain.pretrained | vectors
    )
