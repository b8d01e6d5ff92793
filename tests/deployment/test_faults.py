"""Faults that take a process of their own. tests/store has a full disk and a failed --overwrite."""

import signal

import psutil
import pytest

from tests.processes import BIN, assert_same_tables, run, started, wait_for

pytestmark = pytest.mark.deployment


def has_begun(folder, stage):
    return lambda: any((folder / "run/private/work").glob(f"{stage}-*/_temporary"))


def alive(processes):
    return [own for own in processes if own.is_running() and own.status() != psutil.STATUS_ZOMBIE]


def test_a_killed_driver_resumes_and_a_second_run_is_refused(pmi_of_larger, tmp_path):
    command, expected = [BIN / "notestat", "pmi", *pmi_of_larger[0]], pmi_of_larger[1]
    with started(*command, log=tmp_path / "log") as driver:
        wait_for(has_begun(tmp_path, "estimates"))
        driver.suspend()
        assert "in use by another run" in run(*command, "--overwrite", cwd=tmp_path, status=2).stderr
        family = driver.children(recursive=True)
        driver.kill()
        wait_for(lambda: not alive(family), 60)
    assert not (tmp_path / "run/run.json").exists()
    assert "Tokenizing: kept from an earlier run" in run(*command, cwd=tmp_path).stderr
    assert_same_tables(tmp_path / "run", expected)
    assert not (tmp_path / "run/private").exists()


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_jvm(pmi_of_larger, tmp_path, sign):
    # A shell starts its background jobs with Ctrl-C ignored, and they hand that on.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with started(BIN / "notestat", "pmi", *pmi_of_larger[0], "--quiet", log=tmp_path / "log") as driver:
        signal.signal(signal.SIGINT, before)
        wait_for(has_begun(tmp_path, "tokens"))
        family = driver.children(recursive=True)
        assert "java" in [own.name() for own in family]
        driver.send_signal(sign)
        assert (driver.wait(60), alive(family)) == (130, [])
    assert (
        tmp_path / "log"
    ).read_text() == "notestat: Interrupted. The same command will take up the finished stages.\n"
    assert not (tmp_path / "run/run.json").exists()
