"""`notestat embed`."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Self

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.commands.embed.settings import EmbedSettings
from notestat.errors import InputError, plural
from notestat.inputs.table import Table
from notestat.pipeline import accounts
from notestat.pipeline import notes as intake
from notestat.pipeline import tokens as steps
from notestat.pipeline.vectors import VectorsResult, reading_of, write_vector_set
from notestat.report.vectors.summary import embed_summary
from notestat.runs.command import Topic, command
from notestat.runs.run import Run, flow, start_run_old
from notestat.runs.staging import spark_stage
from notestat.schema import VOCABULARY_COLUMNS, Singles
from notestat.spark.stages import contexts
from notestat.spark.transfer import driver
from notestat.store.location import Location
from notestat.store.run_folder import Record, read_table
from notestat.store.stages import fingerprint
from notestat.store.vector_file import VECTORS
from notestat.vectors.glove import train_glove
from notestat.vectors.ppmi import ppmi_svd
from notestat.vectors.word2vec import Training, train_word2vec
from notestat.vectors.word_vectors import WordVectors

_VOCABULARY = "vocabulary.parquet"


@dataclass(frozen=True, repr=False, eq=False)
class EmbedResult(VectorsResult):
    vocabulary: pd.DataFrame

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        return cls(str(folder), record, read_table(folder, record, _VOCABULARY))

    def summary(self) -> str:
        return embed_summary(self.record, self.folder)


def open_inputs(settings: EmbedSettings) -> list[Table]:
    tables = [intake.open_notes_of(own) for own in settings.for_each_set()]
    for at, table in enumerate(tables):
        if table.fingerprint in [earlier.fingerprint for earlier in tables[:at]]:
            raise InputError(f"{table.shown} is given twice. Each of its notes would count double. Give it once.")
    return tables


@command(EmbedSettings, Topic.VECTORS, check=open_inputs)
def embed(settings: EmbedSettings) -> EmbedResult:
    """Train word vectors on one or more sets of notes."""
    tables, rules = open_inputs(settings), steps.token_rules(settings)
    with start_run_old(settings, [VECTORS, _VOCABULARY], intake.locations(*tables)) as run:
        sets = [intake.load_notes(run, own, table) for own, table in zip(settings.for_each_set(), tables, strict=True)]
        corpora = [steps.tokenize_corpus(run, notes, rules) for notes in sets]
        corpus = _joined(corpora)
        vocabulary, word_flow = _choose_words(run, settings, corpus)
        is_counted = settings.method in ("glove", "ppmi-svd")
        matrix, facts = (_from_counts if is_counted else _from_notes)(run, settings, corpus, vocabulary)
        if settings.center:
            matrix = (matrix - matrix.mean(axis=0, dtype=float)).astype(np.float32)

        vectors, reading = WordVectors(list(vocabulary.word), matrix), reading_of(dict(settings))
        record = run.record(
            "embed",
            counts=_flows(run, corpora, vocabulary.n_tokens.sum()) | {"words": word_flow},
            vectors=write_vector_set(run, vectors, settings.recipe(), reading, source=None),
            **facts,
            warnings=list(dict.fromkeys(w for notes in sets for w in notes.counts.warnings(copies_harm=None))),
        )
        run.writer.write_table(_VOCABULARY, vocabulary)
        return EmbedResult(str(run.writer.folder), run.writer.finish(record), vocabulary)


def _joined(corpora: list[steps.Corpus]) -> steps.Corpus:
    """For the steps that read blocks alone. Its `notes` and `tallies` are the first set's."""
    stage = replace(corpora[0].stage, fingerprint=fingerprint([corpus.stage for corpus in corpora]))
    return replace(corpora[0], stage=stage, batches=_union([corpus.batches for corpus in corpora]))


def _choose_words(run: Run, settings: EmbedSettings, corpus: steps.Corpus) -> tuple[pd.DataFrame, Record]:
    counted = steps.choose_vocabulary(run, corpus, settings.vocab_size)
    frequent = kept = counted[counted.n_tokens >= settings.min_count]
    if len(frequent):
        kept = steps.count_patients(run, corpus, frequent).query(f"n_patients >= {settings.min_patients}")
    if len(kept) < (fewest := settings.dim + 1 if settings.method == "ppmi-svd" else 2):
        raise InputError(
            f"{plural(len(kept), 'word is', 'words are')} in the vocabulary: a word must occur {settings.min_count} "
            f"times, and in the notes of {settings.min_patients} patients. {settings.method} needs {fewest} or more. "
            f"Add notes, or lower {'--dim, ' * (fewest > 2)}--min-count or --min-patients."
        )
    left_out = {"under_min_count": len(counted) - len(frequent), "under_min_patients": len(frequent) - len(kept)}
    return kept[VOCABULARY_COLUMNS].reset_index(drop=True), flow(len(counted), **left_out)


def _from_notes(
    run: Run, settings: EmbedSettings, corpus: steps.Corpus, vocabulary: pd.DataFrame
) -> tuple[Singles, Record]:
    words, recipe = list(vocabulary.word), settings.recipe()
    stage = spark_stage(
        run,
        "shuffled",
        "Shuffling the notes",
        [corpus.stage, words, settings.seed],
        lambda: contexts.shuffled_notes(corpus.batches, words, settings.seed),
    )
    choices = ("dim", "window", "epochs", "negative", "subsample", "seed", "threads", "architecture")
    training = Training(**{name: recipe[name] for name in choices}, with_subwords=settings.method == "fasttext")
    counts = dict(zip(words, vocabulary.n_tokens.tolist(), strict=True))
    if not any(np.any((note[1:] >= 0) & (note[:-1] >= 0)) for note in contexts.stream_notes(stage)):
        raise _no_contexts()
    with run.progress.step(f"Training {settings.method}"):
        notes = partial(contexts.stream_notes, stage)
        own, as_context = train_word2vec(notes, counts, training, _reporter(run, training.epochs))
    return own + as_context if recipe.get("add_context") else own, {}


def _from_counts(
    run: Run, settings: EmbedSettings, corpus: steps.Corpus, vocabulary: pd.DataFrame
) -> tuple[Singles, Record]:
    words, sizes = list(vocabulary.word), {"window": settings.window, "n_tokens": int(vocabulary.n_tokens.sum())}
    stage = spark_stage(
        run,
        "cooccurrences",
        "Counting co-occurrences",
        [corpus.stage, words, sizes],
        lambda: contexts.count_cooccurrences(corpus.batches, words, **sizes),
        packed=True,
    )
    pairs = contexts.collect_cooccurrences(stage, len(words))
    if not len(pairs.counts):
        raise _no_contexts()
    facts = {"distinct_pairs": len(pairs.counts)}
    with run.progress.step(f"Training {settings.method}"):
        if settings.method == "ppmi-svd":
            return ppmi_svd(pairs, dim=settings.dim, seed=settings.seed), facts
        choices = {name: settings.recipe()[name] for name in ("dim", "epochs", "unseen_pairs", "seed")}
        threads = settings.threads or os.cpu_count() or 1
        matrix, losses = train_glove(pairs, **choices, threads=threads, after_epoch=_reporter(run, choices["epochs"]))
    return matrix, facts | {"losses": losses}


def _no_contexts() -> InputError:
    return InputError(
        "No note has two words of the vocabulary. A word's vector is learnt from the words around it. "
        "Check --text-col, or lower --min-count or --min-patients."
    )


def _reporter(run: Run, n_epochs: int) -> Callable[[int], None]:
    return lambda n_done: run.progress.report(f"{n_done} of {n_epochs} epochs")


def _flows(run: Run, corpora: list[steps.Corpus], n_tokens_used: int) -> Record:
    each = [
        steps.token_attrition([corpus], n_tokens_used) | accounts.patient_attrition(corpus.notes) for corpus in corpora
    ]
    if len(each) == 1:
        return each[0]
    left_out, copies = Counter[str](), Counter[str]()
    for own in each:
        left_out.update(own["notes"]["left_out"])
        copies.update(own["copies"])
    ids = _union([corpus.notes.frame.select("patient_id") for corpus in corpora])
    inputs = [corpus.stage for corpus in corpora]
    stage = spark_stage(run, "patients", "", inputs, lambda: ids.agg(F.count_distinct("patient_id").alias("n")))
    n_tokens = sum(own["tokens"]["read"] for own in each)
    return {
        "notes": flow(sum(own["notes"]["read"] for own in each), **left_out),
        "patients": flow(driver.collect(stage, "counts").n[0]),
        "tokens": flow(n_tokens, outside_vocabulary=n_tokens - n_tokens_used),
        "copies": dict(copies),
        "markup": sum(own["markup"] for own in each),
        "sets": [{key: own[key] for key in ("layout", "notes", "patients")} for own in each],
        "skipped_lines": {
            f"{role} {at}": lines for at, own in enumerate(each, 1) for role, lines in own["skipped_lines"].items()
        },
    }


def _union(frames: list[DataFrame]) -> DataFrame:
    return reduce(lambda first, second: first.union(second), frames)
