"""What can be checked of the kind cluster with no Docker engine."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from e2e.harness import REPOSITORY, run
from installing import from_conda

HERE = Path(__file__).parent
KIND, OWN = HERE / "cluster", REPOSITORY / "tests/cluster/cluster"


@pytest.fixture
def with_stand_in(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/docker").symlink_to(HERE / "docker")
    variables = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "CALLS": tmp_path, "FERRO_CLUSTER_DIR": tmp_path}

    def call(*command, **more):
        environment = os.environ | variables | {"FERRO_CLUSTER": ""} | more
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600, check=False)

    return call


@pytest.mark.parametrize(("refused", "chosen"), [("", KIND), ("info", OWN), ("--privileged", OWN)])
def test_kind_is_chosen_only_where_docker_can_run_it(with_stand_in, refused, chosen):
    assert with_stand_in(HERE / "choose", REFUSED=refused).stdout == f"{chosen}\n"
    assert with_stand_in(HERE / "choose", REFUSED=refused, FERRO_CLUSTER=OWN).stdout == f"{OWN}\n"


def test_kind_accepts_the_config_and_labels_its_workers(with_stand_in, tmp_path):
    done = with_stand_in(KIND, "up", REFUSED="kubeadm init")
    assert "failed to init node with kubeadm" in done.stderr
    labels = {
        file.stem: set(re.findall(r"(?:rack|zone)=([a-z-]+)", file.read_text())) for file in tmp_path.glob("*.conf")
    }
    assert labels == {
        "ferro-control-plane": set(),
        "ferro-worker": {"rack-a", "zone-a"},
        "ferro-worker2": {"rack-b", "zone-a"},
        "ferro-worker3": {"rack-a", "zone-b"},
    }
    assert with_stand_in(KIND, "ready").returncode == 1


def test_both_clusters_have_the_same_verbs():
    def verbs(program):
        return set(re.findall(r"(?m)^  ([a-z-]+)(?: \| .*)?\) ", program.read_text()))

    assert {"cut", "load", "address"} <= verbs(OWN) == verbs(KIND) - {"usable", "install"}


def test_no_verb_touches_a_container_that_is_not_a_worker(with_stand_in, tmp_path):
    for verb in ["kill-node", "start-node", "cut", "heal"]:
        assert "no such node: database" in with_stand_in(KIND, verb, "database").stderr
    assert not (tmp_path / "log").exists()


def test_the_scripts_and_the_workflow_pass_their_linters():
    tools = from_conda("linters", "actionlint", "shellcheck")
    scripts = [KIND, HERE / "choose", HERE / "docker", OWN, OWN.with_name("deploy")]
    run(f"{tools}/shellcheck", "--external-sources", *map(str, scripts))
    run(f"{tools}/actionlint", f"-shellcheck={tools}/shellcheck", str(REPOSITORY / ".github/workflows/ci.yaml"))
