"""`notestat embed`."""

from dataclasses import dataclass, replace
from typing import Annotated, cast

import pandas as pd

from notestat.commands.embed.note_sets import join_corpora, set_attrition
from notestat.commands.embed.settings import EmbedSettings
from notestat.commands.embed.training import train
from notestat.commands.embed.vocabulary import choose_entries
from notestat.errors import InputError
from notestat.inputs.table import Table
from notestat.pipeline import tokens
from notestat.pipeline.copies import with_templates
from notestat.pipeline.notes import load_notes, open_notes_of
from notestat.pipeline.vectors import VectorsResult, tokenizer_record, write_vector_set
from notestat.report.vectors.records import EmbedRecord
from notestat.report.vectors.summary import embed_summary
from notestat.runs.command import Topic, command
from notestat.runs.result import Stored
from notestat.runs.run import Run, start_run
from notestat.vectors.word_vectors import WordVectors


@dataclass(frozen=True, repr=False, eq=False)
class EmbedResult(VectorsResult):
    """`vectors` and `vocabulary` have the same words, in the same order."""

    record: EmbedRecord
    vocabulary: Annotated[pd.DataFrame, Stored("vocabulary.parquet")]

    def summary(self) -> str:
        return embed_summary(self.record, self.folder)


def open_inputs(settings: EmbedSettings) -> list[Table]:
    """A table for each set of notes."""
    tables = [open_notes_of(set_settings) for set_settings in settings.for_each_set()]
    fingerprints = set()
    for table in tables:
        if table.fingerprint in fingerprints:
            raise InputError(f"{table.shown} is given twice. Each of its notes would count double. Give it once.")
        fingerprints.add(table.fingerprint)
    return tables


@command(EmbedSettings, Topic.VECTORS, check=open_inputs)
def embed(settings: EmbedSettings) -> EmbedResult:
    """Train word vectors on one or more sets of notes."""
    tables = open_inputs(settings)
    rules = replace(tokens.token_rules(settings), marks_gaps=settings.phrases)
    with start_run(settings, EmbedResult) as run:
        _warn_of_unused_options(run, settings)
        sets = []
        note_warnings = []
        for set_settings, table in zip(settings.for_each_set(), tables, strict=True):
            notes = load_notes(run, set_settings, table)
            sets.append(notes)
            note_warnings += notes.counts.warnings(copies_harm=None)
        run.warn(*note_warnings)

        corpora = [tokens.tokenize_corpus(run, notes, rules) for notes in with_templates(run, sets, rules)]
        vocabulary = choose_entries(run, settings, join_corpora(corpora))
        fit = train(run, settings, vocabulary.corpus, vocabulary.entries)
        written = write_vector_set(
            run,
            WordVectors(list(vocabulary.entries.word), fit.matrix, subwords=fit.subwords),
            hyperparameters=settings.hyperparameters(),
            tokenizer=tokenizer_record(dict(settings)),
            source_digest=None,
            warnings=list(dict.fromkeys(note_warnings)),
        )

        record = cast(EmbedRecord, run.base_record("embed"))
        record["counts"] = set_attrition(run, corpora, vocabulary.n_tokens)
        record["counts"]["words"] = vocabulary.attrition
        record["vectors"] = written
        if settings.phrases:
            record["phrases"] = len(vocabulary.phrases.entries)
        if fit.n_distinct_pairs is not None:
            record["distinct_pairs"] = fit.n_distinct_pairs
        if fit.losses is not None:
            record["losses"] = fit.losses
        return run.finish(EmbedResult, record, {"vocabulary": vocabulary.entries})


def _warn_of_unused_options(run: Run, settings: EmbedSettings) -> None:
    method: str = settings.method
    if "architecture" in settings.method_options():
        method = f"{method} ({settings.architecture})"
    run.warn_unused(*settings.unused_options(), because=f"the method is {method}")
    if not settings.phrases:
        run.warn_unused("phrase_threshold", because="--phrases was not given")
    if settings.drop_duplicates and len(settings.notes) > 1:
        run.warn("--drop-duplicates looks within each set of notes. A note that is in two sets counts twice.")
    if settings.copies == "once" and len(settings.notes) > 1:
        run.warn("--copies once looks within each set of notes. A patient's sentence that is in two sets counts twice.")
