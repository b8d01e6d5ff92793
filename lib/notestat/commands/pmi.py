"""`notestat pmi`."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
from pydantic import Field

from notestat.inputs.table import Table
from notestat.inputs.tables.cohort import open_cohort
from notestat.pipeline import notes as intake
from notestat.pipeline import tokens as steps
from notestat.pipeline.anchor import check_anchor_occurs
from notestat.pipeline.pairs import PAIR_TABLES, estimate_pairs
from notestat.report.pmi.page import pmi_page
from notestat.report.pmi.summary import pmi_summary
from notestat.runs.command import command
from notestat.runs.run import Result, start_run
from notestat.runs.settings import CorpusOptions, LabelOptions, TableGiven, Terms
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, Record, read_table
from notestat.text.anchors import Anchor


class PmiSettings(LabelOptions, CorpusOptions):
    cohort: TableGiven = Field(None, description="A table of patient ids and labels, to compare cases with controls.")
    anchor: Terms = Field(
        [], description="A word or phrase whose largest and smallest PMIs are shown. Several are synonyms."
    )


@dataclass(frozen=True, repr=False, eq=False)
class PmiResult(Result):
    """The run folder's tables. The contrasts are None without a cohort, and `anchor` is None without an anchor."""

    vocabulary: pd.DataFrame
    pmi: pd.DataFrame
    contrast: pd.DataFrame | None = None
    word_contrast: pd.DataFrame | None = None
    anchor: pd.DataFrame | None = None

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        return cls(str(folder), record, *(read_table(folder, record, f"{name}.parquet") for name in PAIR_TABLES))

    def summary(self) -> str:
        return pmi_summary(self.record, self.folder, self.contrast, self.word_contrast, self.anchor)


def open_inputs(settings: PmiSettings) -> tuple[Table, Table | None]:
    notes = intake.open_notes_of(settings)
    if settings.cohort is None:
        return notes, None
    return notes, open_cohort(
        settings.cohort, notes=notes, **settings.model_dump(include={"label_col", "encoding", "master"})
    )


@command(PmiSettings, check=open_inputs)
def pmi(settings: PmiSettings) -> PmiResult:
    """Estimate the PMI of every pair of words, with standard errors clustered by patient."""
    (table, cohort), rules = open_inputs(settings), steps.token_rules(settings)
    anchor = Anchor.parse(settings.anchor, rules) if settings.anchor else None
    names = [REPORT, *(f"{name}.parquet" for name in PAIR_TABLES)]

    with start_run(settings, names, intake.locations(table, cohort)) as run:
        notes = intake.load_notes(run, settings, table, cohort)
        census = notes.census
        census.check_groups()
        corpus = steps.tokenize_corpus(run, notes, rules, anchor)
        if anchor:
            check_anchor_occurs(run, corpus, anchor, settings.min_patients)
        pairs = estimate_pairs(run, settings, corpus, steps.choose_vocabulary(run, corpus, settings.vocab_size), anchor)

        no_pairs = census.count("patients", "notes > 0 and group >= 0") - pairs.found.groups.patients_with_pairs.sum()
        counts = steps.add_tallies([corpus], pairs.found.words.n_tokens.sum())
        record = run.record(
            "pmi",
            counts=counts | intake.patient_flows(notes, no_pairs=no_pairs) | pairs.counts(settings.min_patients),
            groups=pairs.groups({name: census.spread(group) for group, name in enumerate(census.group_names)}),
            warnings=census.warnings(),
            **({"anchor": pairs.anchor} if anchor else {}),
        )
        for name, made in pairs.tables.items():
            run.writer.write_table(f"{name}.parquet", made)
        run.writer.write_text(REPORT, pmi_page(record, pairs.tables))
        return PmiResult(str(run.writer.folder), run.writer.finish(record), **pairs.tables)
