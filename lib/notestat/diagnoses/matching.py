"""Which of a table's codes a wanted code stands for. ICD-9's E and V codes are never taken for ICD-10's."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from notestat.diagnoses.codes import (
    CATEGORY_LENGTH,
    EITHER_ICD,
    ICD9,
    ICD10,
    OMOP,
    system_named,
    systems_by_form,
    written_codes,
)
from notestat.diagnoses.wanted import WantedCode
from notestat.errors import InputError, plural

CONCEPTS = ["concept", "source_concept"]

_NO_CONCEPT = {"", "0"}  # OMOP's concept 0 means that none matched


class Entry(NamedTuple):
    """One code of a table. A row can hold several."""

    row: int
    code: str
    systems: frozenset[str]  # that it can be of: both ICDs where nothing says which
    is_misplaced: bool = False  # the table gives it one ICD version, and it can only be of the other
    has_unknown_system: bool = False


class EntryIndex:
    """A table's entries by category, so that a long list of wanted codes need not try each on all."""

    def __init__(self, entries: list[Entry]) -> None:
        self.sure_systems = {min(entry.systems) for entry in entries if len(entry.systems) == 1}
        self.could_have_icd9 = any(ICD9 in entry.systems for entry in entries)
        self._entries = entries
        self._by_category = defaultdict(list)
        for entry in entries:
            self._by_category[entry.code.replace(".", "")[:CATEGORY_LENGTH]].append(entry)

    def near(self, wanted: WantedCode) -> list[Entry]:
        """The entries that `wanted` could stand for."""
        return self._by_category.get(wanted.category, []) if wanted.category else self._entries


@dataclass(frozen=True)
class Match:
    """The rows that a wanted code stands for, and the systems in which it matched them."""

    rows: frozenset[int]
    systems: list[str]
    warning: str | None
    under_unknown_system: frozenset[int]  # the rows that it would stand for, were their system known


def read_entries(distinct: pd.DataFrame, stated: str | None, version: str | None) -> list[Entry]:
    """Every code and concept of `distinct`, which has `code`, `system` and the `CONCEPTS`, as text.

    `stated` is the system that the header gives, and `version` the one that --icd-version gives.
    """
    codes_by_row = [written_codes(cell) for cell in distinct.code]
    # A header that some codes belie is a poor guide to the others, so the flag goes before it.
    is_belied = any(_is_of_other_icd(code, stated) for codes in codes_by_row for code, _ in codes)
    entries = []
    for row, cells in enumerate(distinct.itertuples()):
        system_of_row = system_named(cells.system)
        # A URI that we do not know may stand for a hospital's own list, whose codes can look like ICD's.
        has_uri = "://" in cells.system or cells.system.startswith("urn:")
        for code, system_in_cell in codes_by_row[row]:
            is_open = is_belied and systems_by_form(code) >= EITHER_ICD
            of_header = version if version and is_open else stated
            entries.append(_entry(row, code, system_in_cell or system_of_row or of_header, version, has_uri=has_uri))
        concepts = {getattr(cells, name) for name in CONCEPTS} - _NO_CONCEPT
        entries += [Entry(row, concept, frozenset({OMOP})) for concept in concepts]
    return entries


def misplaced_warning(entries: list[Entry], n_rows: pd.Series) -> list[str]:
    """A warning, if some codes were not read in the version that the table gives them. `n_rows` is by `Entry.row`."""
    rows = {entry.row for entry in entries if entry.is_misplaced}
    if not rows:
        return []
    return [
        f"In {plural(n_rows.iloc[list(rows)].sum(), 'row', 'rows')} a code can only be of the other ICD version than "
        "the table says, and was read so. E and V codes that could be of either follow the table, though "
        "--icd-version goes before a column's name."
    ]


def match(wanted: WantedCode, entries: EntryIndex, version: str | None) -> Match:
    """The rows that `wanted` stands for. A code is refused where its system is open and would change them."""
    systems = _settled(wanted.systems, version)
    could_be_either_icd = systems & entries.sure_systems >= EITHER_ICD
    if could_be_either_icd and wanted.text.startswith("E") and len(wanted.text) <= CATEGORY_LENGTH:
        systems = frozenset({ICD10})  # it is a whole category there, and none in ICD-9
        could_be_either_icd = False

    hits = []
    matched_systems = set()
    under_unknown_system = set()
    for entry in entries.near(wanted):
        for system in entry.systems & systems:
            if wanted.matches(entry.code, system):
                hits.append(entry)
                matched_systems.add(system)
        if entry.has_unknown_system:
            could_be_of = systems & systems_by_form(entry.code)
            if any(wanted.matches(entry.code, system) for system in could_be_of):
                under_unknown_system.add(entry.row)

    if matched_systems >= EITHER_ICD or any(len(entry.systems) > 1 for entry in hits):
        raise _of_either_icd(wanted)
    if OMOP in matched_systems and ICD9 in systems and entries.could_have_icd9:
        raise _concept_or_icd9(wanted)

    warning = None
    if hits and could_be_either_icd:
        warning = (
            f"{wanted.typed} could be of either ICD version, and the table has both. "
            f"Only {min(matched_systems)} matched."
        )
    rows = frozenset(entry.row for entry in hits)
    return Match(rows, sorted(matched_systems), warning, frozenset(under_unknown_system))


def _entry(row: int, code: str, stated: str | None, version: str | None, *, has_uri: bool) -> Entry:
    by_form = systems_by_form(code) - {OMOP}
    if _is_of_other_icd(code, stated):
        return Entry(row, code, by_form, is_misplaced=True)
    if not stated and has_uri:
        return Entry(row, code, frozenset(), has_unknown_system=True)
    systems = frozenset({stated}) if stated else _settled(by_form, version)
    # With its dot elsewhere, 25.01 is no beginning of 250.1.
    return Entry(row, code, systems & by_form if "." in code else systems)


def _is_of_other_icd(code: str, stated: str | None) -> bool:
    if stated not in EITHER_ICD or len(code) < CATEGORY_LENGTH:
        return False
    return systems_by_form(code) - {OMOP} == EITHER_ICD - {stated}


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
