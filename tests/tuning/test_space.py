import math

import pytest

from raysenti import UserError
from raysenti.models import REGISTRY, model_class
from raysenti.tuning.sampler import Sampler
from raysenti.tuning.space import Space
from raysenti.tuning.sweep import Trial


def space_of(model="lstm", recipe="default", fixed=None, **given):
    return Space(model_class(model), recipe, fixed or {}, given)


def swept(space, method, count, loss=lambda settings: 1.0, earlier=()):
    trials = list(earlier)
    sampler = Sampler(space, method, seed=0, earlier=trials)
    while len(trials) < count:
        settings = sampler.ask()
        trials.append(Trial(len(trials) + 1, settings, "finished", [{"look": 9, "dev_loss": loss(settings)}]))
        sampler.tell(trials[-1])
    return trials


@pytest.mark.parametrize("model", REGISTRY)
def test_the_first_trial_is_the_recipe_itself(model):
    space = space_of(model)
    assert space.model(swept(space, "optuna", 1)[0].settings).model_dump() == space.base.model_dump()


@pytest.mark.parametrize("method", ["optuna", "random"])
def test_the_papers_grid_is_covered_once_also_across_an_interruption(method):
    space = space_of(recipe="paper")
    trials = swept(space, method, space.size, earlier=swept(space, method, 10))
    grid = [
        (lr, dropout, size) for lr in (0.0003, 0.001, 0.003) for dropout in (0.1, 0.2, 0.4) for size in (25, 50, 100)
    ]
    assert sorted((t.settings["lr"], t.settings["dropout"], t.settings["hidden"]) for t in trials) == grid
    assert space_of("attention", "paper").spelled()["attention_units"] == "25,50,75"


def test_optuna_closes_in_on_the_best_value():
    def distance(settings):
        return abs(math.log(settings["lr"] / 1e-4))

    late = {
        method: sum(trial.dev_loss for trial in swept(space_of(lr="1e-6..1"), method, 30, distance)[15:])
        for method in ("optuna", "random")
    }
    assert late["optuna"] < 0.7 * late["random"]


def test_values_as_people_type_them():
    space = space_of(hidden=" 16 .. 19", stem="true, False", patience="2,none", lr=[0.1, "0.1", 1])
    assert space.spelled() == {"hidden": "16..19", "stem": "True,False", "patience": "2,None", "lr": "0.1,1.0"}
    assert space.size == 4 * 2 * 2 * 2
    assert [model.stem for model in space.tokenisations()] == [True, False]
    assert list(space_of(fixed={"hidden": 8}).spelled()) == ["lr", "dropout"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rate": "1,2"}, "Unknown setting 'rate'"),
        ({"lr": "0,001..0,01"}, "lr cannot be '0,001'"),
        ({"lr": "0.1..0.01"}, "LOW..HIGH"),
        ({"lr": []}, "LOW..HIGH"),
        ({"pooling": "last..max"}, "LOW..HIGH"),
        ({"dropout": "0..1"}, "dropout cannot be '1'"),
        ({"head": "10..20"}, "a few choices"),
        ({"head": "1,2,3,4,5", "tail": "1,2,3,4"}, "at most 16"),
        ({"lr": "1,2", "fixed": {"lr": 1}}, "both --set and --space"),
        ({"model": "ngram", "fixed": {"lr": 1, "smoothing": 1}}, "fixes every setting"),
    ],
)
def test_a_bad_space_is_explained(arguments, message):
    with pytest.raises(UserError, match=message):
        space_of(**arguments)
