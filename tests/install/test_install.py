"""Each test installs the package and all that it needs into a new environment, which takes minutes."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[2]


def wheel(folder):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git(_):
    """The last commit, rather than the working tree."""
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git])
def test_a_new_environment_runs_the_demo(source, tmp_path):
    venv.create(tmp_path / "environment", with_pip=True)
    programs = tmp_path / "environment" / ("Scripts" if sys.platform == "win32" else "bin")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(program, *arguments):
        command = [programs / program, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("python", "-m", "pip", "install", "--constraint", ROOT / "constraints.txt", source(tmp_path))
    demo = json.loads(run("raysenti", "demo", "--json"))
    assert [each["test"]["accuracy"] > 0.85 for each in demo["runs"]] == [True, True]
    assert (tmp_path / demo["report"]).is_file()
    installed = Path(run("python", "-c", "import raysenti; print(raysenti.__path__[0])").strip())
    assert all((installed / file.relative_to(ROOT / "raysenti")).is_file() for file in ROOT.glob("raysenti/*/*.toml"))
