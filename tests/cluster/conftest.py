import pytest

from raysenti.cluster.session import connected


@pytest.fixture(scope="package")
def private_ray():
    """One for all the tests here. Like a Ray that a user starts, it has no dashboard to clean up after Ray Train."""
    with connected(None):
        yield
