"""From a user's table to the notes that count, checked and in Spark."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from notestat.errors import InputError
from notestat.groups import Groups
from notestat.inputs.columns import Wanted
from notestat.inputs.dates import DateOrder
from notestat.inputs.staged import stage_table
from notestat.inputs.table import Table
from notestat.inputs.tables.assembly import assemble
from notestat.inputs.tables.cohort import select_cohort
from notestat.inputs.tables.exported_text import mark_exported_text, read_escapes, settle_backslashes
from notestat.inputs.tables.note_checks import check_and_group
from notestat.inputs.tables.note_counts import NoteCounts
from notestat.inputs.tables.notes import open_notes
from notestat.note_selection import NoteSelection, type_key
from notestat.pipeline import choices
from notestat.pipeline.lines import choose_cut
from notestat.pipeline.sections import section_choices
from notestat.pipeline.selection import choosable_types, select_notes
from notestat.runs.group_options import GroupOptions
from notestat.runs.run import Run
from notestat.runs.settings import CohortOptions, NotesOptions, TextOptions
from notestat.runs.staging import check_cluster, session_for, spark_stage
from notestat.spark.stages.copies import GIVEN_ID
from notestat.spark.stages.note_counts import count_notes
from notestat.spark.transfer import driver, parquet
from notestat.store.stages import Counts

# The option that names each of our columns.
_COLUMN_OPTIONS = {
    "patient_id": "patient_col",
    "text": "text_col",
    "note_id": "note_col",
    "date": "date_col",
    "note_type": "type_col",
    "encounter_id": "encounter_col",
    "author_id": "author_col",
    "codes": "codes_col",
    "split": "split_col",
}
_MAX_ROWS_TO_STREAM_FOR_SHARES = 50_000  # about half a second


@dataclass(frozen=True)
class Notes:
    """The notes that count. `frame` has `patient_id`, `group`, `text` and the other columns that were read."""

    spark: SparkSession
    frame: DataFrame
    every_note: DataFrame  # before any was left out
    n_notes: int
    fingerprint: object
    groups: Groups
    selection: NoteSelection
    training: NoteSelection | None  # that of the saved model that is applied to them
    date_order: DateOrder | None
    counts: NoteCounts  # of all that was read
    cohort_frame: DataFrame | None
    skipped_lines: dict[str, Counts]  # by file
    text_troubles: dict[str, int]  # those that the table showed, among all its notes

    @property
    def table(self) -> Table:
        return self.counts.notes


def open_notes_of(
    settings: NotesOptions,
    *,
    training: NoteSelection | None = None,
    may_lack: Collection[str] = (),
    also: Mapping[str, str | None] | None = None,
    more: Wanted | None = None,
) -> Table:
    """The table of notes, with the columns that the selection needs.

    `training` is the selection of a saved model that is to be applied. The others are as in `open_notes`.
    """
    if isinstance(settings, TextOptions):
        section_choices(settings, training)  # so that a wrong name or rule fails before Spark starts
    also = dict(also or {})
    if training and training.types:
        also.setdefault("note_type", None)
    if settings.note_type:
        also["note_type"] = "--note-type chooses notes by their type."
    if settings.since or settings.until:
        also["date"] = "--since and --until choose notes by their date."
    if choices.counts_once(settings, training):
        also.setdefault("date", None)
    named = {column: getattr(settings, option, None) for column, option in _COLUMN_OPTIONS.items()}

    def open_with(further: Sequence[str]) -> Table:
        return open_notes(
            settings.notes,
            named,
            encoding=settings.encoding,
            quoting=settings.quoting,
            patient_pattern=settings.patient_pattern,
            also=dict.fromkeys(further) | also,
            may_lack=may_lack,
            more=more,
            master=settings.master,
        )

    table = open_with(())
    may_have_types = table.layout is not None or table.has_column(settings.type_col or "note_type")
    return _with_types_and_dates(table, open_with) if may_have_types and isinstance(settings, TextOptions) else table


def _with_types_and_dates(table: Table, open_with: Callable[[Sequence[str]], Table]) -> Table:
    """`table` with the columns for the shares of copied text by note type, as far as they neither fail nor slow a run.

    A column of a type that Spark cannot read in place would send all the notes through the driver.
    """
    for columns in (("note_type", "date"), ("note_type",)):
        further = tuple(column for column in columns if column not in table.names)
        if not further:
            break
        with suppress(InputError):
            fuller = open_with(further)
            is_slower = table.frame and not fuller.frame and (table.n_rows or 0) > _MAX_ROWS_TO_STREAM_FOR_SHARES
            if not is_slower:
                return replace(fuller, only_describing=further)
    return table


def load_notes(
    run: Run,
    settings: NotesOptions,
    table: Table,
    cohort: Table | None = None,
    *,
    training: NoteSelection | None = None,
    with_note_ids: bool = False,
    other_tables: Sequence[Table | None] = (),
) -> Notes:
    """The notes that the options select, of the cohort's patients. `Sample` applies a period before index dates.

    `training` is the selection of a saved model, which is followed where the options say nothing.
    `other_tables` are those whose columns the same options name.
    """
    _warn_of_unused_options(run, settings, table, cohort, other_tables)
    check_cluster(run, settings.master, table, cohort)
    number_as = "note_id" if with_note_ids and "note_id" not in table.names else None
    staged = {"notes": stage_table(table, run.stages, "notes", number_as=number_as)}
    if cohort:
        staged["cohort"] = stage_table(cohort, run.stages, "cohort")
    spark = session_for(run, settings.master, table, cohort)
    for file in staged.values():
        run.warn(*file.warnings)
    rows = staged["notes"].frame(spark)
    cut = choose_cut(run, rows, table, settings.cut_length)
    every_note = assemble(rows, table, cut)
    every_note = mark_exported_text(every_note, settings.backslashes)
    cohort_frame = select_cohort(staged["cohort"].frame(spark), cohort) if cohort else None

    selection = _choose_selection(run, settings, every_note, table, cohort, training)
    marked = select_notes(run, every_note, table, selection, settings.date_order)
    inputs: list[object] = [table.fingerprint, number_as, cut, selection.model_dump_json(), settings.date_order]
    inputs.append(settings.backslashes)
    if "line" in table.names or (selection.drop_duplicates and not selection.period):
        marked = gather(run, marked, inputs)

    inputs = [*inputs, cohort and cohort.fingerprint]
    stage = spark_stage(run, "counts", "Checking the notes", inputs, lambda: count_notes(marked, cohort_frame))
    case_label = settings.case_label if isinstance(settings, CohortOptions) else None
    grouping = settings.grouping if isinstance(settings, GroupOptions) else None
    counts = NoteCounts(driver.collect(stage, "kinds of patient"), table, cohort)
    counts = check_and_group(counts, case_label, grouping)

    text_troubles = settle_backslashes(counts.rows)
    kept = marked.where(F.col("left_out").isNull()).drop("left_out", "n_rows")
    kept = read_escapes(kept, text_troubles)
    if "note_id" in table.names:
        kept = kept.withColumn(GIVEN_ID, F.col("note_id"))
    if not with_note_ids:
        kept = kept.drop("note_id")
    return Notes(
        spark=spark,
        frame=_with_groups(kept, cohort_frame, counts),
        every_note=marked,
        n_notes=int(counts.analysed.notes.sum()),
        fingerprint=[*inputs, with_note_ids, counts.groups.of_label],
        groups=counts.groups,
        selection=selection,
        training=training,
        date_order=settings.date_order,
        counts=counts,
        cohort_frame=cohort_frame,
        skipped_lines={role: file.skipped_lines for role, file in staged.items() if file.skipped_lines},
        text_troubles=text_troubles,
    )


def gather(run: Run, notes: DataFrame, inputs: object) -> DataFrame:
    """`notes` as a stage. That is for after a step that shuffles the text, so that it is done only once."""
    stage = spark_stage(run, "notes", "Gathering the notes", inputs, lambda: notes)
    return parquet.read_like(notes, stage.folder)


def _choose_selection(
    run: Run,
    settings: NotesOptions,
    notes: DataFrame,
    table: Table,
    cohort: Table | None,
    training: NoteSelection | None,
) -> NoteSelection:
    selection = choices.selection_from_options(settings, cohort, training)
    if training is None:
        return selection
    types_at_hand = set()
    if training.types and "note_type" in table.names:
        types_at_hand = set(choosable_types(run, notes, table).note_type.map(type_key))
    selection = choices.following_training(selection, settings, training, types_at_hand)
    run.warn(*choices.differences(selection, training))
    return selection


def _with_groups(notes: DataFrame, cohort: DataFrame | None, counts: NoteCounts) -> DataFrame:
    """The notes of the cohort's patients who are in a group, each with its `group`."""
    if cohort is None:
        return notes.withColumn("group", F.lit(0))
    if counts.n_repeated_cohort_rows:
        cohort = cohort.dropDuplicates(["patient_id"])
    members = recode_as_group(cohort, "label", counts.groups.of_label)
    return notes.join(members.select("patient_id", "group"), "patient_id")


def recode_as_group(rows: DataFrame, column: str, groups: Mapping[Any, int]) -> DataFrame:
    """Those of `rows` whose `column` is a key of `groups`, with its value as their `group`."""
    choices = [F.when(F.col(column) == value, group) for value, group in groups.items()]
    return rows.where(F.col(column).isin(list(groups))).withColumn("group", F.coalesce(*choices))


def _warn_of_unused_options(
    run: Run, settings: NotesOptions, notes: Table, cohort: Table | None, other_tables: Sequence[Table | None]
) -> None:
    columns_read = {column for table in (notes, *other_tables) if table for column in table.names}
    for column in ("date", "note_type", "encounter_id"):
        option = _COLUMN_OPTIONS[column]
        if column not in columns_read and getattr(settings, option):
            run.warn_unused(option, because="this run has no use for that column")
    if not notes.reads_file_names:
        run.warn_unused("patient_pattern", because="the notes are a table, and not a file each")
    # A cohort's covariates can be dates too.
    has_covariates = cohort is not None and any(column.startswith("covariate") for column in cohort.names)
    if "date" not in columns_read and not has_covariates:
        run.warn_unused("date_order", because="this run reads no dates")
    if not isinstance(settings, CohortOptions):
        return
    if cohort is None:
        run.warn_unused("label_col", "case_label", "index_dates", "index_date_col", because="there is no --cohort")
    elif not settings.index_dates:
        run.warn_unused("index_date_col", because="index dates are used only with --index-dates")
