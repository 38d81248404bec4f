import os
from pathlib import Path

import pytest
from hypothesis import settings
from moto.server import ThreadedMotoServer
from pyarrow import fs
from samples import reviews, sentences, write

import raysenti

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the tests that import ONNX Runtime themselves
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
def parsable_corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsable")
    raysenti.prepare(write(folder / "reviews.csv", sentences()), folder / "corpus", fractions="70,15,15", ray=False)
    return folder / "corpus"


@pytest.fixture(scope="session")
def graph(parsable_corpus, tmp_path_factory):
    return Path(raysenti.build_graph(parsable_corpus, tmp_path_factory.mktemp("graph") / "graph", ray=False)["graph"])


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


@pytest.fixture(scope="module")
def bucket():
    """On an S3 server on loopback."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    settings = {
        "ENDPOINT_URL": endpoint,
        "ACCESS_KEY_ID": "a",
        "SECRET_ACCESS_KEY": "b",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
    }
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in settings.items():
                patch.setenv(f"AWS_{name}", value)
            fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True).create_dir("reviews")
            yield "s3://reviews"
    finally:
        server.stop()
