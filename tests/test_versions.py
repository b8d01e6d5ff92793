from importlib import metadata

import pyspark

from notestat import versions


def test_no_look_up_fails_where_pip_knows_of_no_package(monkeypatch):
    """As under spark-submit, which brings pyspark as a zip."""

    def unknown(package):
        raise metadata.PackageNotFoundError(package)

    monkeypatch.setattr(metadata, "version", unknown)
    found = [versions.version_of(package) for package in ("pyspark", "notestat", "PyStemmer")]
    assert found == [pyspark.__version__, versions.VERSION, None]
