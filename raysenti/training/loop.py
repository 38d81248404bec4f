"""Epochs, the schedule, the deadline, early stopping and resuming."""

import math
import time
from collections.abc import Iterator

import torch

from raysenti.errors import UserError
from raysenti.progress import LONG_SECONDS, duration
from raysenti.training.checkpoints import Checkpoints
from raysenti.training.history import History
from raysenti.training.job import LOOKS, Job, Look
from raysenti.training.pace import Pace
from raysenti.training.stepper import Stepper
from raysenti.training.task import Task

REPORT_EVERY_SECONDS = 15


class Loop:
    def __init__(self, task: Task, job: Job, batch_size: int) -> None:
        self.task, self.job, self.model = task, job, job.model
        steps = len(task.batches(batch_size, job.seed, 1)) * job.model.epochs
        self.stepper = Stepper(task, job.model)
        self.pace = Pace(task.team, steps, job.deadline, task.rows_to_score / batch_size * task.network.scoring_cost)
        self.history, self.has_forecast = History(batch_size), False
        self.checkpoints = Checkpoints(job, task.team, stepper=self.stepper, pace=self.pace, history=self.history)

    def run(self) -> Iterator[str | Look]:
        """Leave the task's network with the weights to keep. All workers yield at the same steps."""
        history = self.history
        if self.pace.step and not history.stopped_by:
            yield f"Resuming from the checkpoint at step {self.pace.step:,} of {self.pace.steps:,}"
        while not history.stopped_by:
            name = f"epoch {len(history.epochs) + 1}/{self.model.epochs}"
            yield from self._rest_of_epoch(name)
            figures = self._end_epoch()
            if not history.stopped_by:
                self.checkpoints.save_if_due(self.pace.elapsed, epoch_ended=True)
            elif self.job.is_trial:
                self.checkpoints.save()
            yield f"{name}: {_spelled(figures)}"
        self.task.network.load_state_dict(history.kept_weights)
        if self.job.is_trial:
            yield Look(LOOKS, self.pace.step, {key: history.kept[key] for key in ("loss", "dev_loss", "dev_accuracy")})

    def _rest_of_epoch(self, name: str) -> Iterator[str | Look]:
        history, pace = self.history, self.pace
        batches = self.task.batches(history.batch_size, self.job.seed, len(history.epochs) + 1)
        taken = pace.step - len(history.epochs) * len(batches)
        loss, reported_at, counted_until = torch.zeros((), device=self.task.team.device), pace.elapsed, time.monotonic()
        self.task.network.train()
        for number, batch in enumerate(batches[taken:], taken + 1):
            loss += self.stepper.step(batch, self._lr_factor())
            history.rows += len(batch)
            pace.step += 1
            if not (pace.should_confer or number == len(batches) or self._look_is_due()):
                continue
            history.loss += pace.confer(loss)
            history.seconds += time.monotonic() - counted_until
            loss, counted_until = torch.zeros_like(loss), time.monotonic()
            self._require_finite(history.loss)
            if pace.out_of_time:
                return
            if self._look_is_due():
                yield self._look()
            if number < len(batches):
                self.checkpoints.save_if_due(pace.elapsed, epoch_ended=False)
            if pace.elapsed - reported_at > REPORT_EVERY_SECONDS:
                reported_at = pace.elapsed
                clock = f", {pace.time_used:.0%} of the time gone" if self.job.deadline else ""
                yield f"{name}: {number / len(batches):.0%}, loss {history.loss / history.rows:.4f}{clock}"
                yield from self._forecast()

    def _forecast(self) -> Iterator[str]:
        if self.has_forecast:
            return
        self.has_forecast, pace = True, self.pace
        scoring = pace.seconds_a_step * pace.scoring_steps
        if not self.job.deadline:
            left = scoring + pace.seconds_a_step * (pace.steps - pace.step)
            advice = f" For less, stop it and give --budget, use GPUs, or take {self.model.cheaper}."
            yield f"At this speed, it will take about {duration(left)} more." + advice * (left > LONG_SECONDS)
        elif pace.overruns:
            yield (
                f"Scoring dev and test will take about {duration(scoring)}, which overruns the budget. For less, "
                f"stop it and take {self.model.cheaper}."
            )

    def _end_epoch(self) -> dict[str, float]:
        history, model, out_of_time = self.history, self.model, self.pace.out_of_time
        figures = history.end_epoch(self._assess())
        if figures["dev_loss"] < history.kept["dev_loss"] or (model.patience is None and not out_of_time):
            history.keep(self.task.network.state_dict())
        if out_of_time:
            history.stopped_by = "budget"
        elif len(history.epochs) == model.epochs:
            history.stopped_by = "epochs"
        elif len(history.epochs) - history.kept_epoch == model.patience:
            history.stopped_by = "patience"
        return figures

    def _look_is_due(self) -> bool:
        return self.job.is_trial and self.history.looks < int(self.pace.progress * LOOKS) < LOOKS

    def _look(self) -> Look:
        history = self.history
        history.looks = int(self.pace.progress * LOOKS)
        return Look(history.looks, self.pace.step, {"loss": history.loss / history.rows, **self._assess()})

    def _assess(self) -> dict[str, float]:
        figures = self.task.assess()
        self._require_finite(figures["dev_loss"])
        self.task.network.train()
        return figures

    def _lr_factor(self) -> float:
        if self.model.schedule == "constant":
            return 1.0
        return min(self.pace.progress / self.model.warmup, (1 - self.pace.progress) / (1 - self.model.warmup))

    def _require_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            self.checkpoints.discard()  # it leads only here again
            raise UserError(
                f"Training diverged: the loss became {loss} at lr={self.model.lr:g}. Nothing was saved. "
                f"Try a lower learning rate, such as --set lr={min(self.model.lr, 0.01) / 10:g}."
            )


def _spelled(figures: dict[str, float]) -> str:
    rounded = {key: round(value, 1 if key == "seconds" else 4) for key, value in figures.items() if key != "rows"}
    return ", ".join(f"{key.replace('_', ' ')} {value:.6g}" for key, value in rounded.items())
