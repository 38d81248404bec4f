import os
from pathlib import Path

import pytest
from hypothesis import settings
from samples import reviews, write

import raysenti

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAYSENTI_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("RAY_ADDRESS", raising=False)
        yield


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    raysenti.prepare(write(folder / "reviews.csv", reviews()), folder / "corpus", ray=False)
    return folder / "corpus"


@pytest.fixture(scope="session")
def run(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "run"
    raysenti.train(corpus, out, ray=False)
    return out


@pytest.fixture(scope="session")
def real_data():
    if "RAYSENTI_TEST_DATA" not in os.environ:
        pytest.skip("RAYSENTI_TEST_DATA does not name a folder of real review files")
    return Path(os.environ["RAYSENTI_TEST_DATA"])
