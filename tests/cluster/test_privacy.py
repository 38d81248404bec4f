"""A local Ray, started as a user starts it: in a new process, with a new home and no Ray settings."""

import ipaddress
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest


@pytest.fixture
def outside():
    """A proxy on loopback that records, and refuses, every request meant for another host."""
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def refuse(self):
            asked.append(self.path)
            self.send_error(502)

        do_GET = do_POST = do_PUT = do_CONNECT = refuse

    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture
def environment(outside, tmp_path):
    (tmp_path / "home").mkdir()
    proxies = {
        name: outside[0] for scheme in ("http", "https") for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    }
    return {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "no_proxy": "127.0.0.1,localhost", **proxies}


class Watched:
    """A command, with every process that it starts and every address that those listen on or talk to."""

    def __init__(self, arguments, environment, folder):
        self.log = folder / "terminal.txt"
        with self.log.open("w") as terminal:
            command = [sys.executable, *map(str, arguments)]
            self.process = psutil.Popen(
                command, env=environment, stdout=terminal, stderr=terminal, start_new_session=True
            )
        self.children, self.addresses = set(), set()

    def watch(self, until=None):
        deadline = time.monotonic() + 240
        while self.process.poll() is None and not (until and until in self.log.read_text()):
            if time.monotonic() > deadline:
                self.process.terminate()
                pytest.fail(self.log.read_text())
            with suppress(psutil.Error):
                self.children.update(self.process.children(recursive=True))
            for process in (self.process, *self.children):
                with suppress(psutil.Error):
                    for connection in process.net_connections("tcp"):
                        self.addresses.update(end.ip for end in (connection.laddr, connection.raddr) if end)
            time.sleep(0.3)

    def left_behind(self):
        _, alive = psutil.wait_procs(self.children, timeout=5)
        return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def is_loopback(address):
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback


def train(corpus, out, epochs):
    settings = ["--set", f"epochs={epochs}", "--set", "patience=none"]
    return ["-m", "raysenti", "train", corpus, "--out", out, "--model", "lstm", "--workers", "2", *settings]


def test_a_local_ray_is_private_quiet_and_gone_afterwards(corpus, outside, environment, tmp_path):
    command = Watched(train(corpus, tmp_path / "run", epochs=6), environment, tmp_path)
    command.watch()

    terminal = command.log.read_text()
    assert command.process.returncode == 0, terminal
    assert outside[1] == []
    assert command.addresses and all(map(is_loopback, command.addresses)), command.addresses
    assert len(command.children) > 5 and not command.left_behind()
    progress = terminal.partition("lstm trained for")[0].splitlines()
    assert {line.split()[0] for line in progress} == {"Starting", "Training", "epoch"}, terminal
    assert terminal.splitlines()[-1].startswith("Next:")


def test_a_sweep_and_its_dashboard_are_as_private_and_ctrl_c_says_how_to_resume(corpus, outside, environment, tmp_path):
    tune = ["-m", "raysenti", "tune", corpus, "--out", tmp_path / "sweep", "--trials", 100_000]
    command = Watched(tune, environment, tmp_path)
    command.watch(until="Trial 4 ")
    os.killpg(command.process.pid, signal.SIGINT)
    command.watch()

    terminal = command.log.read_text()
    assert (command.process.returncode, outside[1]) == (130, []), terminal
    assert command.addresses and all(map(is_loopback, command.addresses)), command.addresses
    assert not command.left_behind()
    assert "Ray's dashboard is at http://127.0.0.1:" in terminal
    assert {line.split()[0] for line in terminal.splitlines() if line} == {
        "Starting",
        "Ray's",
        "Tuning",
        "To",
        "Trial",
        "Stopped.",
    }


def test_the_recorder_catches_a_ray_started_without_our_care(outside, environment):
    environment |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    script = "import ray, sys; ray.init('local', num_cpus=1, include_dashboard=False); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", script], env=environment, stdin=subprocess.PIPE):
        deadline = time.monotonic() + 60
        while not outside[1] and time.monotonic() < deadline:
            time.sleep(0.2)
    assert "metadata" in outside[1][0]


@pytest.mark.parametrize("moment", ["Training lstm", "epoch 2/"])
def test_ctrl_c_leaves_no_process_and_no_run(corpus, environment, tmp_path, moment):
    command = Watched(train(corpus, tmp_path / "out" / "run", epochs=100_000), environment, tmp_path)
    command.watch(until=moment)
    os.killpg(command.process.pid, signal.SIGINT)
    command.watch()

    assert command.process.returncode == 130
    assert "Traceback" not in command.log.read_text()
    assert len(command.children) > 3 and not command.left_behind()
    assert "same command" in command.log.read_text() and not (tmp_path / "out" / "run").exists()
