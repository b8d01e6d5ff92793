from dataclasses import replace

import pytest
from pyarrow import fs

from notestat.errors import InputError, RunError
from notestat.spark.session import preflight
from notestat.spark.transfer import parquet
from notestat.store.location import Location


def test_a_shared_folder_passes_and_is_left_empty(spark, tmp_path):
    preflight.check_workers(spark, Location.parse(tmp_path))
    assert not list(tmp_path.iterdir())


def test_a_worker_that_cannot_see_the_work_folder_is_named(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the workers stay where they were, so to them a relative path leads elsewhere
    with pytest.raises(RunError, match=r"The worker on \S+ cannot see the work folder work"):
        preflight.check_workers(spark, replace(Location.parse("work"), path="work"))


def test_a_store_that_spark_cannot_read(spark, tmp_path):
    elsewhere = fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())
    with pytest.raises(RunError, match="Spark cannot see the work folder"):
        preflight.check_store(spark, replace(Location.parse(tmp_path / "work"), filesystem=elsewhere))


@pytest.mark.parametrize(
    ("scheme", "package"), [("s3a", r"hadoop-aws:3\.\d\.\d"), ("gs", "gcs-connector"), ("oss", "CONNECTOR")]
)
def test_a_missing_connector_is_named(spark, tmp_path, scheme, package):
    store = Location(fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem()), "work", f"{scheme}://b/work", "store")
    with pytest.raises(InputError, match=f"lacks the connector.*{package}"):
        preflight.check_store(spark, store)
    assert not list(tmp_path.rglob("*.parquet"))


def test_s3_becomes_s3a_only_where_spark_has_no_connector_for_it(spark):
    store = Location(fs.LocalFileSystem(), "b/work", "s3a://b/work", "s3://b/work")
    assert parquet.name_for(spark, store) == "s3a://b/work"
    as_on_emr = spark.newSession()
    as_on_emr.conf.set("fs.s3.impl", "com.amazon.ws.emr.hadoop.fs.EmrFileSystem")
    assert parquet.name_for(as_on_emr, store) == "s3://b/work"
    assert parquet.name_for(as_on_emr, replace(store, shown="s3a://b/work")) == "s3a://b/work"


@pytest.mark.parametrize(
    ("versions", "message"),
    [
        ({"PyStemmer": "3.0.0", "snowballstemmer": "3.0.1"}, "has neither PyStemmer 2.2 nor snowballstemmer 2.2"),
        ({"notestat": "0.0.1"}, "with notestat 0.0.1, and the driver has"),
    ],
)
def test_a_worker_that_could_read_other_words_is_named(versions, message):
    usual = dict.fromkeys(preflight._MODULE_OF_PACKAGE, "") | {"PyStemmer": None, "snowballstemmer": "2.2.0"}
    preflight._check_packages(preflight._Worker("host", "python", True, usual))
    with pytest.raises(RunError, match=message):
        preflight._check_packages(preflight._Worker("host", "python", True, usual | versions))
