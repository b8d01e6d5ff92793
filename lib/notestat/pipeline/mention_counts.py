"""From a stage of mentions to the shareable counts, and to the private table of patients by concept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.pipeline.mentions import Mentions
from notestat.report.mentions.record import MentionSummary
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.stages.mention_counts import count_by_patient
from notestat.spark.transfer import driver
from notestat.spark.transfer.packing import unpack
from notestat.store.stages import Stage
from notestat.text.terms.assertion import AFFIRMED
from notestat.text.terms.mentions import REASONS
from notestat.text.terms.tables import CountTables
from notestat.text.terms.tallies import BREAKDOWNS, added

PATIENTS_FILE = "private/patients.parquet"
MAX_CONCEPT_COLUMNS = 5000

_MAX_CELLS_AT_ONCE = 20_000_000
_BATCHES_AT_ONCE = 16
_PATIENT_COLUMNS = ["patient_id", "group", "n_notes", "n_words"]


@dataclass(frozen=True)
class MentionCounts:
    stage: Stage
    tallies: dict[str, pd.DataFrame]  # exact, by the names of `BREAKDOWNS`, with numbers in the place of names
    tables: dict[str, pd.DataFrame]  # shareable: `concepts`, `terms`, `sections`, `unmatched`, and any `groups`
    by_term: pd.DataFrame  # as the table of terms, with nothing hidden, and so private
    record: MentionSummary


def count_mentions(run: Run, mentions: Mentions) -> MentionCounts:
    stage = spark_stage(
        run, "tallies", "Counting mentions", mentions.stage, lambda: count_by_patient(mentions.by_note), packed=True
    )
    tallies = {name: _add_up(stage, name) for name in BREAKDOWNS}
    counts = CountTables(tallies, mentions.terms, run.settings.min_cell_size)
    tables = {
        "concepts": counts.concepts(),
        "terms": counts.by_term(),
        "sections": counts.by_section(mentions.sections),
        "unmatched": counts.unmatched(),
    }
    groups = mentions.notes.groups
    if len(groups) > 1:
        tables["groups"] = counts.by_group(groups.names)

    n_excluded = int(mentions.terms.is_excluded().sum())
    n_terms = len(mentions.terms) - n_excluded
    record = MentionSummary(
        n_concepts=len(mentions.terms.concepts()),
        n_terms=n_terms,
        n_held_to_case=int((mentions.terms.matches_case() & ~mentions.terms.is_excluded()).sum()),
        n_excluded_phrases=n_excluded,
        n_unnamed_terms=n_terms - int((tables["terms"].assertion == "affirmed").sum()),
        n_words=mentions.counts["words"],
        n_words_read=mentions.counts["words_read"],
        n_patients=_group_sizes(stage, groups.names),
        left_out=_left_out(run, tallies["reason"]),
        copied_share=counts.copied_share() if mentions.knows_copies else None,
    )
    return MentionCounts(stage, tallies, tables, counts.exact_by_term(), record)


def write_patients(run: Run, mentions: Mentions, counts: MentionCounts) -> None:
    """Write a row for every patient, with a column of affirmed mentions for each concept. It streams."""
    concepts = _concepts_with_columns(run, mentions, counts)
    column_of_concept = np.full(len(mentions.terms.concepts()), -1)
    column_of_concept[concepts] = np.arange(len(concepts))
    names = _column_names(mentions.terms.concepts().take(pa.array(concepts, pa.int64())).to_pylist())
    group_names = pa.array(mentions.notes.groups.names)

    own_types = [pa.string(), pa.string(), pa.int32(), pa.int32()]
    schema = pa.schema(zip([*_PATIENT_COLUMNS, *names], own_types + [pa.int32()] * len(names), strict=True))
    with run.writer.place_for(PATIENTS_FILE).create() as file, pq.ParquetWriter(file, schema) as writer:
        for patients, affirmed in _patients_in_parts(counts.stage, max(1, _MAX_CELLS_AT_ONCE // len(schema))):
            columns = column_of_concept[affirmed.concept]
            has_column = columns >= 0
            cells = np.zeros((len(names), len(patients)), np.int32)
            cells[columns[has_column], affirmed.patient[has_column]] = affirmed.n_mentions[has_column]
            patients = patients.set_column(1, "group", group_names.take(patients["group"]))
            writer.write_table(pa.table([*patients.columns, *cells], names=schema.names).cast(schema))


def _add_up(stage: Stage, name: str) -> pd.DataFrame:
    total: list[pa.Table] = []
    for batch in driver.stream(stage, [name], rows=_BATCHES_AT_ONCE):
        total = [added([*total, *map(unpack, batch[name])])]
    return total[0].to_pandas()


def _group_sizes(stage: Stage, names: Sequence[str]) -> dict[str, int]:
    sizes = np.zeros(len(names), np.int64)
    for batch in driver.stream(stage, ["patients"], rows=1):
        sizes += np.bincount(unpack(batch["patients"][0])["group"], minlength=len(names))
    return dict(zip(names, sizes.tolist(), strict=True))


def _left_out(run: Run, by_reason: pd.DataFrame) -> dict[str, int | None]:
    left_out: dict[str, int | None] = {}
    for row in by_reason.sort_values("reason").itertuples():
        if reason := REASONS[row.reason]:
            left_out[reason.value] = row.n_mentions if run.settings.min_cell_size.allows(row.n_patients) else None
    return left_out


def _concepts_with_columns(run: Run, mentions: Mentions, counts: MentionCounts) -> list[int]:
    n_concepts = len(mentions.terms.concepts())
    if n_concepts <= MAX_CONCEPT_COLUMNS:
        return list(range(n_concepts))
    run.warn(
        f"The list has {n_concepts:,} concepts. {PATIENTS_FILE} has columns only for those with an affirmed mention, "
        f"and at most for the {MAX_CONCEPT_COLUMNS:,} with most patients. The table of mentions has them all."
    )
    totals = counts.tallies["concept"]
    most_first = totals[totals.assertion == AFFIRMED].sort_values(["n_patients", "concept"], ascending=[False, True])
    return sorted(most_first.concept.head(MAX_CONCEPT_COLUMNS))


def _column_names(concepts: list[str]) -> list[str]:
    """A concept with the name of another column, such as `group`, gets an underscore after it."""
    taken = {*_PATIENT_COLUMNS, *concepts}
    names = []
    for name in concepts:
        if name in _PATIENT_COLUMNS:
            while name in taken:
                name += "_"
        names.append(name)
    return names


def _patients_in_parts(stage: Stage, max_patients: int) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
    """Tables of patients, each with its affirmed mentions by `patient`, a row of that table, and `concept`."""
    for batch in driver.stream(stage, ["patients", "affirmed"], rows=1):
        patients = unpack(batch["patients"][0])
        affirmed = unpack(batch["affirmed"][0]).to_pandas()
        for first in range(0, len(patients), max_patients):
            in_part = affirmed[affirmed.patient.between(first, first + max_patients - 1)]
            yield patients.slice(first, max_patients), in_part.assign(patient=in_part.patient - first)
