"""How far training has come, in steps or in time. Only rank 0 reads the clock, so all workers stop as one."""

import time
from typing import Any

import torch

from raysenti.training.team import Team

CONFER_EVERY_SECONDS = 0.25


class Pace:
    def __init__(self, team: Team, steps: int, deadline: float | None, scoring_steps: float) -> None:
        """The scoring at the end takes as long as `scoring_steps` do."""
        self.team, self.steps, self.deadline, self.scoring_steps = team, steps, deadline, scoring_steps
        self.started, self.elapsed, self.overruns = time.time(), 0.0, False
        self.step, self.next_conference, self.time_used = 0, 1, 0.0
        self.resumed_from = {"step": 0, "time_used": 0.0}

    @property
    def progress(self) -> float:
        """From 0 to 1. When time runs out faster than steps do, the schedule follows the clock."""
        by_steps = (self.step + 0.5) / self.steps
        # Past the slow first steps only, so that an ample budget changes nothing.
        return max(by_steps, self.time_used) if self.time_used > 0.1 else by_steps

    @property
    def out_of_time(self) -> bool:
        return self.time_used >= 1

    @property
    def seconds_a_step(self) -> float:
        return self.elapsed / (self.step - self.resumed_from["step"])

    @property
    def should_confer(self) -> bool:
        return self.step >= self.next_conference

    def confer(self, loss: torch.Tensor) -> float:
        """Share the clock, and return the sum of the workers' losses."""
        clock = self._read_clock() if self.team.rank == 0 else (0, 0, 0, 0)
        shared = self.team.sum(torch.tensor([loss.item(), *clock], dtype=torch.float64))
        total, self.elapsed, self.time_used, pause, self.overruns = shared.tolist()
        self.next_conference = self.step + int(pause)
        return total

    def state_dict(self) -> dict[str, Any]:
        return {"step": self.step, "time_used": self.time_used}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.resumed_from, self.step, self.time_used = state, state["step"], state["time_used"]

    def _read_clock(self) -> tuple[float, float, float, bool]:
        """The seconds gone, the share of the time that is used, the steps until the next look at the clock, and
        whether the scoring will pass the deadline."""
        elapsed, steps = time.time() - self.started + 1e-6, self.step - self.resumed_from["step"]
        a_step, used_before = elapsed / steps, self.resumed_from["time_used"]
        pause = min(steps, CONFER_EVERY_SECONDS / a_step)
        if self.deadline is None:
            return elapsed, used_before, pause, False
        scoring, whole = a_step * self.scoring_steps, self.deadline - self.started
        # The first steps are several times slower than the rest, and would overstate the scoring. Training keeps half
        # of the time in any case, or there would be nothing worth scoring.
        allowed = whole - min(scoring, elapsed * 4, whole / 2) - CONFER_EVERY_SECONDS
        return elapsed, 1 - (1 - used_before) * (1 - elapsed / max(allowed, elapsed)), pause, scoring > whole / 2
