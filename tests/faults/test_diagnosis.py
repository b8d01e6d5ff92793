"""An unexpected failure can be diagnosed, and quotes no note unless the user asks."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from notestat.cli import main
from notestat.commands import simulate
from notestat.runs.error_log import format_failure

SECRET = "".join(reversed("enilottO"))  # so that no line of source, which a stack quotes, holds it


@pytest.fixture
def failing(tmp_path, monkeypatch, capsys):
    def fail_deep_inside(*_, **__):
        raise ZeroDivisionError(SECRET)

    def failing(*flags):
        monkeypatch.setattr(simulate, "draw_patients", fail_deep_inside)
        with pytest.raises(SystemExit) as exit_:
            main(["simulate", "--out", str(tmp_path / "run"), *flags])
        assert exit_.value.code == 1
        printed = capsys.readouterr().err
        return printed, Path(re.search(r"The whole stack is in (.+\.log)", printed)[1])

    return failing


def test_the_stack_is_logged_under_private_without_the_errors_text(failing, tmp_path):
    printed, log = failing()
    assert log.parent == tmp_path / "run/private"
    assert log.parent.stat().st_mode & 0o007 == 0
    assert "in fail_deep_inside" in log.read_text()
    assert "--debug" in printed
    assert SECRET.lower() not in (printed + log.read_text()).lower()


def test_debug_shows_the_errors_text(failing):
    printed, log = failing("--debug")
    assert f"ZeroDivisionError: {SECRET}" in printed
    assert f"ZeroDivisionError: {SECRET}" in log.read_text()


def test_of_sparks_message_only_the_frames_are_logged():
    frames = ["\tat org.apache.spark.Task.run(Task.scala:141)", '  File "/lib/kernel.py", line 7, in count']
    error = RuntimeError("\n".join([f"bad value {SECRET}", *frames, f"at home with {SECRET} (wife)"]))
    log = format_failure(error, with_text=False)
    assert SECRET not in log
    assert all(frame in log for frame in frames)


def test_a_closed_pipe_is_no_fault(tmp_path):
    command = [sys.executable, "-m", "notestat", "simulate", "--out", tmp_path, "--quiet", "--n-notes", "400"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert (tmp_path / "run.json").exists()
