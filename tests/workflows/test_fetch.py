import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import raysenti
from raysenti import UserError
from raysenti.workflows.fetch import DATA_SETS

ARCHIVE = b"the published bytes"


@pytest.fixture
def mirror(tmp_path_factory, monkeypatch):
    served = tmp_path_factory.mktemp("served")
    (served / "right").write_bytes(ARCHIVE)
    (served / "wrong").write_bytes(ARCHIVE[:-1])
    published = replace(DATA_SETS["imdb"], size=len(ARCHIVE), sha256=hashlib.sha256(ARCHIVE).hexdigest())
    monkeypatch.setitem(DATA_SETS, "imdb", published)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_archive_is_downloaded_once(mirror, tmp_path):
    first = raysenti.fetch("imdb", tmp_path, url=f"{mirror}/right")
    assert (tmp_path / "aclImdb_v1.tar.gz").read_bytes() == ARCHIVE
    assert raysenti.fetch("imdb", tmp_path, url=f"{mirror}/missing") == first


@pytest.mark.parametrize(("name", "message"), [("wrong", "wrong checksum"), ("missing", "404")])
def test_a_bad_download_leaves_nothing(mirror, tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        raysenti.fetch("imdb", tmp_path, url=f"{mirror}/{name}")
    assert not list(tmp_path.iterdir())
