from dataclasses import replace

import pytest
from pyarrow import fs

from notestat.errors import RunError
from notestat.spark.session import preflight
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
        preflight.check_workers(spark, replace(Location.parse(tmp_path / "work"), filesystem=elsewhere))


def test_a_worker_with_another_stemmer_is_named(spark, tmp_path, monkeypatch):
    installed = preflight.version
    monkeypatch.setattr(preflight, "version", lambda name: "1.0" if name == "PyStemmer" else installed(name))
    with pytest.raises(RunError, match=r"with PyStemmer 2\S+, and the driver has 1\.0"):
        preflight.check_workers(spark, Location.parse(tmp_path))
