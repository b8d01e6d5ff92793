"""Every Spark command through Spark Connect, and under spark-submit."""

import pytest

import notestat
from notestat.commands import COMMANDS, find_command
from tests.deployment.every_command import assert_same_study
from tests.processes import BIN, ROOT, SUBMIT, assert_same_tables, free_port, listening, run, started, wait_for

pytestmark = pytest.mark.deployment


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("connect") / "server.log"
    settings = [
        "connect.grpc.binding.address=127.0.0.1",
        f"connect.grpc.binding.port={port}",
        "sql.shuffle.partitions=4",
    ]
    flags = [part for setting in settings for part in ("--conf", f"spark.{setting}")]
    main = ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    with started(*SUBMIT, *flags, *main, log=log) as process:
        wait_for(lambda: ("127.0.0.1", port) in listening(process))
        yield f"sc://127.0.0.1:{port}"


def test_every_spark_command(server, study, exported, tmp_path):
    file, expected = study
    run(BIN / "notestat", "run", file, "--out", "remote", "--master", server, cwd=tmp_path)
    assert_same_study(tmp_path / "remote", expected)

    inspected = run(BIN / "notestat", "inspect", exported / "export", "--master", server, cwd=tmp_path).stdout
    assert inspected.splitlines()[:4] == notestat.inspect(exported / "export").summary().splitlines()[:4]


def test_every_spark_command_has_a_job(tmp_path):
    jobs = {path.stem for path in (ROOT / "jobs").glob("*.py")}
    assert jobs == {name for name in COMMANDS if "master" in find_command(name).settings.model_fields}
    for name in ("code", "inspect", "tokenize"):  # all are alike, and these have the names of Python's own modules
        assert f"notestat {name}" in run(BIN / "python", ROOT / f"jobs/{name}.py", "--help", cwd=tmp_path).stdout


def test_spark_submit_on_one_machine(spark, synthetic, tmp_path):
    run(*SUBMIT, ROOT / "jobs/tokenize.py", synthetic.notes, "--out", "run", cwd=tmp_path)
    assert_same_tables(tmp_path / "run", notestat.tokenize(synthetic.notes))
