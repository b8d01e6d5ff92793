"""Which of a table's codes a wanted code stands for. ICD-9's E and V codes are never taken for ICD-10's."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from notestat.diagnoses.codes import (
    EITHER_ICD,
    ICD9,
    ICD10,
    OMOP,
    WantedCode,
    system_named,
    systems_by_form,
    written_codes,
)
from notestat.errors import InputError

CONCEPTS = ["concept", "source_concept"]

_NO_CONCEPT = {"", "0"}  # OMOP's concept 0 means that none matched


class Entry(NamedTuple):
    """One code of a table. A row can hold several."""

    row: int
    code: str
    systems: frozenset[str]  # that it can be of: both ICDs where nothing says which


@dataclass(frozen=True)
class Match:
    """The rows that a wanted code stands for, and the systems in which it matched them."""

    rows: frozenset[int]
    systems: list[str]
    warning: str | None


def read_entries(distinct: pd.DataFrame, stated: str | None, version: str | None) -> list[Entry]:
    """Every code and concept of `distinct`, which has `code`, `system` and the `CONCEPTS`, as text.

    `stated` is the system that the header gives, and `version` the one that --icd-version gives.
    """
    entries = []
    for row, cells in enumerate(distinct.itertuples()):
        system_of_row = system_named(cells.system) or stated
        # A URI that we do not know may stand for a hospital's own list, whose codes can look like ICD's.
        has_uri = "://" in cells.system or cells.system.startswith("urn:")
        for code, system_in_cell in written_codes(cells.code):
            systems = _possible_systems(code, system_in_cell or system_of_row, version, has_uri=has_uri)
            entries.append(Entry(row, code, systems))
        concepts = {getattr(cells, name) for name in CONCEPTS} - _NO_CONCEPT
        entries += [Entry(row, concept, frozenset({OMOP})) for concept in concepts]
    return entries


def match(wanted: WantedCode, entries: list[Entry], version: str | None) -> Match:
    """The rows that `wanted` stands for. A code is refused where its system is open and would change them."""
    systems = _settled(wanted.systems, version)
    systems_in_table = {min(entry.systems) for entry in entries if len(entry.systems) == 1}
    could_be_either_icd = systems & systems_in_table >= EITHER_ICD
    if could_be_either_icd and wanted.text.startswith("E") and len(wanted.text) <= 3:
        systems = frozenset({ICD10})  # it is a whole category there, and none in ICD-9
        could_be_either_icd = False

    hits = []
    matched_systems = set()
    for entry in entries:
        for system in entry.systems & systems:
            if wanted.matches(entry.code, system):
                hits.append(entry)
                matched_systems.add(system)

    if matched_systems >= EITHER_ICD or any(len(entry.systems) > 1 for entry in hits):
        raise _of_either_icd(wanted)
    if OMOP in matched_systems and ICD9 in systems and any(ICD9 in entry.systems for entry in entries):
        raise _concept_or_icd9(wanted)

    warning = None
    if not hits:
        warning = f"{wanted.typed} matches no diagnosis."
    elif could_be_either_icd:
        warning = (
            f"{wanted.typed} could be of either ICD version, and the table has both. "
            f"Only {min(matched_systems)} matched."
        )
    return Match(frozenset(entry.row for entry in hits), sorted(matched_systems), warning)


def _possible_systems(code: str, stated: str | None, version: str | None, *, has_uri: bool) -> frozenset[str]:
    by_form = systems_by_form(code) - {OMOP}
    if stated:
        systems = frozenset({stated})
    elif has_uri:
        systems = frozenset()
    else:
        systems = _settled(by_form, version)
    # With its dot elsewhere, 25.01 is no beginning of 250.1.
    return systems & by_form if "." in code else systems


def _settled(systems: frozenset[str], version: str | None) -> frozenset[str]:
    """The systems that --icd-version leaves. It decides only what a code's form leaves open, so a list can mix both."""
    if version and systems >= EITHER_ICD:
        return frozenset({version})
    return systems


def _of_either_icd(wanted: WantedCode) -> InputError:
    return InputError(
        f"{wanted.typed} matches codes that are, or could be, of both ICD-9 and ICD-10. Both have E and V codes, "
        "with other meanings. Say which you mean with --icd-version 9 or --icd-version 10."
    )


def _concept_or_icd9(wanted: WantedCode) -> InputError:
    return InputError(
        f"{wanted.typed} is a concept id in this table, and could be an ICD-9 code too. They mean different "
        f"things. Write omop:{wanted.text} or icd9:{wanted.text}."
    )
