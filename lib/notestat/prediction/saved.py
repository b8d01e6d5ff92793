"""`model/` in a run folder, a public format (docs/reference/run-folder.md). It holds no count and no path."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
import pyarrow.parquet as pq
from pydantic import BaseModel

from notestat.note_selection import NoteSelection, Period
from notestat.prediction.covariates import CovariateEncoding
from notestat.prediction.model import FeatureExtractor, Model, Regression, Terms, TrainingSettings
from notestat.prediction.tfidf import Tfidf
from notestat.schema import SCORES
from notestat.store import model_folder
from notestat.store.location import Location
from notestat.store.run_folder import RunWriter, read_record
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules

KIND = "patient_scores"
_WORDS = "words.parquet"
FILES = (f"{model_folder.FOLDER}/model.json", f"{model_folder.FOLDER}/{_WORDS}")


class _TfidfDescription(BaseModel, frozen=True):
    intercept: float
    inverse_penalty: float


class ModelDescription(BaseModel, frozen=True):
    """model.json: all of a model but what it holds for each word."""

    method: str
    prevalence: float
    settings: TrainingSettings
    anchor: Anchor
    coverage: float
    period: Period | None  # all that format 1 kept of the selection
    selection: NoteSelection | None = None  # from format 2 on
    floors: dict[str, float] | None
    centres: dict[str, float] = {}
    covariates: list[CovariateEncoding]
    tfidf: _TfidfDescription
    regressions: dict[str, Regression]
    tokenizer: dict[str, Any]

    @classmethod
    def of(cls, model: Model) -> Self:
        extractor = model.extractor
        return cls(
            method=model.method,
            prevalence=model.prevalence,
            settings=model.settings,
            anchor=extractor.anchor,
            coverage=extractor.coverage,
            period=extractor.selection.period,
            selection=extractor.selection,
            floors=model.terms.floors,
            centres=model.terms.centres,
            covariates=model.terms.encodings,
            tfidf=_TfidfDescription.model_validate(model.tfidf, from_attributes=True),
            regressions=model.regressions,
            tokenizer=extractor.rules.as_saved(),
        )

    def with_words(self, words: pd.DataFrame) -> Model:
        """The model that this describes. `words` is words.parquet."""
        extractor = FeatureExtractor(
            selection=self.selection or NoteSelection(period=self.period, copies="keep", templates=None),
            rules=TokenRules.from_saved(self.tokenizer),
            anchor=self.anchor,
            words=list(words["word"]),
            weights=words[SCORES].to_numpy(),
            coverage=self.coverage,
            spellings=words.set_index("word").get("spelling", pd.Series()).dropna().to_dict(),
        )
        tfidf = Tfidf(words["idf"].to_numpy(), words["tfidf"].to_numpy(), **self.tfidf.model_dump())
        terms = Terms(self.floors, self.covariates, self.centres)
        return Model(extractor, tfidf, terms, self.regressions, self.prevalence, self.method, self.settings)


@dataclass(frozen=True)
class LoadedModel:
    model: Model
    # For a model of format 1, the choices that it did not keep, if the run.json of its training lies beside it.
    selection_in_run_record: NoteSelection | None


def save_model(model: Model, writer: RunWriter) -> None:
    """Writes model/model.json and model/words.parquet."""
    model_folder.write_model(writer, KIND, ModelDescription.of(model).model_dump(mode="json"))
    words = pd.DataFrame(model.extractor.weights, columns=SCORES)
    words.insert(0, "word", model.extractor.words)
    words["idf"] = model.tfidf.idf
    words["tfidf"] = model.tfidf.coefficients
    words["spelling"] = [model.extractor.spellings.get(word) for word in model.extractor.words]
    writer.write_table(f"{model_folder.FOLDER}/{_WORDS}", words)


def load_model(folder: Location) -> LoadedModel:
    """The model in `folder`, of any format so far. Raises InputError if it is damaged, or of another kind."""
    with model_folder.reading_model(folder, KIND) as stored:
        description = ModelDescription.model_validate(stored)
        words = pq.read_table((folder / _WORDS).path, filesystem=folder.filesystem).to_pandas()
        model = description.with_words(words)
    keeps_selection = description.selection is not None
    return LoadedModel(model, None if keeps_selection else _selection_in_run_record(folder))


def _selection_in_run_record(folder: Location) -> NoteSelection | None:
    """Training's choice of notes, but for their period, or None if no run.json of a `predict` tells it."""
    try:
        record = read_record(folder.parent)
        if record["command"] != "predict" or folder.name != model_folder.FOLDER:
            return None
        settings = record["settings"]
        return NoteSelection(
            types=settings["note_type"],
            since=settings["since"],
            until=settings["until"],
            drop_duplicates=settings["drop_duplicates"],
        )
    except (ValueError, KeyError, OSError):  # a model can be shared alone, and scores without it
        return None
