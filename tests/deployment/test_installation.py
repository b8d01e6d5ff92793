"""From a wheel and from a git URL, away from the checkout."""

import shutil
import sys

import pytest

from tests.processes import ROOT, run

pytestmark = pytest.mark.deployment


def test_a_wheel_and_a_git_url_each_install_and_run(tmp_path):
    source, pip, notestat = tmp_path / "source", tmp_path / "new/bin/pip", tmp_path / "new/bin/notestat"
    shutil.copytree(ROOT / "lib", source / "lib", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    for command in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *command, cwd=source)
    run(sys.executable, "-m", "venv", "new", cwd=tmp_path)
    run(pip, "wheel", "--no-deps", source, cwd=tmp_path)

    # pip builds the same wheel from a git URL, so one demo will do.
    trials = [
        (next(tmp_path.glob("notestat-*.whl")), ["demo"], "The report: runs/demo"),
        (f"git+{source.as_uri()}", ["simulate", "--out", "synthetic"], "Synthetic cohort"),
    ]
    for given, arguments, printed in trials:
        run(pip, "install", "--no-compile", "--constraint", ROOT / "requirements.lock", given, cwd=tmp_path)
        assert printed in run(notestat, *arguments, cwd=tmp_path, PYTHONPATH="").stdout
        assert "torch" not in run(pip, "freeze", cwd=tmp_path).stdout
        refusal = run(
            notestat, "match", "a.csv", "--test", "b.csv", "--method", "esim", "--out", "c", cwd=tmp_path, status=2
        )
        assert "pip install '.[neural]'" in refusal.stderr
        run(pip, "uninstall", "--yes", "notestat", cwd=tmp_path)
