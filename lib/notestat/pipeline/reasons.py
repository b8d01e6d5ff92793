"""--explain: the terms that weigh most for each patient, with their passages. Also a model's top words."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Annotated

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from notestat.pipeline.copies import text_choice
from notestat.pipeline.scores import Scored, with_score
from notestat.prediction import reasons
from notestat.prediction.model import Model
from notestat.report.prediction.reasons import patients_page, patients_to_show
from notestat.runs.result import Result, Stored
from notestat.runs.run import Run
from notestat.runs.settings import Options
from notestat.runs.staging import hand_to_spark
from notestat.spark.stages.reasons import PASSAGES, REASONS, candidate_passages, few_and_varied, word_reasons
from notestat.spark.stages.scores import SCORED, stream_scores
from notestat.spark.transfer import driver, parquet
from notestat.store.location import Location
from notestat.store.run_folder import read_table
from notestat.store.stages import Stage

_REASONS = "private/reasons.parquet"
_PASSAGES = "private/passages.parquet"
_PAGE = "private/reasons.html"
FILES = (_REASONS, _PASSAGES, _PAGE)

_TOP_WORDS_EACH_WAY = 25


class ExplainOptions(Options):
    explain: bool = Field(
        False, description="Write under private/ the terms that weigh most for each patient, with text from the notes."
    )
    explain_words: int = Field(6, ge=1, le=100, description="How many words --explain gives for each patient.")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PatientsResult(Result):
    """What `predict` and `score` both have under `private/`. Each is None where the folder lacks it."""

    flags: Annotated[pd.DataFrame | None, Stored("private/flags.parquet")] = None

    @cached_property
    def reasons(self) -> pd.DataFrame | None:
        """With `explain`, the contributions that add up to each patient's log odds. It is read on first use."""
        return read_table(Location.parse(self.folder), self.record, _REASONS)

    @cached_property
    def passages(self) -> pd.DataFrame | None:
        """With `explain`, the text around the words of `reasons`. It is read on first use."""
        return read_table(Location.parse(self.folder), self.record, _PASSAGES)


def top_words(model: Model, training: Scored) -> pd.DataFrame:
    """`word`, `spelling` and `contribution` of the shareable words that most raise the log odds, or lower them."""
    stream = stream_scores(training.stage, len(model.extractor.words))
    parts = ((with_score(features), counts[(features.n_tokens > 0).to_numpy()]) for features, counts in stream)
    words = reasons.mean_contributions(model, parts)
    words.insert(1, "spelling", reasons.spelt_names(model, model.extractor.spellings))
    has_spelling = words.word.isin(list(model.extractor.spellings)) | reasons.is_of_anchor(model)
    words = model.min_cell_size.shareable_rows(words[has_spelling]).drop(columns="n_patients")
    words = words.assign(contribution=words.contribution.round(4))
    words = words.sort_values(["contribution", "word"], ascending=[False, True])
    raising = words[words.contribution > 0].head(_TOP_WORDS_EACH_WAY)
    lowering = words[words.contribution < 0].tail(_TOP_WORDS_EACH_WAY)
    return pd.concat([raising, lowering], ignore_index=True)


def explain(
    run: Run,
    settings: ExplainOptions,
    command: str,
    saved: Model,
    parts: list[Scored],
    covariates: pd.DataFrame,
    flags: pd.DataFrame,
) -> None:
    """Writes `FILES`, if the user asked for them. Each of `parts` is explained by the models that scored it."""
    if not settings.explain:
        run.warn_unused("explain_words", because="reasons are written only with --explain")
        return
    spark = parts[0].corpus.notes.spark
    reasons_file = run.writer.place_for(_REASONS)
    with run.progress.step("Weighing each patient's words"):
        frames = [
            _reasons_of(run, part, covariates, saved.extractor.spellings, settings.explain_words) for part in parts
        ]
        by_patient = reduce(DataFrame.union, frames).repartition("patient_id")
        parquet.write(by_patient.sortWithinPartitions("patient_id", F.desc("contribution"), "term"), reasons_file)

    passages_file = run.writer.place_for(_PASSAGES)
    with run.progress.step("Finding their passages"):
        written = parquet.read(spark, reasons_file, REASONS)
        candidates = reduce(DataFrame.union, [_candidate_passages(part, written) for part in parts])
        parquet.write(few_and_varied(candidates), passages_file)

    shown = patients_to_show(flags)
    page = patients_page(
        command,
        saved.method,
        flags,
        shown,
        reasons=_rows_of(shown.patient_id, reasons_file, REASONS),
        passages=_rows_of(shown.patient_id, passages_file, PASSAGES),
        covariates=covariates,
    )
    run.writer.write_text(_PAGE, page)


def _reasons_of(run: Run, part: Scored, covariates: pd.DataFrame, spellings: dict[str, str], n_words: int) -> DataFrame:
    """Rows of `REASONS` for the part's patients who have a score. Lazy."""
    spark = part.corpus.notes.spark
    of_words = word_reasons(parquet.read(spark, part.stage.folder, SCORED), part.models, spellings, n_words)
    features = with_score(part.features)
    by_model = []
    for weight_set, model in enumerate(part.models):
        chosen = features[features.weight_set == weight_set]
        by_model.append(reasons.other_contributions(model, chosen, covariates.reindex(chosen.index)))
    by_term = pd.concat(by_model).rename_axis(columns="term").stack(future_stack=True).dropna().rename("contribution")
    others, _ = hand_to_spark(run, spark, by_term.reset_index())
    return of_words.unionByName(others, allowMissingColumns=True)


def _candidate_passages(part: Scored, written: DataFrame) -> DataFrame:
    corpus = part.corpus
    return candidate_passages(
        corpus.notes.frame, written, part.model, corpus.rules, text_choice(corpus.notes.selection)
    )


def _rows_of(patient_ids: pd.Series, file: Location, schema: pa.Schema) -> pd.DataFrame:
    """These patients' rows of a table that Spark wrote, and that may be too large for the driver."""
    wanted = pa.array(patient_ids, pa.string())
    tables = [schema.empty_table()]
    for batch in driver.stream(Stage(file, "", {}), schema.names, rows=65_536):
        tables.append(pa.table(batch.filter(pc.is_in(batch["patient_id"], wanted))).cast(schema))
    return pa.concat_tables(tables).to_pandas()
