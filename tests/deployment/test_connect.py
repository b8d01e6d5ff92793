"""Every Spark command through Spark Connect, and under spark-submit."""

import pandas as pd
import pytest

import notestat
from notestat.commands import COMMANDS, find_command
from tests.processes import BIN, ROOT, SUBMIT, assert_same_tables, free_port, listening, run, started, wait_for

pytestmark = pytest.mark.deployment

STUDY = """
[defaults]
notes = "{folder}/note_text.csv"
vocab_size = 120
anchor = "diabetes"
cohort = "@cohort"
[steps]
cohort = {{ command = "cohort", diagnoses = "{folder}/diagnoses.csv", codes = "E11", since = 2000-01-01 }}
tokenize = {{ command = "tokenize", pairs = true, drop_duplicates = true }}
pmi = {{ command = "pmi" }}
predict = {{ command = "predict", index_dates = false }}
score = {{ command = "score", model = "@predict" }}
word2vec = {{ command = "embed", dim = 5 }}
glove = {{ command = "embed", method = "glove", dim = 5 }}
code = {{ command = "code", diagnoses = "{folder}/diagnoses.csv" }}
"""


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


def test_every_spark_command(server, exported, tmp_path):
    (tmp_path / "study.toml").write_text(STUDY.format(folder=exported))
    run(BIN / "notestat", "run", "study.toml", "--out", "remote", "--master", server, cwd=tmp_path)
    local = notestat.run(tmp_path / "study.toml", tmp_path / "local", quiet=True)
    for step, folder in local.steps.items():
        assert_same_tables(tmp_path / "remote" / step, notestat.load(folder))
    for step in ("word2vec", "glove"):
        pd.testing.assert_frame_equal(*(notestat.load(tmp_path / side / step).vectors for side in ("remote", "local")))

    inspected = run(BIN / "notestat", "inspect", exported / "export", "--master", server, cwd=tmp_path).stdout
    assert inspected.splitlines()[:4] == notestat.inspect(exported / "export").summary().splitlines()[:4]


def test_every_spark_command_has_a_job(tmp_path):
    jobs = {path.stem for path in (ROOT / "jobs").glob("*.py")}
    assert jobs == {name for name in COMMANDS if "master" in find_command(name).settings.model_fields}
    for name in jobs:
        assert f"notestat {name}" in run(BIN / "python", ROOT / f"jobs/{name}.py", "--help", cwd=tmp_path).stdout


def test_spark_submit_on_one_machine(spark, synthetic, tmp_path):
    run(*SUBMIT, ROOT / "jobs/tokenize.py", synthetic.notes, "--out", "run", cwd=tmp_path)
    assert_same_tables(tmp_path / "run", notestat.tokenize(synthetic.notes))
