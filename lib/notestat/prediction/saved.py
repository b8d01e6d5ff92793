"""`model/` in a run folder, a public format: docs/run-folder.md describes it. It holds no count and no path."""

from dataclasses import asdict
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from notestat.prediction.covariates import CovariateEncoding
from notestat.prediction.model import FeatureExtractor, Model, Regression, Terms
from notestat.prediction.tfidf import Tfidf
from notestat.schema import SCORES
from notestat.store import model_folder
from notestat.store.location import Location
from notestat.store.run_folder import Record, RunWriter
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules

KIND = "patient_scores"
_WORDS = "words.parquet"


def save_model(model: Model, writer: RunWriter, settings: Record) -> None:
    reading, tfidf = model.reading, model.tfidf
    description = {
        "method": model.method,
        "prevalence": model.prevalence,
        "settings": settings,
        "anchor": asdict(reading.anchor),
        "coverage": reading.coverage,
        "period": reading.period,
        "floors": model.terms.floors,
        "covariates": [asdict(coding) for coding in model.terms.codings],
        "tfidf": {"intercept": tfidf.intercept, "inverse_penalty": tfidf.inverse_penalty},
        "regressions": {name: asdict(fit) for name, fit in model.regressions.items()},
        "tokenizer": reading.rules.as_saved(),
    }
    words = {"word": reading.words, **dict(zip(SCORES, reading.weights.T, strict=True))}
    model_folder.write_model(writer, KIND, description)
    writer.write_table(
        f"{model_folder.FOLDER}/{_WORDS}", pd.DataFrame(words | {"idf": tfidf.idf, "tfidf": tfidf.coefficients})
    )


def load_model(folder: Location) -> Model:
    with model_folder.reading_model(folder, KIND) as said:
        return _model(said, pq.read_table((folder / _WORDS).path, filesystem=folder.filesystem).to_pandas())


def _model(said: dict[str, Any], words: pd.DataFrame) -> Model:
    rules = TokenRules.from_saved(said["tokenizer"])
    anchor = Anchor(tuple(said["anchor"]["terms"]), tuple(map(tuple, said["anchor"]["phrases"])))
    return Model(
        FeatureExtractor(
            rules, anchor, list(words["word"]), words[SCORES].to_numpy(), said["coverage"], said["period"]
        ),
        Tfidf(words["idf"].to_numpy(), words["tfidf"].to_numpy(), **said["tfidf"]),
        Terms(said["floors"], [CovariateEncoding(**coding) for coding in said["covariates"]]),
        {name: Regression(**fit) for name, fit in said["regressions"].items()},
        said["prevalence"],
        said["method"],
    )
