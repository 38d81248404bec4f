"""A sweep under way. It hands out trials while the limits allow, and keeps the record of what they report."""

import math
import time
from dataclasses import dataclass

from raysenti.location import Location
from raysenti.progress import say
from raysenti.training.job import CHECKPOINT_SUFFIX, LOOKS, Look
from raysenti.tuning import curves
from raysenti.tuning.sampler import Sampler
from raysenti.tuning.sweep import Sweep, Trial

FEW_AT_ONCE, MOST_AT_ONCE = 4, 64
SHORTEST_USEFUL_SHARE = 1 / 3
"""Of a whole trial's time. With less than that left, a new one would not win."""


@dataclass(frozen=True)
class Limits:
    trials: float
    started: float
    deadline: float | None


def checkpoint_of(number: int, checkpoints: Location) -> Location:
    return checkpoints / f"trial-{number}{CHECKPOINT_SUFFIX}"


class Search:
    def __init__(self, sweep: Sweep, sampler: Sampler, limits: Limits, checkpoints: Location) -> None:
        self.sweep, self.sampler, self.limits, self.checkpoints = sweep, sampler, limits, checkpoints
        self.interrupted = [trial for trial in sweep.trials if trial.status == "running"]

    def next_trial(self) -> Trial | None:
        trials = self.sweep.trials
        if self.interrupted:
            return self.interrupted.pop(0)
        if len(trials) >= self.limits.trials or (trials and not self._has_time()):
            return None
        checkpoint_of(len(trials) + 1, self.checkpoints).delete()  # of a sweep whose folder was removed
        trials.append(Trial(len(trials) + 1, self.sampler.ask()))
        self.sweep.save()
        curves.write_settings(self.sweep.folder, trials[-1])
        return trials[-1]

    def look(self, trial: Trial, look: Look, seconds: float) -> None:
        before = [earlier for earlier in trial.looks if earlier["look"] < look.number]  # a restart repeats some
        trial.looks = [*before, look.record()]
        trial.seconds = round(trial.seconds + seconds, 2)
        curves.write_look(self.sweep.folder, trial, look)

    def end(self, trial: Trial, error: str | None) -> None:
        leader = self.sweep.best
        trial.status = "failed" if error else "finished" if trial.looks[-1]["look"] == LOOKS else "stopped"
        trial.error, trial.ended_after = error, round(time.time() - self.limits.started, 2)
        self.sweep.save()
        self.sampler.tell(trial)
        for beaten in (trial, leader):
            if beaten and beaten is not self.sweep.best:
                checkpoint_of(beaten.number, self.checkpoints).delete()
        say(f"Trial {trial.number} ({trial}) {self._outcome(trial)}")

    def close(self) -> None:
        for trial in self.sweep.trials:
            if trial.status == "running":
                self.end(trial, "The budget ran out while it waited for the cluster.")

    @property
    def most_at_once(self) -> int:
        """Optuna learns nothing from the trials that it draws together."""
        return int(min(MOST_AT_ONCE, max(FEW_AT_ONCE, self.limits.trials / 3) if self.sampler.learns else math.inf))

    def _has_time(self) -> bool:
        whole = min((trial.seconds for trial in self.sweep.trials if trial.status == "finished"), default=0)
        return self.limits.deadline is None or time.time() + whole * SHORTEST_USEFUL_SHARE < self.limits.deadline

    def _outcome(self, trial: Trial) -> str:
        if trial.error:
            return f"failed: {trial.error}"
        last = trial.looks[-1]
        how = "finished" if trial.status == "finished" else f"stopped at {last['look'] / LOOKS:.0%}"
        best = ", the best so far" if trial is self.sweep.best else ""
        return f"{how}: dev loss {last['dev_loss']:.4f}, dev accuracy {last['dev_accuracy']:.1%}{best}"
