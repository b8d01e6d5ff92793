"""On a machine with no Java: from a new clone, from a wheel and from a git URL."""

import os
import shutil
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from scripts.examples import TUTORIAL, examples_of
from tests.processes import ROOT, run

pytestmark = [pytest.mark.deployment, pytest.mark.installation]


@pytest.fixture(scope="module")
def no_java(tmp_path_factory):
    """The variables of a shell that has the system's programs but for Java, and nothing of this checkout's."""
    programs = tmp_path_factory.mktemp("programs")
    for name, path in {path.name: path for folder in ("/bin", "/usr/bin") for path in Path(folder).iterdir()}.items():
        if name != "java":
            (programs / name).symlink_to(path)
    cleared = dict.fromkeys(["JAVA_HOME", "PYTHONPATH", "MAKEFLAGS"], "")
    return cleared | {"PATH": programs, "PYTHON": os.path.realpath(sys.executable)}


@pytest.fixture(scope="module")
def clone(tmp_path_factory, no_java):
    """A repository of the files as they are now, and what `make demo` printed in it."""
    folder = tmp_path_factory.mktemp("clone")
    shutil.copytree(ROOT / "lib", folder / "lib", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "requirements.lock", "Makefile", "README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, folder)
    for command in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *command, cwd=folder)
    return folder, run("make", "demo", cwd=folder, **no_java)


def test_make_demo_fetches_java_and_installs_only_what_it_needs(clone, no_java):
    folder, done = clone
    assert "Fetching Java 17" in done.stderr
    assert "The report: runs/demo" in done.stdout
    assert ".venv" in run("make", "java", cwd=folder, **no_java).stdout
    installed = run(folder / ".venv/bin/pip", "freeze", cwd=folder, PYTHONPATH="").stdout
    assert [name for name in ("torch", "transformers", "playwright") if name in installed] == []


def test_a_wheel_and_a_git_url_each_run_the_tutorial(clone, no_java, tmp_path):
    source = clone[0]
    pip, notestat = source / ".venv/bin/pip", source / ".venv/bin/notestat"
    run(pip, "wheel", "--no-deps", source, cwd=tmp_path)
    wheel = next(tmp_path.glob("notestat-*.whl"))
    assert {"LICENSE", "NOTICE"} <= {Path(name).name for name in ZipFile(wheel).namelist()}

    activated = no_java | {"PATH": f"{notestat.parent}{os.pathsep}{no_java['PATH']}"}
    for name, given in {"wheel": wheel, "git": f"git+{source.as_uri()}"}.items():
        run(pip, "uninstall", "--yes", "notestat", cwd=tmp_path, PYTHONPATH="")
        run(pip, "install", "--constraint", ROOT / "requirements.lock", given, cwd=tmp_path, PYTHONPATH="")
        (folder := tmp_path / name).mkdir()
        for example in examples_of(TUTORIAL):
            if example.is_run:
                program = ["python"] if example.language == "python" else ["bash", "-e"]
                printed = run(*program, "-c", example.text, cwd=folder, **activated).stdout
            elif example.mark == "output":
                assert example.missing_from(printed) == []
        assert (folder / "figure1.pdf").exists()
        esim = ["match", "a.csv", "--test", "b.csv", "--method", "esim", "--out", "c"]
        assert "pip install '.[neural]'" in run(notestat, *esim, cwd=tmp_path, status=2, **no_java).stderr
