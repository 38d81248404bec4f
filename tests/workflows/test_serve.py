import http.client
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from commands import start

import raysenti
from raysenti import UserError


@pytest.fixture(scope="module")
def server(run):
    with start("serve", run, "--port", 0, "--json") as command:
        try:
            command.address = json.loads(command.stdout.readline())["url"].removeprefix("http://")
            ours = psutil.Process(command.pid).children(recursive=True)
            yield command
        finally:
            command.send_signal(signal.SIGINT)
        assert command.wait(60) == 0
        assert not psutil.wait_procs(ours, 30)[1]


def ask(server, body=None, path="/predict"):
    connection = http.client.HTTPConnection(server.address, timeout=60)
    payload = json.dumps(body).encode() if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, payload, {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_concurrent_requests_each_get_their_own_answers(server, run):
    requests = [["superb", "awful", "", "average " * number][: number % 5] for number in range(40)]
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda texts: json.loads(ask(server, {"texts": texts})[1]), requests))
    assert [answer["predictions"] for answer in answers] == list(map(raysenti.load(run).predict, requests))
    assert json.loads(ask(server, {"text": "superb"})[1])["prediction"] == "positive"


def test_it_has_a_health_check_and_docs_and_listens_on_loopback_only(server):
    assert json.loads(ask(server, path="/health")[1])["labels"] == ["negative", "neutral", "positive"]
    assert "/predict" in json.loads(ask(server, path="/openapi.json")[1])["paths"]
    assert ask(server, path="/docs")[0] == 200
    sockets = [
        each for child in psutil.Process(server.pid).children(recursive=True) for each in child.net_connections()
    ]
    assert (
        set()
        < {each.laddr.ip for each in sockets if each.status == "LISTEN"}
        <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    )


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 422, "JSON"),
        (b"\xff\xfe{", 400, "parsing"),
        (b'{"text": "\\ud800"}', 422, "string"),
        (b'{"\\ud800": 1}', 422, "body"),
        ({}, 422, "either"),
        ({"review": "fine"}, 422, "review"),
        ({"texts": ["fine", 7]}, 422, "texts.1"),
        ({"texts": ["fine"] * 1001}, 422, "1000"),
        ({"text": "a" * 1_000_001}, 422, "1000000"),
        ({"texts": ["a" * 900_000] * 10}, 413, "Too Large"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_the_cause_and_the_next_is_served(server, body, status, cause):
    got, said = ask(server, body)
    assert (got, cause in said, len(said) < 300) == (status, True, True)
    assert ask(server, {"text": "fine"})[0] == 200


def test_overload_gets_a_503_and_passes(server):
    body = json.dumps({"texts": ["the plot was <b>superb</b> " * 30] * 1000}).encode()
    with ThreadPoolExecutor(40) as threads:
        assert set(threads.map(lambda _: ask(server, body)[0], range(80))) == {200, 503}
    assert ask(server, {"text": "fine"})[0] == 200


def test_a_port_in_use_is_explained(run):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="another --port"):
        raysenti.serve(run, port=taken.getsockname()[1]).__enter__()
