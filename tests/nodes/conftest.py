"""A head and a worker from `ray start`. An empty folder is mounted over the head's files, for the worker alone.

Several nodes listen on every interface, so `make test-nodes` runs these tests in a network that has only loopback.
"""

import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from commands import start, wait_for

ROOT = Path(__file__).parents[2]
HEAD, WORKER = "127.0.0.2", "127.0.0.3"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Node:
    def __init__(self, command, environment, log):
        with log.open("w") as stream:
            self.process = psutil.Popen(command, env=environment, cwd=ROOT, stdout=stream, stderr=stream)
        wait_for(lambda: "--block" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            for process in (*self.process.children(recursive=True), self.process):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


class Cluster:
    def __init__(self, folder, stack):
        self.files, self.logs, self.stack = folder / "head", folder, stack
        self.address, self.dashboard = f"{HEAD}:{free_port()}", f"http://127.0.0.1:{free_port()}"
        self.environment = self._environment(self.files)
        self.ray("get-auth-token", "--generate")
        ports = [f"--port={self.address.rpartition(':')[2]}", f"--dashboard-port={self.dashboard.rpartition(':')[2]}"]
        self.temporary = stack.enter_context(
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        )  # short, for sockets
        self._node(
            "head", [], self.environment, "--head", f"--node-ip-address={HEAD}", f"--temp-dir={self.temporary}", *ports
        )

    def add_worker(self, name):
        environment = self._environment(self.logs / name)
        shutil.copytree(self.files / ".ray", self.logs / name / ".ray")
        hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"']
        return self._node(
            name,
            [*hide, self.files, *hide, self.temporary],
            environment,
            f"--address={self.address}",
            f"--node-ip-address={WORKER}",
        )

    def ray(self, *arguments):
        environment = self.environment | {"RAY_API_SERVER_ADDRESS": self.dashboard}
        done = subprocess.run(["ray", *map(str, arguments)], env=environment, cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def raysenti(self, *arguments):
        return start(*arguments, "--json", env=self.environment | {"RAY_ADDRESS": self.address}, cwd=self.files)

    def _node(self, name, prefix, environment, *flags):
        ports = [f"--dashboard-agent-listen-port={free_port()}", "--min-worker-port=0", "--max-worker-port=0"]
        command = [*prefix, "ray", "start", "--block", "--num-cpus=1", "--num-gpus=0", *ports, *flags]
        node = Node([*command, "--object-store-memory=200000000"], environment, self.logs / f"{name}.log")
        self.stack.callback(node.kill)
        return node

    def _environment(self, home):
        (home / "tmp").mkdir(parents=True)
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")  # or Ray asks which cloud this is
        return os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "RAYSENTI_CACHE": str(home / "cache"),
            "RAYSENTI_STORAGE": "s3://reviews/lasting",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
            "GLOO_SOCKET_IFNAME": "lo",
            "PYTHONUNBUFFERED": "1",
        }


@pytest.fixture(scope="session", autouse=True)
def own_network():
    if any(interface.isup for interface in psutil.net_if_stats().values()):
        pytest.fail("Run these tests with `make test-nodes`.")
    import fcntl  # not on Windows, where pytest still reads this file

    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


@pytest.fixture(scope="module")
def cluster(bucket, tmp_path_factory):
    with ExitStack() as stack:
        cluster = Cluster(tmp_path_factory.mktemp("nodes"), stack)
        cluster.worker = cluster.add_worker("worker")
        yield cluster
