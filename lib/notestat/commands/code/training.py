"""Training a model of codes beside the baseline: from the notes to the saved model and its evaluation."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from notestat.attrition import Exclusion, attrition
from notestat.coding.labels import LabelledRecords
from notestat.coding.model import CodeModel, save_model
from notestat.commands.code import coders, records
from notestat.commands.code.coders import FitResult, TrainingData
from notestat.commands.code.evaluation import evaluate, task_record
from notestat.commands.code.labelling import find_labels
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.commands.code.unused import warn_of_unused_in_training
from notestat.errors import InputError
from notestat.pipeline import tokens
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.copies import with_shareable_templates
from notestat.pipeline.notes import Notes
from notestat.pipeline.supervised import describe_vectors, open_encoder
from notestat.pipeline.tokens import Corpus
from notestat.pipeline.vectors import open_vectors
from notestat.report.supervised.records import CodingRecord, StartingVectors
from notestat.run_record import RunCounts
from notestat.runs.run import Run
from notestat.schema import Singles
from notestat.spark.stages.records import stream_texts, stream_tokens
from notestat.spark.transfer import driver
from notestat.text.tokenizer import TokenRules

if TYPE_CHECKING:
    from notestat.neural.encoder import Encoder

_MAX_TOKENS = 500_000_000  # training takes about 20 bytes for each


def train_model(
    run: Run, settings: CodeSettings, sources: Sources
) -> tuple[CodingRecord, dict[str, pd.DataFrame | None]]:
    """run.json and the result's tables, once the model, the predictions and the report are written."""
    encoder = open_encoder(run, settings)
    rules = tokens.token_rules(settings)
    notes = records.load_records(run, settings, sources)
    run.warn(*notes.counts.warnings(copies_harm="can put one text in both training and test"))
    warn_of_unused_in_training(run, settings, sources)
    labelling = find_labels(run, settings, sources, notes)
    labelled = labelling.labelled

    corpora = _tokenize(run, notes, labelled, rules)
    training_corpus = corpora[0]
    vocabulary = _choose_vocabulary(run, settings, training_corpus)
    vectors, vectors_record = _starting_vectors(run, settings, vocabulary, encoder)
    data = _training_data(run, labelled, corpora, list(vocabulary.word))
    fits = _fit(run, settings, data, corpora, vectors, encoder)
    model = CodeModel(
        **dict(fits[-1].coder),
        tokenizer=rules,
        unit=sources.unit,
        selection=training_corpus.notes.selection,
        coverage=vocabulary.n_tokens.sum() / training_corpus.counts["tokens"],
        codes=list(labelled.codes.index),
        words=data.words,
    )
    save_model(model, run.writer)

    lengths = [len(record) for split in data.tokens.values() for record in split]
    record = cast(CodingRecord, run.base_record("code"))
    record["counts"] = _counts(notes, corpora, labelled, sum(lengths)) | labelling.counts
    if sources.unit != "patient":  # a later record needs its copied sentences for its codes
        record["counts"]["repeated_text"]["recommends_once"] = False
    record["task"] = task_record(labelling, fits, model, settings.min_cell_size)
    record["cut"] = fits[-1].n_cut
    record["wordless"] = lengths.count(0)
    record["vectors"] = vectors_record
    return record, evaluate(run, record, labelled, fits, sources.notes)


def _tokenize(run: Run, notes: Notes, labelled: LabelledRecords, rules: TokenRules) -> list[Corpus]:
    """The training records' notes, and then the others, which lose the same templates."""
    is_training = labelled.is_in("train")
    training = with_shareable_templates(run, records.notes_of(run, notes, labelled.records[is_training]), rules)
    held_out = replace(records.notes_of(run, notes, labelled.records[~is_training]), selection=training.selection)
    corpora = [
        tokens.tokenize_corpus(run, training, rules, whose="training "),
        tokens.tokenize_corpus(run, held_out, rules, whose="held-out "),
    ]
    n_tokens = sum(corpus.counts["tokens"] for corpus in corpora)
    fix = "Train on a sample of the patients, or on one --note-type."
    driver.check_size(n_tokens, "tokens to train on", fix, _MAX_TOKENS)
    return corpora


def _choose_vocabulary(run: Run, settings: CodeSettings, training: Corpus) -> pd.DataFrame:
    """The shareable words of the training notes, the most frequent first, with their `n_tokens`."""
    words = tokens.choose_vocabulary(run, training, settings.vocab_size)
    # A word has no more patients than tokens, so the rarest need no count of patients.
    words = words[settings.min_cell_size.allows(words.n_tokens)]
    if not words.empty:
        words = settings.min_cell_size.shareable_rows(tokens.count_patients(run, training, words))
    if words.empty:
        raise InputError(
            f"No word is in the notes of {settings.min_patients} training patients. A model uses no rarer one, so "
            "that it can be shared. Add patients, or lower --min-patients."
        )
    return words.reset_index(drop=True)


def _starting_vectors(
    run: Run, settings: CodeSettings, vocabulary: pd.DataFrame, encoder: "Encoder | None"
) -> tuple[Singles | None, StartingVectors | None]:
    """A network's word vectors, with NaN for a word that has none, and their record. None for random ones."""
    words = list(vocabulary.word)
    if encoder and settings.network:
        with run.progress.step("Encoding the words"):
            matrix = encoder.encode(words, run.progress.report)
        name = str(settings.pretrained)
        record = StartingVectors(name=name, digest=name, coverage=1.0, recipe=None, source=None)
        return matrix - matrix.mean(axis=0), record
    if not settings.vectors:
        return None, None
    with run.progress.step("Reading the vectors"):
        vector_set = open_vectors(settings.vectors, settings.encoding)
    matrix = vector_set.vectors.of_words(words)
    has_vector = np.isfinite(matrix[:, 0])
    coverage = vocabulary.n_tokens[has_vector].sum() / vocabulary.n_tokens.sum()
    return matrix, describe_vectors(run, settings.vectors, vector_set, float(coverage))


def _training_data(run: Run, labelled: LabelledRecords, corpora: list[Corpus], words: list[str]) -> TrainingData:
    stages = [records.stage_tokens(run, corpus, words) for corpus in corpora]
    by_split = records.collect_by_split(labelled, stages, stream_tokens)
    fingerprint = [stages, labelled.truth.indices, labelled.truth.indptr, labelled.is_in("test")]
    return TrainingData(labelled, words, by_split, fingerprint)


def _fit(
    run: Run,
    settings: CodeSettings,
    data: TrainingData,
    corpora: list[Corpus],
    vectors: Singles | None,
    encoder: "Encoder | None",
) -> list[FitResult]:
    """The baseline, and after it any other model that was asked for. The last is the one to save."""
    fits = [coders.fit_baseline(run, data)]
    if settings.network:
        fits.append(coders.fit_network(run, settings, data, vectors))
    elif encoder:
        stages = [records.stage_texts(run, corpus, settings.max_tokens) for corpus in corpora]
        texts = records.collect_by_split(data.labelled, stages, stream_texts)
        fits.append(coders.fit_pretrained(run, settings, data, encoder, texts))
    return fits


def _counts(notes: Notes, corpora: list[Corpus], labelled: LabelledRecords, n_tokens_used: int) -> RunCounts:
    left_out = labelled.left_out
    n_patients_used = labelled.records.index.get_level_values("patient_id").nunique()
    without_record = {Exclusion.NO_RECORD: notes.counts.analysed.patients.sum() - n_patients_used}
    counts = tokens.token_attrition(corpora, n_tokens_used, left_out.n_notes.to_dict())
    counts |= patient_attrition(notes, without_record)
    counts["records"] = attrition(len(labelled.records) + left_out.n_records.sum(), left_out.n_records.to_dict())
    return counts
