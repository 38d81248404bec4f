"""Running commands as a user does, and stopping them at a chosen moment."""

import io
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
import torch

import raysenti
from raysenti.location import Location


def start(*arguments, **options):
    command = [sys.executable, "-m", "raysenti", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Waited {seconds} s in vain")
        time.sleep(0.05)
    return found


def is_mid_epoch(out):
    """Whether the run at `out` has a checkpoint from inside an epoch."""
    place = Location.of(out)
    with suppress(FileNotFoundError):
        saved = (place.parent / f".{place.name}.partial/checkpoints/run.pt").read()
        return torch.load(io.BytesIO(saved))["history"]["rows"] > 0
    return False


def assert_same_weights(run, other, tolerance=0):
    theirs = raysenti.load(other).weights
    for name, weights in raysenti.load(run).weights.items():
        np.testing.assert_allclose(weights, theirs[name], rtol=0, atol=tolerance, err_msg=name)
