"""Joining a Ray cluster, or starting a private one on this machine."""

import logging
import os
import re
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pyarrow as pa

from raysenti.errors import UserError
from raysenti.progress import say

LOOPBACK = "127.0.0.1"
PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, this is what keeps Ray on loopback
    "RAY_USAGE_STATS_ENABLED": "0",
    # These helpers serve clouds, and here would only take turns away from the workers.
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    **({"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}),
}
ARROW_KEEPS_MEMORY = {"MIMALLOC_PURGE_DELAY": "-1"}  # rather than fault it in again for every batch
LOGGERS = ("ray", "ray.data", "ray.train", "ray.tune")
QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}


class _Remarks:
    """Ray reports a lost node on stdout, where `--json` must be alone. It also reports the tasks that we gave up."""

    was_dropped = False

    def write(self, text: str) -> int:
        self.was_dropped = "killed by `ray.kill`" in text or (self.was_dropped and text == "\n")
        return len(text) if self.was_dropped else sys.stderr.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


def local_cpus() -> int:
    """At least two, so that the demo's two workers fit any machine."""
    return max(2, pa.cpu_count())


@contextmanager
def connected(address: str | None, dashboard: bool = False) -> Iterator[None]:
    """A Ray that the caller has started is used, and left running."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
        return
    import ray.data
    import ray.train
    import ray.tune

    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(_Remarks()))
        if address in (None, "local"):
            stack.enter_context(patch.dict(os.environ, PRIVATE))
            # This process read the first of those settings when it imported Ray, perhaps long before.
            stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="raysenti-")))
            stack.callback(ray.shutdown, wait_for_processes=True)
            url = _start_private(home, dashboard)
        else:
            stack.callback(ray.shutdown)
            url = _join(str(address))
        if url:
            say(f"Ray's dashboard is at http://{url}. To log in, paste what `ray get-auth-token` prints.")
        for name in LOGGERS:
            logging.getLogger(name).setLevel(logging.CRITICAL)
        yield


def _start_private(home: Path, dashboard: bool) -> str | None:
    """Ray asks cloud metadata addresses where it runs, unless its home has the file written here."""
    import ray

    say("Starting a private Ray on this machine")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n", encoding="utf-8")
    variable = "USERPROFILE" if sys.platform == "win32" else "HOME"
    for_workers = {"env_vars": {variable: str(Path.home()), **ARROW_KEEPS_MEMORY}}
    # What Ray would have found in the real home: packages installed with --user, and its access token.
    for_ray = {variable: str(home), "PYTHONUSERBASE": site.getuserbase(), "RAY_AUTH_TOKEN_PATH": _token_file()}
    with patch.dict(os.environ, for_ray):
        started = ray.init(
            "local", num_cpus=local_cpus(), include_dashboard=dashboard, runtime_env=for_workers, **QUIET
        )
    return started.dashboard_url


def _token_file() -> str:
    """Made here if it is missing, as Ray would make it, but without Ray's log line on the terminal."""
    file = Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
        file.write_text(secrets.token_hex(32), encoding="ascii")
    return str(file)


def _join(address: str) -> str | None:
    import ray

    say(f"Joining the Ray cluster at {address}")
    try:
        if place := re.fullmatch(r"([\w.-]+):(\d+)", address):  # Ray would keep trying for many minutes
            socket.create_connection((place[1], int(place[2])), timeout=10).close()
        return ray.init(address, **QUIET).dashboard_url
    except (OSError, ValueError, ray.exceptions.RayError) as error:
        raise UserError(
            f"Cannot join the Ray cluster at {address}: {error}. Check --address or RAY_ADDRESS, or give --no-ray."
        ) from None
