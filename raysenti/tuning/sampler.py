"""Which settings to try next: the recipe's own first, then Optuna's choice, and never the same twice."""

import itertools

import optuna
from optuna.trial import TrialState

from raysenti.storage import Json
from raysenti.tuning.space import Space
from raysenti.tuning.sweep import Trial

METHODS = ("optuna", "random")
RANDOM_TRIALS_FIRST = 6


class Sampler:
    def __init__(self, space: Space, method: str, seed: int, earlier: list[Trial]) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.space, self.asked = space, list[optuna.Trial]()
        self.random = optuna.samplers.RandomSampler(seed)
        guided = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS_FIRST)
        self.learns = method == "optuna"
        self.chosen = guided if self.learns else self.random
        self.study = optuna.create_study(sampler=self.chosen)
        for trial in earlier:
            self.study.enqueue_trial(trial.settings)
            self.ask()
            if trial.status != "running":
                self.tell(trial)
        if not earlier:
            self.study.enqueue_trial(space.recipes_own)

    def ask(self) -> Json:
        """The space must have something left to try."""
        tried = [each.params for each in self.asked]
        for sampler in itertools.chain([self.chosen], itertools.repeat(self.random)):
            self.study.sampler = sampler
            asked = self.study.ask(self.space.distributions)
            if asked.params not in tried:
                break
            self.study.tell(asked, state=TrialState.FAIL)
        self.asked.append(asked)
        return asked.params

    def tell(self, trial: Trial) -> None:
        asked = self.asked[trial.number - 1]
        if trial.status == "finished":
            self.study.tell(asked, trial.dev_loss)
            return
        if trial.status == "stopped":
            asked.report(trial.dev_loss, trial.looks[-1]["look"])
        self.study.tell(asked, state=TrialState.PRUNED)  # Optuna would ignore a failure, and come back to its like
