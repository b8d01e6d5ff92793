"""Which of a file's codes a wanted code stands for. ICD-9's E and V codes are never taken for ICD-10's."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from notestat.diagnoses.codes import (
    EITHER_ICD,
    ICD9,
    ICD10,
    OMOP,
    Wanted,
    system_named,
    systems_by_form,
    written_codes,
)
from notestat.errors import InputError

CONCEPTS = ["concept", "source_concept"]


class Entry(NamedTuple):
    row: int
    code: str
    systems: frozenset[str]  # that it can be of: both ICDs where nothing says which


@dataclass(frozen=True)
class Match:
    rows: frozenset[int]
    systems: list[str]
    warning: str | None


def read_entries(distinct: pd.DataFrame, stated: str | None, version: str | None) -> list[Entry]:
    """`distinct` has `code`, `system` and the `CONCEPTS`, as text. `stated` is the system that the header gives."""
    entries = []
    for row, cells in enumerate(distinct.itertuples()):
        in_column = system_named(cells.system)
        # A row may be of a hospital's own list, whose codes can look like ICD's.
        is_foreign = "://" in cells.system or cells.system.startswith("urn:")
        for code, in_cell in written_codes(cells.code):
            by_form, given = systems_by_form(code) - {OMOP}, in_cell or in_column or stated
            systems = frozenset({given}) if given else frozenset() if is_foreign else _settled(by_form, version)
            # With its dot elsewhere, 25.01 is no beginning of 250.1.
            entries.append(Entry(row, code, systems & by_form if "." in code else systems))
        ids = {getattr(cells, name) for name in CONCEPTS} - {"", "0"}
        entries += [Entry(row, concept, frozenset({OMOP})) for concept in ids]
    return entries


def match(wanted: Wanted, entries: list[Entry], version: str | None) -> Match:
    systems, known = _settled(wanted.systems, version), {min(e.systems) for e in entries if len(e.systems) == 1}
    if systems & known >= EITHER_ICD and wanted.text[0] == "E" and len(wanted.text) <= 3:
        systems = frozenset({ICD10})  # a whole category there, and none in ICD-9
    hits = [(e, system) for e in entries for system in e.systems & systems if wanted.matches(e.code, system)]
    found = {system for _, system in hits}
    if found >= EITHER_ICD or any(len(entry.systems) > 1 for entry, _ in hits):
        raise InputError(
            f"{wanted.typed} matches codes that are, or could be, of both ICD-9 and ICD-10. Both have E and V codes, "
            "with other meanings. Say which you mean with --icd-version 9 or --icd-version 10."
        )
    if OMOP in found and ICD9 in systems and any(ICD9 in entry.systems for entry in entries):
        raise InputError(
            f"{wanted.typed} is a concept id in this table, and could be an ICD-9 code too. They mean different "
            f"things. Write omop:{wanted.text} or icd9:{wanted.text}."
        )
    warning = None
    if not hits:
        warning = f"{wanted.typed} matches no diagnosis."
    elif systems & known >= EITHER_ICD:
        warning = f"{wanted.typed} could be of either ICD version, and the table has both. Only {min(found)} matched."
    return Match(frozenset(entry.row for entry, _ in hits), sorted(found), warning)


def _settled(systems: frozenset[str], version: str | None) -> frozenset[str]:
    """--icd-version decides only what the code's own form leaves open, so that one list can hold both versions."""
    return frozenset({version}) if version and systems >= EITHER_ICD else systems
