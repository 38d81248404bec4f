"""How far training has come, in steps or in time. Only rank 0 reads the clock, so all workers stop as one."""

import time

import torch

from raysenti.training.team import Team

CONFER_EVERY_SECONDS = 0.25
SCORING_COST = 0.6
"""The time to score a batch as a share of the time to train on it, on the safe side."""


class Pace:
    def __init__(self, team: Team, steps: int, deadline: float | None, batches_to_score: float) -> None:
        self.team, self.steps, self.deadline, self.batches_to_score = team, steps, deadline, batches_to_score
        self.started = time.time()
        self.step, self.next_conference = 0, 1
        self.time_used, self.loss = 0.0, 0.0

    @property
    def progress(self) -> float:
        """From 0 to 1. When time runs out faster than steps do, the schedule follows the clock."""
        by_steps = (self.step + 0.5) / self.steps
        # Past the slow first steps only, so that an ample budget changes nothing.
        return max(by_steps, self.time_used) if self.time_used > 0.1 else by_steps

    @property
    def out_of_time(self) -> bool:
        return self.time_used >= 1

    def advance(self, loss: torch.Tensor) -> bool:
        """Count a step. Now and then, and returning True, share the clock and sum the workers' losses."""
        self.step += 1
        if self.step < self.next_conference:
            return False
        clock = self._read_clock() if self.team.rank == 0 else (0, 0)
        self.loss, self.time_used, pause = self.team.sum(torch.tensor([loss.item(), *clock])).tolist()
        self.next_conference = self.step + int(pause)
        return True

    def _read_clock(self) -> tuple[float, float]:
        """The share of the time that is used, and the steps until the next look."""
        elapsed = time.time() - self.started + 1e-6
        a_step = elapsed / self.step
        pause = min(self.step, CONFER_EVERY_SECONDS / a_step)
        if self.deadline is None:
            return 0.0, pause
        # The first steps are several times slower than the rest, and would overstate the scoring.
        scoring = min(a_step * self.batches_to_score * SCORING_COST, elapsed * 4)
        allowed = self.deadline - self.started - scoring - CONFER_EVERY_SECONDS
        return elapsed / max(allowed, elapsed), pause
