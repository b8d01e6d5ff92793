"""Which Java is chosen. The Javas here are scripts that answer as one does."""

import pytest

import notestat
from notestat.cli import main
from notestat.errors import RunError
from notestat.spark.session import java


def write_java(home, version):
    program = home / "bin/java"
    program.parent.mkdir(parents=True)
    properties = f"    java.home = {home}\n    java.specification.version = {version}"
    program.write_text(f"#!/bin/sh\necho '{properties}' >&2\n")
    program.chmod(0o755)
    return home


@pytest.fixture(autouse=True)
def no_java(tmp_path, monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "own/bin"))
    monkeypatch.setattr(java, "_fetched_folder", lambda: tmp_path / "fetched")


def test_a_missing_java_gets_one_line_that_names_the_command(capsys):
    with pytest.raises(SystemExit):
        main(["java"])
    (line,) = capsys.readouterr().err.splitlines()
    assert "Java was not found on the PATH" in line
    assert "notestat java --fetch" in line


@pytest.mark.parametrize(("spark_version", "version"), [("3.5.10", "21"), ("4.0.1", "25"), ("4.3.0", "1.8")])
def test_a_java_that_this_spark_fails_on_gives_way_to_a_fetched_one(tmp_path, monkeypatch, spark_version, version):
    monkeypatch.setattr(java.pyspark, "__version__", spark_version)
    write_java(tmp_path / "own", version)
    with pytest.raises(RunError, match=f"is version {version.removeprefix('1.')}. Spark {spark_version} fails"):
        notestat.java()
    fetched = write_java(tmp_path / "fetched/lib/jvm", "17")
    assert notestat.java().folder == str(fetched)


def test_a_java_that_fits_is_used_and_nothing_is_fetched(tmp_path, monkeypatch):
    on_path = write_java(tmp_path / "own", "17")
    assert notestat.java(fetch=True).folder == str(on_path)
    monkeypatch.setenv("JAVA_HOME", str(write_java(tmp_path / "home", "17")))
    assert notestat.java(fetch=True).folder == str(tmp_path / "home")
    assert not (tmp_path / "fetched").exists()
