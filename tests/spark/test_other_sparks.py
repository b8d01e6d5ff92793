"""The command in processes of its own: on a Spark that it starts, under spark-submit, and through Spark Connect."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

import notestat

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "SPARK_LOCAL_IP": "127.0.0.1"}
SUBMIT = [BIN / "spark-submit", "--properties-file", ROOT / "conf/local.conf"]


@pytest.fixture
def check(spark, synthetic, tmp_path):
    def check(*command):
        arguments = [synthetic.notes, "--cohort", synthetic.cohort, "--anchor", "diabetes", "--out", "run"]
        done = subprocess.run([*command, *arguments], cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        found = notestat.load(tmp_path / "run")
        expected = notestat.pmi(synthetic.notes, cohort=synthetic.cohort, anchor="diabetes")
        for name in ("vocabulary", "pmi", "contrast", "word_contrast", "anchor"):
            pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name), rtol=1e-10, atol=1e-10)
        return done

    return check


def test_a_spark_of_our_own_is_quiet_and_leaves_nothing_behind(check, tmp_path):
    done = check(BIN / "notestat", "pmi")
    steps = {
        "Starting Spark",
        "Checking the notes",
        "Tokenizing",
        "Counting words",
        "Estimating pairs",
        "Finding spellings",
    }
    assert {line.split(":")[0] for line in done.stderr.splitlines()} == steps
    assert done.stdout.startswith("PMI with standard errors")
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_spark_of_our_own_listens_on_loopback_alone(spark):
    sockets = [found for child in psutil.Process().children(recursive=True) for found in child.net_connections()]
    addresses = {found.laddr.ip.removeprefix("::ffff:") for found in sockets if found.status == psutil.CONN_LISTEN}
    assert addresses == {"127.0.0.1"}


def test_spark_submit(check):
    check(*SUBMIT, ROOT / "jobs/pmi.py")


def test_spark_connect(check, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    binding = [
        "--conf",
        "spark.connect.grpc.binding.address=127.0.0.1",
        "--conf",
        f"spark.connect.grpc.binding.port={port}",
    ]
    command = [
        *SUBMIT,
        *binding,
        "--class",
        "org.apache.spark.sql.connect.service.SparkConnectServer",
        "spark-internal",
    ]
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT) as server:
        try:
            for _ in range(240):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None:
                        break
                time.sleep(0.5)
            check(BIN / "notestat", "pmi", "--master", f"sc://127.0.0.1:{port}")
        finally:
            server.terminate()


def test_a_missing_java_gets_one_line(synthetic, tmp_path):
    environment = ENVIRONMENT | {"JAVA_HOME": str(tmp_path), "MAKEFLAGS": "", "MAKELEVEL": "0"}
    for command in ([BIN / "notestat", "pmi", synthetic.notes, "--out", tmp_path / "run", "--quiet"], ["make", "demo"]):
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
        (line,) = (done.stdout + done.stderr).splitlines()
        assert done.returncode != 0
        assert "Spark needs Java 17" in line
