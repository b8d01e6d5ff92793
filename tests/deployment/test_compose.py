"""docker-compose.yml, as far as it can be checked with no Docker engine."""

import os
import re
import shutil

import pytest
import yaml

from tests.processes import ROOT, run

pytestmark = pytest.mark.deployment


@pytest.fixture(scope="module")
def services():
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    return yaml.safe_load(run("docker-compose", "--profile", "demo", "config", cwd=ROOT).stdout)["services"]


def test_no_service_is_root_or_published_beyond_loopback(services):
    assert {name: own["user"] for name, own in services.items()} == dict.fromkeys(
        ["demo", "jupyter", "master", "worker"], "notestat"
    )
    ports = [port for own in services.values() for port in own.get("ports", [])]
    assert [port["host_ip"] if isinstance(port, dict) else port.split(":")[0] for port in ports] == ["127.0.0.1"] * 2


def test_every_path_exists(services):
    for name, own in services.items():
        assert (ROOT / own["build"]["context"] / own["build"]["dockerfile"]).is_file()
        scripts = [own["command"][0], *([] if name == "demo" else [own["healthcheck"]["test"][1]])]
        assert all(os.access(ROOT / "docker" / script, os.X_OK) for script in scripts)
    lines = re.findall(r"(?m)^COPY (.+) \S+$", (ROOT / "docker/Dockerfile").read_text())
    copied = {path for line in lines for path in line.split()}
    assert copied == set(re.findall(r"(?m)^!(.+)", (ROOT / ".dockerignore").read_text()))
    assert all((ROOT / path).exists() for path in copied)
