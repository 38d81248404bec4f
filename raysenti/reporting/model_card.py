"""The model card of an export."""

from raysenti.models.bert import Bert
from raysenti.progress import tallied
from raysenti.reporting.markdown import table, with_interval
from raysenti.storage import Json

USE = """```python
from transformers import pipeline

classify = pipeline("text-classification", "{folder}", truncation=True)
print(classify("A slow start, but what an ending!"))
```

```python
import numpy as np
import onnxruntime
from tokenizers import Tokenizer

ids = np.array([Tokenizer.from_file("{folder}/tokenizer.json").encode("What an ending!").ids])
session = onnxruntime.InferenceSession("{folder}/model.onnx")
(logits,) = session.run(None, {{"input_ids": ids, "attention_mask": np.ones_like(ids)}})
print({labels}[logits.argmax()])
```"""


def model_card(model: Bert, encoder: str, metrics: Json, gaps: dict[str, float]) -> str:
    data, test = metrics["data"], metrics["test"]
    labels = tallied(data["labels"])
    length = f"It reads {model.max_length} tokens. Of a longer review, the plain libraries keep the beginning"
    tail = f", while raysenti gave {model.tail_share:.0%} of them to the end, also for the figures above"
    limits = [
        "It has learnt these reviews' language and subject, and any bias in their labels. Score it on your own first.",
        f"{length}{tail if model.tail_share else ''}.",
        "It expects plain text, without markup." + " Put a review's summary on a line ahead of it." * model.summary,
        f"The licence of `{encoder}` applies, and so do the terms of the reviews.",
        "`seen.npy` holds a hash of each training and dev text, for `raysenti evaluate`. It lets anyone test whether a "
        "given review was among them.",
    ]
    paragraphs = [
        "---\npipeline_tag: text-classification\ntags: [sentiment-analysis]\n---",
        "# A sentiment model for reviews",
        f"`{encoder}`, fine-tuned with raysenti to tell {', '.join(test['labels'])} apart. "
        "The softmax of its logits is calibrated.",
        "## Use",
        USE.format(folder="FOLDER", labels=test["labels"]),
        "On sample texts, the probabilities differ from the original run's by at most "
        + " and ".join(f"{gap:.0e} with {name}" for name, gap in gaps.items())
        + ".",
        "## Data",
        f"{data['rows']:,} reviews: {labels}. They are split {data['split_method']}, into "
        "{train:,} for train, {dev:,} for dev and {test:,} for test.".format(**data["splits"]),
        "## Metrics",
        f"On test, with 95% intervals from resampling {test['resampled']}:",
        table(
            ["Accuracy", "Macro-F1", "Majority class", "Calibration error"],
            [
                [
                    with_interval(test["accuracy"], test["interval"]),
                    with_interval(test["macro_f1"], test["macro_f1_interval"]),
                    f"{100 * test['majority_baseline']:.1f}",
                    f"{test['calibration_error']:.3f}",
                ]
            ],
        ),
        table(
            ["Class", "Precision", "Recall", "F1"],
            (
                [label, *(f"{100 * row[key]:.1f}" for key in ("precision", "recall", "f1"))]
                for label, row in test["per_class"].items()
            ),
        ),
        "## Limits",
        "\n".join(f"- {limit}" for limit in limits),
    ]
    return "\n\n".join(paragraphs) + "\n"
