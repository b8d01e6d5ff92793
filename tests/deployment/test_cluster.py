"""A standalone cluster on loopback, started by the scripts that the containers run."""

import json
import subprocess
import sys
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import psutil
import pyspark
import pytest

import notestat
from tests.deployment.every_command import assert_same_study
from tests.processes import BIN, ROOT, assert_same_tables, environment, free_port, listening, run, started, wait_for

pytestmark = pytest.mark.deployment

# Most clusters have settings of their own, which turn the log on.
LOG_ON = """
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
"""


def is_healthy(service, port):
    probe = [ROOT / "docker/healthy.py", service]
    return subprocess.run(probe, env=environment(UI_PORT=port), capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, port, ui_port = tmp_path_factory.mktemp("cluster"), free_port(), free_port()
    url, workers = f"spark://127.0.0.1:{port}", []
    (folder / "log4j2.properties").write_text(LOG_ON)
    with ExitStack() as stack:
        assert not is_healthy("master", ui_port)
        master = stack.enter_context(started("master.sh", log=folder / "master.log", MASTER_PORT=port, UI_PORT=ui_port))
        wait_for(lambda: is_healthy("master", ui_port))
        for name in ("a", "b"):
            own = {"NOTESTAT_MASTER": url, "WORKER_CORES": 1, "WORKER_DIR": folder / name, "UI_PORT": free_port()}
            own |= {"SPARK_CONF_DIR": folder, "PYTHONPATH": ""}
            workers.append(stack.enter_context(started("worker.sh", log=folder / f"{name}.log", **own)))
            wait_for(lambda own=own: is_healthy("worker", own["UI_PORT"]))
        yield SimpleNamespace(url=url, ports={port, ui_port}, master=master, workers=workers, folder=folder)


def submit(cluster, job, *settings):
    loopback = ["driver.bindAddress=127.0.0.1", "driver.host=127.0.0.1", "ui.enabled=false"]
    small = ["executor.cores=1", "executor.memory=1g", "driver.memory=1g", "sql.shuffle.partitions=16"]
    flags = [part for setting in [*loopback, *small, *settings] for part in ("--conf", f"spark.{setting}")]
    properties = ["--properties-file", ROOT / "conf/cluster.conf"]
    return [BIN / "spark-submit", "--master", cluster.url, *properties, *flags, ROOT / f"jobs/{job}.py"]


def logging_to(folder):
    folder.mkdir()
    both_up = [
        "scheduler.minRegisteredResourcesRatio=1",
        "cores.max=2",
        "scheduler.maxRegisteredResourcesWaitingTime=2m",
    ]
    log = ["enabled=true", f"dir={folder}", "compress=false", "rolling.enabled=false"]
    return [*both_up, *(f"eventLog.{setting}" for setting in log)]


def events(folder, kind):
    lines = [line for log in folder.glob("app-*") for line in log.read_text().splitlines(keepends=True)]
    return [event for line in lines if line.endswith("\n") and (event := json.loads(line))["Event"].endswith(kind)]


def test_the_master_has_no_rest_port_and_all_is_on_loopback(cluster):
    assert listening(cluster.master) == {("127.0.0.1", port) for port in cluster.ports}
    assert {address for worker in cluster.workers for address, _ in listening(worker)} == {"127.0.0.1"}


def test_both_workers_work_and_give_the_local_result(cluster, pmi_of_larger, tmp_path):
    arguments, expected = pmi_of_larger
    run(*submit(cluster, "pmi", *logging_to(tmp_path / "log")), *arguments, cwd=tmp_path)
    assert_same_tables(tmp_path / "run", expected)

    ended = events(tmp_path / "log", "TaskEnd")
    busy = {task["Task Info"]["Executor ID"] for task in ended if task["Task Metrics"]["Input Metrics"]["Records Read"]}
    application = next((tmp_path / "log").glob("app-*")).name
    assert [bool(busy & {own.name for own in (cluster.folder / name / application).iterdir()}) for name in "ab"] == [
        True
    ] * 2


def test_an_executor_is_killed_in_the_middle_of_a_stage(cluster, pmi_of_larger, tmp_path):
    arguments, expected = pmi_of_larger

    def busy_executor():
        """One whose task has opened its part of the tokens."""
        for executor in (child for worker in cluster.workers for child in worker.children()):
            with suppress(psutil.Error):
                if any("/tokens-" in file.path and "_temporary" in file.path for file in executor.open_files()):
                    return executor
        return None

    command = submit(cluster, "pmi", *logging_to(tmp_path / "log"))
    with started(*command, *arguments, log=tmp_path / "driver.log") as driver:
        wait_for(busy_executor).kill()
        assert driver.wait(600) == 0, (tmp_path / "driver.log").read_text()
    assert_same_tables(tmp_path / "run", expected)
    assert "ExecutorLostFailure" in {task["Task End Reason"]["Reason"] for task in events(tmp_path / "log", "TaskEnd")}


def test_a_worker_that_lacks_packages_is_named_before_a_note_is_read(cluster, synthetic, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "bare", cwd=tmp_path)
    pythons = [f"pyspark.python={tmp_path}/bare/bin/python", f"pyspark.driver.python={sys.executable}"]
    done = run(*submit(cluster, "inspect", *pythons), synthetic.notes, cwd=tmp_path, status=1, PYTHONPATH="")
    assert "bare/bin/python, which lacks notestat, numba" in done.stdout + done.stderr
    assert "Checking the notes" not in done.stdout + done.stderr


@pytest.mark.installation
def test_every_command_with_a_driver_and_workers_from_the_packed_environment(cluster, study, exported, tmp_path):
    archive = tmp_path / "environment.tar.gz"
    run("make", "environment", f"ARCHIVE={archive}", cwd=ROOT, PYTHONPATH="")
    (tmp_path / "environment").mkdir()
    run("tar", "--extract", "--file", archive, "--directory", "environment", cwd=tmp_path)
    python = "./environment/bin/python"
    assert "No module named 'pyspark'" in run(python, "-c", "import pyspark", cwd=tmp_path, status=1).stderr

    def submit_from_archive(name, *arguments):
        *command, job = submit(cluster, name, f"pyspark.python={python}", "sql.shuffle.partitions=4")
        return run(*command, "--archives", f"{archive}#environment", job, *arguments, cwd=tmp_path, PYTHONPATH="")

    file, expected = study
    submit_from_archive("run", file, "--out", "remote")
    assert_same_study(tmp_path / "remote", expected)
    assert notestat.load(tmp_path / "remote/pmi").record["versions"]["pyspark"] == pyspark.__version__
    inspected = submit_from_archive("inspect", exported / "export").stdout
    assert "\n".join(notestat.inspect(exported / "export").summary().splitlines()[:4]) in inspected


FAILING_TASK = """
import sys
from notestat.spark.session.current import get_session

def fail(batches):
    raise ValueError("Zebedee " + "Quill")

try:
    get_session(sys.argv[1]).range(1, numPartitions=1).mapInArrow(fail, "id long").collect()
except Exception as error:
    sys.exit(0 if "Zebedee Quill" in str(error) else 1)
"""


@pytest.mark.parametrize("how", ["spark-submit", "--master", "with the log on"])
def test_no_executors_log_quotes_what_a_task_failed_on(cluster, tmp_path, how):
    script = tmp_path / "fail.py"
    script.write_text(FAILING_TASK)
    few = ["cores.max=1", "task.maxFailures=1"]
    commands = {
        "spark-submit": submit(cluster, "pmi", *few)[:-1],
        "--master": [sys.executable],
        "with the log on": submit(cluster, "pmi", *few, "executor.defaultJavaOptions=-Dlog=on")[:-1],
    }
    earlier = set(cluster.folder.glob("*/app-*/*/std*"))
    run(*commands[how], script, cluster.url, cwd=tmp_path)
    logs = set(cluster.folder.glob("*/app-*/*/std*")) - earlier
    assert logs
    assert any("Zebedee Quill" in log.read_text() for log in logs) == (how == "with the log on")


def test_the_demo_as_docker_compose_runs_it(cluster, tmp_path):
    done = run("driver.sh", "notestat", "demo", "--out", "runs/demo", cwd=tmp_path, NOTESTAT_MASTER=cluster.url)
    assert "Checking the workers" in done.stderr
    assert done.stdout.endswith("The report: runs/demo/report.html\n")
