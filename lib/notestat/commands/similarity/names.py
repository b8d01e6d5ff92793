"""The names by which `similarity`'s tables know the files of pairs and the sets of vectors."""

import posixpath
import re

from notestat.errors import InputError
from notestat.inputs.sources import existing

_SUFFIX = re.compile(r"(?<=.)\.(txt|vec|bin|csv|tsv|xlsx)(\.(gz|bz2|lz4|zst))?$", re.IGNORECASE)


def by_short_name(given: list[str], role: str) -> dict[str, str]:
    """The paths, each by its part below the folder that holds them all, with no suffix if that tells them apart."""
    if not given:
        return {}
    full_paths: list[str] = []
    for path in given:
        place = existing(path, role)
        full_path = "/" + place.path.lstrip("/")
        if full_path in full_paths:
            raise InputError(f"{place} is given twice. There is nothing to learn from that. Give it once.")
        full_paths.append(full_path)

    common_folder = posixpath.commonpath([posixpath.dirname(path) for path in full_paths])
    names = [posixpath.relpath(path, common_folder) for path in full_paths]
    without_suffixes = [_SUFFIX.sub("", name) for name in names]
    if len(set(without_suffixes)) == len(names):
        names = without_suffixes
    return dict(zip(names, given, strict=True))
