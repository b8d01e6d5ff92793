"""--explain: for each record and assigned code, the passages that drove it. All of it goes under private/."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.coding.labels import RECORD_KEYS
from notestat.coding.model import CodeModel
from notestat.coding.passages import find_passages
from notestat.coding.words import RecordSentences
from notestat.commands.code.records import stage_sentences
from notestat.commands.code.scoring import Explainer, explainer_of
from notestat.commands.code.settings import CodeSettings
from notestat.pipeline.notes import Notes
from notestat.report.supervised.reasons import MAX_RECORDS, code_reasons_page
from notestat.runs.run import Run
from notestat.spark.stages.records import stream_sentences
from notestat.text.chunks import as_bytes
from notestat.text.passages import PASSAGE, cut_passages

PASSAGES = "private/passages.parquet"
PAGE = "private/reasons.html"

_REACH = 200  # bytes on either side, within the sentence
_COLUMNS = {
    "patient_id": pa.string(),
    "record_id": pa.string(),
    "code": pa.string(),
    "description": pa.string(),
    "probability": pa.float64(),
    "note_id": pa.string(),
    "weight": pa.float64(),
    "source": pa.string(),
    "term": pa.string(),
}


def explain(run: Run, settings: CodeSettings, model: CodeModel, notes: Notes, predictions: pd.DataFrame) -> None:
    """Writes the passages of every assigned code among `predictions`, and a page with the first records'."""
    assigned = predictions[predictions.is_assigned].reset_index(drop=True)
    stage = stage_sentences(run, notes, model.reading_rules, model.vocabularies)
    explainer = explainer_of(model, settings.device)
    rows_of_record = assigned.groupby(RECORD_KEYS).indices
    schema = pa.schema(_COLUMNS | PASSAGE)
    shown_records = assigned[RECORD_KEYS].drop_duplicates().head(MAX_RECORDS)
    shown = [schema.empty_table().to_pandas()]
    with (
        run.progress.step("Finding the passages"),
        run.writer.place_for(PASSAGES).create() as file,
        pq.ParquetWriter(file, schema) as writer,
    ):
        for ids, records in stream_sentences(stage):
            rows: list[dict[str, object]] = []
            for key, record in zip(ids.itertuples(index=False, name=None), records, strict=True):
                if key in rows_of_record:
                    rows += _rows_of(model, explainer, record, assigned.iloc[rows_of_record[key]])
            if rows:
                passages = _with_passages(pd.DataFrame(rows))
                writer.write_table(pa.Table.from_pandas(passages, schema))
                shown.append(passages.merge(shown_records))
    page = code_reasons_page(assigned.merge(shown_records), pd.concat(shown), len(rows_of_record), model.name)
    run.writer.write_text(PAGE, page)


def _rows_of(
    model: CodeModel, explainer: Explainer, record: RecordSentences, assigned: pd.DataFrame
) -> Iterator[dict[str, object]]:
    """The passages of one record, whose `assigned` codes are rows of the predictions."""
    codes = model.all_codes.get_indexer(assigned.code)
    prediction_of = dict(zip(codes, assigned.to_dict("records"), strict=True))
    for passage in find_passages(model, explainer, record, codes):
        yield {
            "description": "",
            **prediction_of[passage.code],
            **passage._asdict(),
            "code": model.all_codes[passage.code],
            "note_id": record.note_ids[passage.sentence],
            "source": "description" if passage.has_description else "model",
            "text": record.texts[passage.sentence],
        }


def _with_passages(rows: pd.DataFrame) -> pd.DataFrame:
    text, bounds = as_bytes(pa.array(rows.text, pa.string()))
    starts = bounds[:-1] + rows.start.to_numpy(np.int64)
    ends = bounds[:-1] + rows.end.to_numpy(np.int64)
    return rows[list(_COLUMNS)].join(cut_passages(text, bounds, starts, ends, _REACH).to_pandas())
