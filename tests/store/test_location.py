"""How paths and URIs are named to Arrow and to Spark. No store is opened."""

import pytest

from notestat.commands.run.study_file import beside
from notestat.errors import InputError
from notestat.store import location
from notestat.store.location import Location


def test_a_file_uri_may_have_one_slash(tmp_path):
    assert Location.parse(f"file:{tmp_path}").path == Location.parse(f"file://{tmp_path}").path == str(tmp_path)
    assert beside("studies/study.toml", f"file:{tmp_path}") == f"file:{tmp_path}"


@pytest.mark.parametrize("given", ["dbfs:/FileStore/notes", "s3:/bucket/notes", "gs:///notes"])
def test_a_scheme_with_no_store_is_not_taken_for_a_folder(given):
    with pytest.raises(InputError, match="neither a path nor a URI"):
        Location.parse(given)


@pytest.mark.parametrize("given", ["/Volumes/a/b/c/run", "dbfs:/Volumes/a/b/c/run"])
def test_a_volume_goes_to_spark_bare_on_databricks_alone(given, monkeypatch):
    assert Location.parse(given).hadoop_name == "file:///Volumes/a/b/c/run"
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "17.3")
    stage = Location.parse(given) / "stage"
    assert stage.path == stage.hadoop_name == "/Volumes/a/b/c/run/stage"


@pytest.mark.parametrize(("given", "host"), [("hdfs:///data/notes", "default"), ("hdfs://lake/data/notes", "lake")])
def test_hdfs_with_no_port_goes_by_hadoops_settings(given, host, monkeypatch):
    monkeypatch.setattr(location.fs, "HadoopFileSystem", lambda host, port, user: (host, port))
    place = Location.parse(given)
    assert (place.filesystem, place.path, place.hadoop_name) == ((host, 0), "/data/notes", given)


def test_a_query_is_refused_and_no_secret_is_shown():
    with pytest.raises(InputError, match="AWS_ENDPOINT_URL") as caught:
        Location.parse("s3://key:secret@bucket/run?endpoint_override=127.0.0.1:1&region=none")
    assert "secret" not in str(caught.value)
