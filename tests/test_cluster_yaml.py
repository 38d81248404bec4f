from importlib.metadata import version
from pathlib import Path
from sysconfig import get_config_var

import pytest
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def config():
    """With the defaults that Ray fills in for every key that is left out."""
    config = prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_text()))
    validate_config(config)
    return config


def test_nothing_is_open_to_the_world(config):
    assert "0.0.0.0" not in str(config)
    assert "--env RAY_AUTH_MODE=token" in config["docker"]["run_options"]
    assert all(node["node_config"]["SecurityGroupIds"] for node in config["available_node_types"].values())


def test_every_node_runs_the_tested_ray_with_the_project_and_may_reach_s3(config):
    assert "ray-wheels" not in str(config)
    for image in (config["docker"]["image"], config["available_node_types"]["gpu"]["docker"]["worker_image"]):
        assert image.startswith(f"rayproject/ray:{version('ray')}-py{get_config_var('py_version_nodot')}-")
    for commands in (config["head_setup_commands"], config["worker_setup_commands"]):
        assert "constraints.txt" in commands[0] and "en_core_web_sm" in commands[1]
    assert all(node["node_config"]["IamInstanceProfile"] for node in config["available_node_types"].values())


def test_idle_workers_are_shut_down(config):
    assert not any(node.get("min_workers") for node in config["available_node_types"].values())
    assert config["idle_timeout_minutes"] <= 10
