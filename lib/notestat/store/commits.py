"""Databricks leaves the parts of a failed or replaced write beside the good ones, and lists the good in a marker file.

A write with the id N first makes `_started_N`, names its parts `part-...-tid-N-...`, and ends with `_committed_N`: a
JSON object with the names that it `added` and `removed`. Each folder has markers of its own.
"""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from notestat.errors import InputError
from notestat.store.location import Location

_MARKER = re.compile(r"_(?P<event>started|committed)_(vacuum)?(?P<write>\d+)")
_WRITE_OF_PART = re.compile(r"-tid-(\d+)-")


def committed(base: Location, paths: Sequence[str]) -> list[str]:
    """Those of `paths`, which are files under `base`, that no marker beside them shows to be failed or replaced."""
    names_by_folder = defaultdict(list)
    for path in paths:
        folder, name = posixpath.split(path)
        names_by_folder[folder].append(name)
    left_out: set[str] = set()
    for folder, names in names_by_folder.items():
        uncommitted = _uncommitted(base / base.name_of(folder), names)
        left_out.update(posixpath.join(folder, name) for name in uncommitted)
    return [path for path in paths if path not in left_out]


def _uncommitted(folder: Location, names: list[str]) -> list[str]:
    # The folder is listed again, since a pattern such as *.parquet has left the markers out of `names`.
    has_parts = any(name.startswith("part-") for name in names)
    markers = list(filter(None, map(_MARKER.fullmatch, folder.names()))) if has_parts else []
    commits = [_read_commit(folder, marker.string) for marker in markers if marker["event"] == "committed"]
    added = {name for commit in commits for name in commit.get("added", [])}
    removed = {name for commit in commits for name in commit.get("removed", [])}
    marked_writes = {marker["write"] for marker in markers}

    def is_committed(name: str) -> bool:
        if name in added:
            return True
        write = _WRITE_OF_PART.search(name)
        if write:
            return write[1] not in marked_writes  # an old write's markers are cleared away
        return not (added and name.startswith("part-"))

    return [name for name in names if name in removed or not is_committed(name)]


def _read_commit(folder: Location, name: str) -> dict[str, list[str]]:
    try:
        return dict(json.loads((folder / name).read_bytes() or b"{}"))
    except (TypeError, ValueError):
        raise InputError(
            f"The file {name} is damaged. It says which parts of its folder belong to the table. "
            "Write the table again, to an empty folder."
        ) from None
