"""The reports of a study, to which each of its runs' reports links."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from notestat.store.location import Location

_REPORTS: ContextVar[Mapping[str, Location]] = ContextVar("linked_reports")


@contextmanager
def linking_to(reports: Mapping[str, Location]) -> Iterator[None]:
    """Each report that is written within the block links to these, by their titles."""
    before = _REPORTS.set(reports)
    try:
        yield
    finally:
        _REPORTS.reset(before)


def links_from(folder: Location) -> dict[str, str]:
    """By title, the paths from a run's folder. They are relative, so that the study's folder can be moved."""
    return {title: posixpath.relpath(str(report), str(folder)) for title, report in _REPORTS.get({}).items()}
