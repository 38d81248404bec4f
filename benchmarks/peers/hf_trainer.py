"""The Hugging Face Trainer, as its guide to text classification sets it up. Prints its speed and its labels."""

import json
import sys
import tempfile
import time

import pyarrow.parquet as pq
import torch
import transformers
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainerCallback, TrainingArguments


class Stopwatch(TrainerCallback):
    def __init__(self):
        self.times = []

    def on_step_end(self, args, state, control, **_):
        if state.global_step in (state.max_steps // 5, state.max_steps):  # the first fifth warms up
            if torch.cuda.is_available():
                torch.cuda.synchronize()
            self.times.append((state.global_step, time.perf_counter()))


if __name__ == "__main__":
    train, scored = (pq.read_table(file).to_pydict() for file in sys.argv[1:3])
    given, labels = json.loads(sys.argv[3]), sorted(set(train["label"]))
    tokenizer = AutoTokenizer.from_pretrained(given["encoder"])

    def examples(rows):
        encoded = tokenizer(rows["text"], truncation=True, max_length=given["max_length"])["input_ids"]
        return [
            {"input_ids": ids, "label": labels.index(name)} for ids, name in zip(encoded, rows["label"], strict=True)
        ]

    transformers.set_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(
        given["encoder"], num_labels=len(labels), dtype="float32"
    )
    stopwatch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            learning_rate=given["lr"],
            per_device_train_batch_size=given["batch_size"],
            num_train_epochs=given["epochs"],
            warmup_steps=0.06,
            weight_decay=0.01,
            bf16=torch.cuda.is_available() or torch.cpu._is_avx512_bf16_supported(),
            use_cpu=not torch.cuda.is_available(),
            seed=0,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = Trainer(
            model, arguments, train_dataset=examples(train), processing_class=tokenizer, callbacks=[stopwatch]
        )
        trainer.train()
        answers = trainer.predict(examples(scored)).predictions.argmax(axis=1)
    (first, started), (last, ended) = stopwatch.times
    rate, version = (last - first) * given["batch_size"] / (ended - started), transformers.__version__
    print(json.dumps({"rate": rate, "labels": [labels[i] for i in answers], "version": f"Trainer {version}"}))
