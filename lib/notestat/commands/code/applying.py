"""Applying a saved model of codes. The records are streamed, so only those that are evaluated or explained are held."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.attrition import Exclusion, attrition
from notestat.coding.likeness import new_word_warnings
from notestat.coding.model import CodeModel
from notestat.coding.tables import by_record, with_descriptions
from notestat.commands.code import describing
from notestat.commands.code.checking import Answers, find_answers
from notestat.commands.code.evaluation import Tables, evaluate_saved
from notestat.commands.code.explaining import explain
from notestat.commands.code.records import load_records, stage_texts, stage_tokens
from notestat.commands.code.scoring import Scorer, count_cut, scorer_of, with_evidence
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.commands.code.unused import warn_of_unused_beside_model
from notestat.diagnoses.categories import as_in_model
from notestat.note_selection import NoteSelection
from notestat.pipeline import choices
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.scores import vocabulary_warnings
from notestat.pipeline.supervised import PREDICTIONS, open_encoder
from notestat.pipeline.tokens import Corpus, token_attrition, tokenize_corpus
from notestat.report.supervised.records import AppliedCoder, AppliedCoderRecord
from notestat.runs.run import Run
from notestat.schema import Bools
from notestat.spark.stages.records import stream_texts, stream_tokens
from notestat.store.location import Location
from notestat.store.run_folder import RECORD, read_record

# Some records at a time: their ids, and each one's words or text.
_Batches = Iterator[tuple[pd.DataFrame, list[Any]]]

_PREDICTION_COLUMNS = {
    "patient_id": pa.string(),
    "record_id": pa.string(),
    "code": pa.string(),
    "description": pa.string(),
    "rank": pa.int64(),
    "probability": pa.float64(),
    "is_assigned": pa.bool_(),
    "is_true": pa.bool_(),
}


@dataclass
class _Totals:
    n_records: int = 0
    n_scored: int = 0
    n_cut: int = 0
    n_known_tokens: int = 0
    n_assigned: int = 0
    n_short: int = 0
    n_long: int = 0
    to_explain: list[pd.DataFrame] = field(default_factory=list)


def apply_model(
    run: Run, settings: CodeSettings, sources: Sources, model: CodeModel
) -> tuple[AppliedCoderRecord, Tables]:
    """run.json and any tables of the evaluation, once the files under private/ are written."""
    encoder = open_encoder(run, settings, model.settings["pretrained"]) if model.reads_raw_text else None
    score = scorer_of(model, settings.device, encoder)
    model = _with_given_names(run, settings, model)
    notes = load_records(run, settings, sources, model.selection)
    run.warn(*notes.counts.warnings(copies_harm=None))
    warn_of_unused_beside_model(run, settings, sources, model)
    if model.selection is None:
        _compare_with_recorded_selection(run, Location.parse(str(settings.model)), notes.selection)
    if sources.unit != model.unit:
        run.warn(f"The model learnt the codes of whole {model.unit}s. Here each {sources.unit} gets its own.")
    answers = find_answers(run, settings, sources, notes, model) if settings.has_codes else None

    corpus = tokenize_corpus(run, notes, model.reading_rules)
    totals = _write_predictions(run, model, score, _stream_records(run, corpus, model), answers, settings.explain)
    n_tokens = corpus.counts["tokens"]
    n_known = n_tokens if model.reads_raw_text else totals.n_known_tokens
    run.warn(
        *vocabulary_warnings(n_known / n_tokens, model.coverage) or new_word_warnings(n_known, n_tokens, model.coverage)
    )
    if model.lengths:
        run.warn(*model.lengths.warnings(totals.n_short, totals.n_long, totals.n_scored))
    tables = evaluate_saved(run, answers.test, answers.scores(), model, sources.notes) if answers else {}
    if settings.explain:
        explain(run, settings, model, corpus.notes, pd.concat(totals.to_explain))

    counts = token_attrition([replace(corpus, rules=model.tokenizer)], n_known) | patient_attrition(notes)
    counts["records"] = attrition(totals.n_records, {Exclusion.NO_SCORE: totals.n_records - totals.n_scored})
    record = cast(AppliedCoderRecord, run.base_record("code"))
    record["counts"] = counts | answers.labelling.counts if answers else counts
    record["applied"] = AppliedCoder(
        method=model.name, unit=sources.unit, assigned=totals.n_assigned, denied_words=model.denied_words
    )
    record["cut"] = totals.n_cut
    if answers:
        record["evaluated"] = answers.record
    return record, tables


def _with_given_names(run: Run, settings: CodeSettings, model: CodeModel) -> CodeModel:
    """The model with the names of any --descriptions, where they have one. What it takes as evidence stays."""
    listed = describing.read_lists(run, settings, model.rules_of_labels)
    if listed is None:
        return model
    run.warn("The descriptions only name the codes here. To have their words count as evidence, give them in training.")
    listed = listed.assign(label=as_in_model(listed, model.codes, model.rules_of_labels.versions))
    names = describing.names_of_learnt(run, listed, model.codes)
    if model.names is not None:
        names = names[names != ""].reindex(model.names.index).fillna(model.names)
    return model.model_copy(update={"names": names})


def _compare_with_recorded_selection(run: Run, folder: Location, selection: NoteSelection) -> None:
    """Warn of what differs from the training of a format 1 model. Only its run.json, if at hand, has its choices."""
    if not (folder / RECORD).exists():
        return
    recorded = read_record(folder)["settings"]
    training = NoteSelection(
        types=recorded["note_type"],
        since=recorded["since"],
        until=recorded["until"],
        drop_duplicates=recorded["drop_duplicates"],
        copies="keep",
        templates=None,
    )
    run.warn(*choices.differences(selection, training))


def _stream_records(run: Run, corpus: Corpus, model: CodeModel) -> _Batches:
    if model.reads_raw_text:
        return stream_texts(stage_texts(run, corpus, model.settings["max_tokens"]))
    return stream_tokens(stage_tokens(run, corpus, model.vocabularies))


def _write_predictions(
    run: Run, model: CodeModel, score: Scorer, batches: _Batches, answers: Answers | None, explains: bool
) -> _Totals:
    """The totals over all records. One with no word that the model reads gets no codes, unless it is evaluated."""
    is_absent = {"description": model.names is None, "is_true": answers is None}
    schema = pa.schema({name: kind for name, kind in _PREDICTION_COLUMNS.items() if not is_absent.get(name)})
    totals = _Totals()
    with (
        run.progress.step("Assigning codes"),
        run.writer.place_for(PREDICTIONS).create() as file,
        pq.ParquetWriter(file, schema) as writer,
    ):
        for ids, records in batches:
            is_scored = _count_words(totals, model, records)
            if answers:  # as in training, a test record with no words stays in, or the hardest would go uncounted
                is_scored |= answers.rows_of(ids) >= 0
            if is_scored.any():
                predictions = _predict(model, score, ids[is_scored], list(compress(records, is_scored)), answers)
                writer.write_table(pa.Table.from_pandas(predictions, schema))
                totals.n_scored += int(is_scored.sum())
                totals.n_assigned += int(predictions.is_assigned.sum())
            if explains:
                assigned = predictions[predictions.is_assigned] if is_scored.any() else schema.empty_table().to_pandas()
                totals.to_explain.append(assigned)
            run.progress.report(f"{totals.n_records:,} records")
    return totals


def _count_words(totals: _Totals, model: CodeModel, records: list[Any]) -> Bools:
    """Which records have a word that the model reads, once they are added to the `totals`."""
    totals.n_records += len(records)
    if model.reads_raw_text:
        totals.n_cut += count_cut(model, records)
        return np.array([bool(text.strip()) for text in records])
    lengths = np.array([len(record.words) for record in records])
    has_words = (lengths > 0) | np.array([(record.stems >= 0).any() for record in records])
    totals.n_known_tokens += int(lengths.sum())
    totals.n_cut += count_cut(model, [record.words for record in records])
    if model.lengths:
        n_short, n_long = model.lengths.count_unusual(lengths[has_words].tolist())
        totals.n_short += n_short
        totals.n_long += n_long
    return has_words


def _predict(
    model: CodeModel, score: Scorer, ids: pd.DataFrame, records: list[Any], answers: Answers | None
) -> pd.DataFrame:
    """Some records' rows of the predictions. `is_true` is null for a record that is not evaluated."""
    if model.reads_raw_text:
        log_odds = score(records)
    else:
        log_odds = model.denials.apply(lambda only: score([record.read(only_affirmed=only) for record in records]))
    scores = with_evidence(model, log_odds, records)
    if answers is None:
        return with_descriptions(by_record(ids, model.all_codes, scores, model.threshold), model.names)
    rows = answers.rows_of(ids)
    answers.keep(rows, scores)
    truth = answers.test.truth[rows] * (rows >= 0)[:, None]
    predictions = by_record(ids.assign(is_evaluated=rows >= 0), model.all_codes, scores, model.threshold, truth.tocsr())
    predictions["is_true"] = predictions.is_true.astype("boolean").where(predictions.pop("is_evaluated"))
    return with_descriptions(predictions, model.names)
