"""`notestat pmi`."""

from dataclasses import dataclass
from typing import Annotated, Self

import pandas as pd
from pydantic import BeforeValidator, Field

from notestat.cooccurrence import tables
from notestat.cooccurrence.contrast import FEWEST_WRITERS
from notestat.cooccurrence.estimates import Estimates
from notestat.cooccurrence.tiles import Tiling
from notestat.errors import InputError
from notestat.inputs.cohort import open_cohort
from notestat.report.summaries import pmi_summary
from notestat.spark.estimates import collect_estimates, estimate_tiles
from notestat.store.location import Location
from notestat.store.run_folder import Record, read_table
from notestat.text.anchors import Anchor
from notestat.workflows import corpus as steps
from notestat.workflows.anchor import anchor_record, anchor_table, check_anchor_occurs
from notestat.workflows.commands import command
from notestat.workflows.options import CorpusOptions, TableGiven
from notestat.workflows.runs import Result, Run, flow, start_run

_TABLES = ("vocabulary", "pmi", "contrast", "word_contrast", "anchor")


class PmiSettings(CorpusOptions):
    cohort: TableGiven = Field(None, description="A table of patient ids and labels, to compare cases with controls.")
    label_col: str = Field("label", description="The cohort's column of labels: 1 for a case, 0 for a control.")
    anchor: Annotated[list[str], BeforeValidator(lambda terms: [terms] if isinstance(terms, str) else terms or [])] = (
        Field([], description="A word or phrase whose largest and smallest PMIs are shown. Several are synonyms.")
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
        return cls(str(folder), record, *(read_table(folder, record, f"{name}.parquet") for name in _TABLES))

    def summary(self) -> str:
        return pmi_summary(self.record, self.folder, self.contrast, self.word_contrast, self.anchor)


@command(PmiSettings)
def pmi(settings: PmiSettings) -> PmiResult:
    """Estimate the PMI of every pair of words, with standard errors clustered by patient."""
    notes_table, cohort = steps.open_notes_of(settings), None
    if settings.cohort is not None:
        cohort = open_cohort(
            settings.cohort, notes=notes_table, label_col=settings.label_col, encoding=settings.encoding
        )
    rules = steps.token_rules(settings)
    anchor = Anchor.parse(settings.anchor, rules) if settings.anchor else None

    with start_run(settings, [f"{name}.parquet" for name in _TABLES], steps.locations(notes_table, cohort)) as run:
        notes = steps.load_notes(run, settings.master, notes_table, cohort)
        notes.census.check_groups()
        corpus = steps.tokenize_corpus(run, notes, rules, anchor)
        if anchor:
            check_anchor_occurs(run, corpus, anchor, settings.min_patients)
        frequent = steps.choose_vocabulary(run, corpus, settings.vocab_size)
        vocabulary = list(frequent.word)
        if anchor and anchor.token not in vocabulary:
            vocabulary.append(anchor.token)
        found = _estimate(run, settings, corpus, vocabulary, n_tokens=int(frequent.n_tokens.sum()))

        groups, bound = notes.census.group_names, settings.min_patients
        made = {
            "vocabulary": tables.vocabulary_table(found.words, vocabulary, bound),
            "pmi": tables.pmi_table(found, vocabulary, groups, bound),
        }
        facts: Record = {"counts": _counts(corpus, found, len(vocabulary), bound), "groups": _groups(corpus, found)}
        facts["warnings"] = notes.census.warnings()
        if cohort:
            made["contrast"] = tables.contrast_table(found, vocabulary, bound)
            made["word_contrast"] = tables.word_contrast_table(found, vocabulary, bound)
        if anchor:
            made["anchor"] = anchor_table(run, corpus, anchor, made["pmi"], bound)
            own = found.words[found.words.word == vocabulary.index(anchor.token)]
            facts["anchor"] = anchor_record(anchor, own, groups, bound)
        for name, table in made.items():
            run.writer.write_table(f"{name}.parquet", table)
        return PmiResult(str(run.writer.folder), run.finish("pmi", **facts), **made)


def _estimate(
    run: Run, settings: PmiSettings, corpus: steps.Corpus, vocabulary: list[str], *, n_tokens: int
) -> Estimates:
    groups = corpus.notes.census.group_names
    tiling = Tiling.sized_for(n_tokens=n_tokens, window=settings.window)
    # Every row of the contrast counts towards the q-values, even one that is then hidden.
    fewest_writers = min(settings.min_patients, FEWEST_WRITERS) if len(groups) > 1 else settings.min_patients
    choices = {"window": settings.window, "n_groups": len(groups), "fewest_writers": fewest_writers}
    stage = steps.spark_stage(
        run,
        "estimates",
        "Estimating pairs",
        [corpus.stage, vocabulary, tiling, choices],
        lambda: estimate_tiles(corpus.blocks, vocabulary, tiling, **choices),
        packed=True,
    )
    found = collect_estimates(stage, tiling)
    for name, n in zip(groups, found.groups.patients_with_pairs, strict=True):
        if n < 2:
            raise InputError(
                f"{'A single' if n else 'No'} patient{'' if name == 'all' else f' of the {name} group'} has a pair "
                "of words. Standard errors need two or more such patients; the other notes are empty or have at "
                "most one word of the vocabulary. Add notes, check --text-col, or raise --vocab-size."
            )
    return found


def _counts(corpus: steps.Corpus, found: Estimates, n_words: int, bound: int) -> Record:
    census = corpus.notes.census
    n_with_notes, n_in_groups = (
        census.count("patients", "has_notes"),
        census.count("patients", "has_notes and group >= 0"),
    )
    no_pairs = n_in_groups - found.groups.patients_with_pairs.sum()
    outside = {"not_in_cohort": n_with_notes - n_in_groups} if census.cohort else {}
    counts = corpus.counts(found.words.n_tokens.sum()) | {"patients": flow(n_with_notes, **outside, no_pairs=no_pairs)}
    if census.cohort:
        listed = census.count("cohort_rows")
        counts["cohort"] = flow(listed, no_notes=listed - n_in_groups, no_pairs=no_pairs)
    n_shown_words = (found.words.groupby("word").n_patients.sum() >= bound).sum()
    n_pairs, n_shown_pairs = found.groups.distinct_pairs.sum(), (found.pairs.n_patients >= bound).sum()
    return counts | {
        "words": flow(n_words, under_min_patients=n_words - n_shown_words),
        "pairs": flow(n_pairs, under_min_patients=n_pairs - n_shown_pairs),
    }


def _groups(corpus: steps.Corpus, found: Estimates) -> Record:
    census = corpus.notes.census
    return {
        name: {"patients": row.patients_with_pairs, "ordered_pairs": row.n_pairs, **census.spread(row.group)}
        for name, row in zip(census.group_names, found.groups.itertuples(), strict=True)
    }
