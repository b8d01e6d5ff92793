"""Which of the table's distinct codes make a case, and which exclude a patient."""

from dataclasses import dataclass

import pandas as pd

from notestat.attrition import Exclusion
from notestat.commands.cohort.settings import CohortSettings
from notestat.diagnoses.codes import ICD9, ICD10
from notestat.diagnoses.lost_zeros import NumericCodes
from notestat.diagnoses.matching import EntryIndex, match, misplaced_warning, read_entries
from notestat.errors import InputError, plural
from notestat.inputs.tables.code_columns import stated_system
from notestat.inputs.tables.code_lists import CodeSet
from notestat.inputs.tables.diagnoses import describe_codes
from notestat.pipeline.diagnoses import Diagnoses, count_codes
from notestat.report.data.cohort import CodeMatch
from notestat.runs.run import Run

_ICD_VERSIONS = {9: ICD9, 10: ICD10, None: None}
_MAX_WARNINGS_A_FILE = 5


@dataclass(frozen=True)
class _TableCodes:
    distinct: pd.DataFrame
    entries: EntryIndex
    numeric: NumericCodes
    version: str | None  # of --icd-version


@dataclass(frozen=True)
class _SetMatch:
    is_hit: pd.Series  # for each distinct code
    systems: list[str]
    warnings: list[str]  # of rows that may have been missed, or wrongly matched
    n_unmatched: int  # of the set's codes


def match_codes(
    run: Run, settings: CohortSettings, diagnoses: Diagnoses, code_sets: list[CodeSet]
) -> tuple[pd.DataFrame, dict[str, CodeMatch]]:
    """The distinct codes that matter, with `is_match` and `is_excluded`; and what each of `code_sets` matched."""
    table_codes = _read_table_codes(run, diagnoses, _ICD_VERSIONS[settings.icd_version])
    distinct = table_codes.distinct
    roles = distinct.assign(is_match=False, is_excluded=False)
    code_matches = {}
    doubts = []
    for code_set in code_sets:
        matched = _match_set(code_set, table_codes)
        if code_set.typed in settings.codes:
            roles["is_match"] |= matched.is_hit
        if code_set.typed in settings.exclude_codes:
            roles["is_excluded"] |= matched.is_hit
        doubts += matched.warnings
        run.warn(*code_set.warnings, *_unmatched_warning(code_set, matched.n_unmatched), *matched.warnings)
        n_rows = distinct.n_rows[matched.is_hit & (distinct.left_out == "")].sum()
        code_matches[code_set.shown] = CodeMatch(systems=matched.systems, rows=int(n_rows))

    if not roles.is_match.any():
        its_codes = describe_codes(count_codes(run, diagnoses), diagnoses.table, settings.min_cell_size)
        wanted = ", ".join(code_set.shown for code_set in code_sets if code_set.typed in settings.codes)
        fact = f"No diagnosis in {diagnoses.table.shown} matches {wanted}. There would be no cases."
        advice = doubts or ["Give --codes in that system, and check any --icd-version."]
        raise InputError(" ".join([fact, its_codes, *advice]))
    return roles[roles.is_match | roles.is_excluded], code_matches


def _read_table_codes(run: Run, diagnoses: Diagnoses, version: str | None) -> _TableCodes:
    # An unconfirmed diagnosis makes no case, but it keeps its patient from being a control.
    distinct = diagnoses.distinct[diagnoses.distinct.left_out.isin(["", Exclusion.UNCONFIRMED])].reset_index(drop=True)
    stated = stated_system(diagnoses.table)
    entries = read_entries(distinct, stated, version)
    run.warn(*misplaced_warning(entries, distinct.n_rows))
    return _TableCodes(distinct, EntryIndex(entries), NumericCodes.of(distinct, stated), version)


def _match_set(code_set: CodeSet, table: _TableCodes) -> _SetMatch:
    rows: set[int] = set()
    under_unknown_system: set[int] = set()
    systems = set()
    warnings = []
    n_unmatched = 0
    for wanted in code_set.codes:
        warnings += table.numeric.check(wanted)
        matched = match(wanted, table.entries, table.version)
        rows |= matched.rows
        under_unknown_system |= matched.under_unknown_system
        systems.update(matched.systems)
        n_unmatched += not matched.rows
        if matched.warning:
            warnings.append(matched.warning)

    n_more = len(warnings) - _MAX_WARNINGS_A_FILE
    if n_more > 0:
        warnings = [*warnings[:_MAX_WARNINGS_A_FILE], f"{code_set.shown} has {n_more:,} more such doubts."]
    n_unknown = table.distinct.n_rows[list(under_unknown_system - rows)].sum()
    if n_unknown:
        warnings.append(
            f"{code_set.shown} is found in {plural(n_unknown, 'row', 'rows')} under an unknown code system. A "
            "hospital's own codes can look like ICD's, so those rows do not count, and their patients can be "
            "controls. If they should count, write their system as icd9, icd10 or snomed."
        )
    is_hit = pd.Series(table.distinct.index.isin(rows), table.distinct.index)
    return _SetMatch(is_hit, sorted(systems), warnings, n_unmatched)


def _unmatched_warning(code_set: CodeSet, n_unmatched: int) -> list[str]:
    if not n_unmatched:
        return []
    if not code_set.is_file:
        return [f"{code_set.shown} matches no diagnosis."]
    verb = "matches" if n_unmatched == 1 else "match"
    return [f"{n_unmatched:,} of the {len(code_set.codes):,} codes in {code_set.shown} {verb} no diagnosis."]
