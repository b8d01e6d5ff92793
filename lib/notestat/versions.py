"""The versions of notestat and of the packages that it runs on. Looking one up never fails."""

import sys
from importlib import metadata

VERSION = "0.2.0"


def version_of(package: str) -> str | None:
    """None where it is not installed, or does not say."""
    if package == "notestat":
        return VERSION
    # spark-submit puts its own pyspark on the path, as a zip. pip then knows of none, or of another.
    if package == "pyspark" and package in sys.modules:
        return sys.modules[package].__version__
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
