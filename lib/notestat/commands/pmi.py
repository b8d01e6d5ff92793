"""`notestat pmi`."""

from dataclasses import dataclass
from typing import Annotated, cast

import pandas as pd
from pydantic import Field

from notestat.attrition import Exclusion
from notestat.inputs.table import Table
from notestat.inputs.tables.note_checks import check_group_sizes
from notestat.pipeline import tokens
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.anchor import check_anchor_occurs
from notestat.pipeline.cohort import Sample, open_sample
from notestat.pipeline.groups import (
    Balance,
    balance_groups,
    list_patients,
    read_adjusted_columns,
    warn_of_patients_in_no_group,
)
from notestat.pipeline.notes import load_notes, open_notes_of
from notestat.pipeline.pairs import Pairs, estimate_pairs, tabulate_pairs, with_anchor
from notestat.pipeline.word_contrast import count_words
from notestat.report.contents import Report
from notestat.report.pmi.page import pmi_report
from notestat.report.pmi.record import PmiRecord
from notestat.report.pmi.summary import pmi_summary
from notestat.runs.command import Topic, command
from notestat.runs.group_options import GroupOptions
from notestat.runs.options import AnchorTerms, TableGiven
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run, start_run
from notestat.runs.settings import PairOptions, PeriodOptions
from notestat.store.run_folder import REPORT
from notestat.text.anchors import Anchor


class PmiSettings(GroupOptions, PeriodOptions, PairOptions):
    cohort: TableGiven = Field(
        None, description="A table of patient ids and labels, to compare cases with controls, or the groups of --by."
    )
    anchor: AnchorTerms = Field(
        [], description="A word or phrase whose largest and smallest PMIs are shown. Several are synonyms."
    )
    index_dates: bool = Field(False, description="Use only the notes before each patient's index date in the cohort.")


@dataclass(frozen=True, repr=False, eq=False)
class PmiResult(Result):
    """The run folder's tables. The contrasts and `balance` are None without a cohort, and `anchor` without one."""

    record: PmiRecord
    vocabulary: Annotated[pd.DataFrame, Stored("vocabulary.parquet")]
    pmi: Annotated[pd.DataFrame, Stored("pmi.parquet")]
    contrast: Annotated[pd.DataFrame | None, Stored("contrast.parquet")] = None
    word_contrast: Annotated[pd.DataFrame | None, Stored("word_contrast.parquet")] = None
    anchor: Annotated[pd.DataFrame | None, Stored("anchor.parquet")] = None
    balance: Annotated[pd.DataFrame | None, Stored("balance.parquet")] = None
    spellings: Annotated[pd.DataFrame | None, Stored("spellings.parquet")] = None

    _other_files = (REPORT,)

    def summary(self) -> str:
        return pmi_summary(self.record, self.folder, self._tables())

    def _report(self) -> Report:
        return pmi_report(self.record, self._tables())


def open_inputs(settings: PmiSettings) -> tuple[Table, Table | None]:
    """The notes and any cohort."""
    if settings.cohort is None:
        return open_notes_of(settings), None
    return open_sample(settings, settings.adjusted_columns, "It was named in --adjust. Correct it.")


@command(PmiSettings, Topic.PAIRS, check=open_inputs)
def pmi(settings: PmiSettings) -> PmiResult:
    """Find which words go together (their pointwise mutual information), and which words and pairs differ by group."""
    table, cohort = open_inputs(settings)
    rules = tokens.token_rules(settings)
    anchor = Anchor.parse(settings.anchor, rules) if settings.anchor else None

    with start_run(settings, PmiResult) as run:
        notes = load_notes(run, settings, table, cohort)
        check_group_sizes(notes.counts)
        run.warn(*notes.counts.warnings())
        if cohort is None:
            run.warn_unused("gap_days", "lookback_days", "common_shift", because="there is no --cohort")
        sample = list_patients(run, settings, notes)
        if sample:
            notes = sample.notes
        warn_of_patients_in_no_group(run, settings, notes, sample)
        covariates = read_adjusted_columns(run, settings, notes, sample)

        corpus = tokens.tokenize_corpus(run, notes, rules, anchor)
        if anchor:
            check_anchor_occurs(run, corpus, anchor)
        frequent = tokens.choose_vocabulary(run, corpus, settings.vocab_size)
        balance = Balance()
        word_counts = None
        if notes.groups.contrasts():
            word_counts = count_words(run, corpus, with_anchor(frequent, anchor))
            balance = balance_groups(run, settings, corpus, word_counts, covariates)
        estimated = estimate_pairs(run, settings, corpus, frequent, anchor, adjustment=balance.adjustment)
        pairs = tabulate_pairs(run, settings, corpus, estimated, anchor, word_counts)

        tables = pairs.tables if balance.table is None else pairs.tables | {"balance": balance.table}
        record = _record(run, corpus, sample, pairs, balance)
        return run.finish(PmiResult, record, tables)


def _record(run: Run, corpus: tokens.Corpus, sample: Sample | None, pairs: Pairs, balance: Balance) -> PmiRecord:
    notes = corpus.notes
    n_patients = len(sample.patients) if sample else notes.counts.analysed.patients.sum()
    without_pairs = {Exclusion.NO_PAIRS: n_patients - pairs.estimates.groups.patients_with_pairs.sum()}
    n_tokens = pairs.estimates.words.n_tokens.sum()
    counts = tokens.token_attrition([corpus], n_tokens, sample.notes_left_out if sample else {})
    counts |= patient_attrition(notes, sample.patients_left_out if sample else {}, without_pairs)
    counts |= pairs.attrition(run.settings.min_cell_size)
    spreads = sample.spreads(sample.patients) if sample else notes.counts.spreads()

    record = cast(PmiRecord, run.base_record("pmi"))
    record["counts"] = counts
    record["groups"] = pairs.group_records(spreads)
    if notes.groups.contrasts():
        record["reference"] = notes.groups.names[notes.groups.reference]
        record["common_shift"] = pairs.shifts
        record["word_test"] = pairs.word_tests
    if balance.adjustment:
        record["adjusted_for"] = list(balance.adjusted_for)
        # Whole numbers, since the counts in a category's small cells could be worked out from exact ones.
        for group, size in zip(record["groups"].values(), pairs.estimates.groups.effective_patients, strict=True):
            group["effective_patients"] = round(size)
    if pairs.anchor:
        record["anchor"] = pairs.anchor
    if notes.selection.period:
        record["period"] = notes.selection.period.model_dump()
    return record
