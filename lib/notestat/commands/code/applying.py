"""Applying a saved model of codes. The records are streamed, so there is no limit to their number."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.attrition import Exclusion, attrition
from notestat.coding.model import CodeModel
from notestat.coding.tables import by_record
from notestat.commands.code.coders import Scorer, count_cut, scorer_of
from notestat.commands.code.records import load_records, stage_texts, stage_tokens
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.commands.code.unused import warn_of_unused_beside_model
from notestat.note_selection import NoteSelection
from notestat.pipeline import choices
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.scores import vocabulary_warnings
from notestat.pipeline.supervised import PREDICTIONS, open_encoder
from notestat.pipeline.tokens import Corpus, token_attrition, tokenize_corpus
from notestat.report.supervised.records import AppliedCoder, AppliedCoderRecord
from notestat.runs.run import Run
from notestat.spark.stages.records import stream_texts, stream_tokens
from notestat.store.location import Location
from notestat.store.run_folder import RECORD, read_record

# Some records at a time: their ids, and each one's words or text.
_Batches = Iterator[tuple[pd.DataFrame, list[Any]]]

_PREDICTIONS_SCHEMA = pa.schema(
    {
        "patient_id": pa.string(),
        "record_id": pa.string(),
        "code": pa.string(),
        "rank": pa.int64(),
        "probability": pa.float64(),
        "is_assigned": pa.bool_(),
    }
)


@dataclass
class _Totals:
    n_records: int = 0
    n_scored: int = 0
    n_cut: int = 0
    n_known_tokens: int = 0
    n_assigned: int = 0


def apply_model(run: Run, settings: CodeSettings, sources: Sources, model: CodeModel) -> AppliedCoderRecord:
    """run.json, once the predictions are written."""
    encoder = open_encoder(run, settings, model.settings["pretrained"]) if model.reads_raw_text else None
    score = scorer_of(model, settings.device, encoder)
    notes = load_records(run, settings, sources, model.selection)
    run.warn(*notes.counts.warnings(copies_harm=None))
    warn_of_unused_beside_model(run, settings, model)
    if model.selection is None:
        _compare_with_recorded_selection(run, Location.parse(str(settings.model)), notes.selection)
    if sources.unit != model.unit:
        run.warn(f"The model learnt the codes of whole {model.unit}s. Here each {sources.unit} gets its own.")

    corpus = tokenize_corpus(run, notes, model.tokenizer)
    totals = _write_predictions(run, model, score, _stream_records(run, corpus, model))
    n_tokens = corpus.counts["tokens"]
    n_known = n_tokens if model.reads_raw_text else totals.n_known_tokens
    run.warn(*vocabulary_warnings(n_known / n_tokens, model.coverage))

    counts = token_attrition([corpus], n_known) | patient_attrition(notes)
    counts["records"] = attrition(totals.n_records, {Exclusion.NO_SCORE: totals.n_records - totals.n_scored})
    record = cast(AppliedCoderRecord, run.base_record("code"))
    record["counts"] = counts
    record["applied"] = AppliedCoder(method=model.method, unit=sources.unit, assigned=totals.n_assigned)
    record["cut"] = totals.n_cut
    return record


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
    return stream_tokens(stage_tokens(run, corpus, model.words))


def _write_predictions(run: Run, model: CodeModel, score: Scorer, batches: _Batches) -> _Totals:
    """The totals over all records. One with no word that the model reads gets no codes."""
    totals = _Totals()
    with (
        run.progress.step("Assigning codes"),
        run.writer.place_for(PREDICTIONS).create() as file,
        pq.ParquetWriter(file, _PREDICTIONS_SCHEMA) as writer,
    ):
        for ids, records in batches:
            if model.reads_raw_text:
                has_words = np.array([bool(text.strip()) for text in records])
            else:
                has_words = np.array([len(words) > 0 for words in records])
                totals.n_known_tokens += sum(map(len, records))
            totals.n_records += len(records)
            totals.n_cut += count_cut(model, records)
            if has_words.any():
                log_odds = score(list(compress(records, has_words)))
                predictions = by_record(ids[has_words], model.codes, log_odds, model.threshold)
                writer.write_table(pa.Table.from_pandas(predictions, _PREDICTIONS_SCHEMA))
                totals.n_scored += len(log_odds)
                totals.n_assigned += int(predictions.is_assigned.sum())
            run.progress.report(f"{totals.n_records:,} records")
    return totals
