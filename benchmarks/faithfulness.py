"""Whether the words that `--explain` names matter more than others."""

import numpy as np
from harness import arguments, publish, split_of
from scipy.stats import bootstrap

import raysenti
from raysenti.corpus.store import Corpus
from raysenti.reporting.markdown import table, with_interval
from raysenti.text.spans import without, word_spans

REVIEWS, REVIEWS_FOR_AN_ENCODER, REMOVED = 200, 40, 5


def lost(run, texts, answers, spans):
    """The predicted class's probability, less what is left of it without those spans."""
    changed = []
    for text, each in zip(texts, spans, strict=True):
        for span in sorted(each, reverse=True):
            text = without(text, *span)
        changed.append(text)
    after = run.predict(changed)
    return np.array([a["confidence"] - b[f"p_{a['prediction']}"] for a, b in zip(answers, after, strict=True)])


def strongest(words):
    top = sorted((word for word in words if word["weight"] > 0), key=lambda word: -word["weight"])[:REMOVED]
    return [(word["start"], word["end"]) for word in top]


def measured(run, texts):
    answers, random = run.predict(texts, explain=True), np.random.default_rng(0)
    drawn = [random.permutation(word_spans(text))[:REMOVED].tolist() for text in texts]
    top = lost(run, texts, answers, [strongest(answer["explanation"]) for answer in answers])
    chance, attended = lost(run, texts, answers, drawn), ""
    if run.model.attends:
        attended = f"{100 * lost(run, texts, answers, [strongest(each['attention']) for each in answers]).mean():.1f}"
    lead = with_interval((top - chance).mean(), bootstrap([top - chance], np.mean, rng=0).confidence_interval)
    encoder = f" ({run.model.encoder.rpartition('/')[2]})" if hasattr(run.model, "encoder") else ""
    losses = [f"{100 * each.mean():.1f}" for each in (top, chance)]
    return [f"`{run.name}`{encoder}", len(texts), *losses, lead, attended]


def main():
    parser = arguments(__doc__, "corpus")
    parser.add_argument("runs", nargs="+")
    options = parser.parse_args()
    split = "test" if options.final else "dev"
    texts = split_of(Corpus.open(options.corpus), split)["text"]
    texts = texts.take(np.random.default_rng(0).permutation(len(texts))[:REVIEWS]).to_pylist()
    lines = [
        measured(run, texts[:REVIEWS_FOR_AN_ENCODER] if hasattr(run.model, "encoder") else texts)
        for run in map(raysenti.load, options.runs)
    ]
    publish(
        "explanations",
        options.final,
        "# Whether explanations are faithful",
        "    python benchmarks/faithfulness.py IMDB RUN... --final",
        f"From random reviews of {split}, {REMOVED} words are removed together: those that `--explain` weighs most "
        "for the prediction, or random ones, or those with the most attention. The figures are the mean loss of the "
        "predicted class's probability, in points, and the lead has its paired 95% interval. An explanation is itself "
        "found by removing words, though one at a time, so this test suits it.",
        table(["Model", "Reviews", "Top words", "Random", "Lead", "Most attended"], lines),
    )


if __name__ == "__main__":
    main()
