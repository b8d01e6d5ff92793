"""`notestat embed`."""

from dataclasses import dataclass
from typing import Annotated, cast

import pandas as pd

from notestat.attrition import Attrition, Exclusion, attrition
from notestat.commands.embed.note_sets import join_corpora, set_attrition
from notestat.commands.embed.settings import EmbedSettings
from notestat.commands.embed.training import train
from notestat.errors import InputError, plural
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
from notestat.schema import VOCABULARY_COLUMNS
from notestat.vectors.word_vectors import WordVectors

_MIN_WORDS = 2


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
    rules = tokens.token_rules(settings)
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
        corpus = join_corpora(corpora)
        vocabulary, word_attrition = _choose_words(run, settings, corpus)
        fit = train(run, settings, corpus, vocabulary)
        written = write_vector_set(
            run,
            WordVectors(list(vocabulary.word), fit.matrix, subwords=fit.subwords),
            hyperparameters=settings.hyperparameters(),
            tokenizer=tokenizer_record(dict(settings)),
            source_digest=None,
            warnings=list(dict.fromkeys(note_warnings)),
        )

        record = cast(EmbedRecord, run.base_record("embed"))
        record["counts"] = set_attrition(run, corpora, vocabulary.n_tokens.sum())
        record["counts"]["words"] = word_attrition
        record["vectors"] = written
        if fit.n_distinct_pairs is not None:
            record["distinct_pairs"] = fit.n_distinct_pairs
        if fit.losses is not None:
            record["losses"] = fit.losses
        return run.finish(EmbedResult, record, {"vocabulary": vocabulary})


def _warn_of_unused_options(run: Run, settings: EmbedSettings) -> None:
    method: str = settings.method
    if "architecture" in settings.method_options():
        method = f"{method} ({settings.architecture})"
    run.warn_unused(*settings.unused_options(), because=f"the method is {method}")
    if settings.drop_duplicates and len(settings.notes) > 1:
        run.warn("--drop-duplicates looks within each set of notes. A note that is in two sets counts twice.")
    if settings.copies == "once" and len(settings.notes) > 1:
        run.warn("--copies once looks within each set of notes. A patient's sentence that is in two sets counts twice.")


def _choose_words(run: Run, settings: EmbedSettings, corpus: tokens.Corpus) -> tuple[pd.DataFrame, Attrition]:
    """The words that get a vector, the most frequent first; and why the others get none."""
    counted = tokens.choose_vocabulary(run, corpus, settings.vocab_size)
    frequent = counted[counted.n_tokens >= settings.min_count]
    shareable = frequent
    if len(frequent):
        shareable = settings.min_cell_size.shareable_rows(tokens.count_patients(run, corpus, frequent))
    _check_enough_words(settings, len(shareable))
    exclusions = {
        Exclusion.UNDER_MIN_COUNT: len(counted) - len(frequent),
        Exclusion.UNDER_MIN_PATIENTS: len(frequent) - len(shareable),
    }
    return shareable[VOCABULARY_COLUMNS].reset_index(drop=True), attrition(len(counted), exclusions)


def _check_enough_words(settings: EmbedSettings, n_words: int) -> None:
    min_words = settings.dim + 1 if settings.method == "ppmi-svd" else _MIN_WORDS
    if n_words >= min_words:
        return
    options = "--min-count or --min-patients"
    if min_words > _MIN_WORDS:
        options = f"--dim, {options}"
    raise InputError(
        f"{plural(n_words, 'word is', 'words are')} in the vocabulary: a word must occur {settings.min_count} times, "
        f"and in the notes of {settings.min_patients} patients. {settings.method} needs {min_words} or more. "
        f"Add notes, or lower {options}."
    )
