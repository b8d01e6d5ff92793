"""`model/` in a run folder, a public format: docs/run-folder.md describes it. It holds no count and no path."""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.errors import InputError
from notestat.prediction.covariates import Coding
from notestat.prediction.model import Model, Reading, Regression, Terms
from notestat.prediction.tfidf import Tfidf
from notestat.schema import SCORES
from notestat.store.location import Location
from notestat.store.run_folder import RECORD, Record, RunWriter, as_json, check_version, read_record
from notestat.text.anchors import Anchor
from notestat.text.stop_words import default_stop_words
from notestat.text.tokenizer import TokenRules

FORMAT_VERSION = 1
FOLDER = "model"
_KIND, _DESCRIPTION, _WORDS = "patient_scores", "model.json", "words.parquet"


def save_model(model: Model, writer: RunWriter, settings: Record) -> None:
    reading, rules, tfidf = model.reading, model.reading.rules, model.tfidf
    # Spelled out, so that a later default list changes no saved model.
    stop_words = default_stop_words(rules.language) if rules.stop_words is None else rules.stop_words
    tokenizer = {name: getattr(rules, name) for name in ("preset", "stem", "language", "within_sentences")}
    description = {
        "kind": _KIND,
        "format_version": FORMAT_VERSION,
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
        "tokenizer": tokenizer | {"stop_words": sorted(stop_words)},
    }
    words = {"word": reading.words, **dict(zip(SCORES, reading.weights.T, strict=True))}
    writer.write_text(f"{FOLDER}/{_DESCRIPTION}", as_json(description))
    writer.write_table(f"{FOLDER}/{_WORDS}", pd.DataFrame(words | {"idf": tfidf.idf, "tfidf": tfidf.coefficients}))


def find_model(given: Location) -> Location:
    """`given` is the run folder, or the `model` folder from it."""
    if (given / RECORD).exists():
        read_record(given)
    for folder in (given / FOLDER, given):
        if (folder / _DESCRIPTION).exists():
            return folder
    raise InputError(
        f"{given} holds no saved model. It has no {FOLDER}/{_DESCRIPTION}. "
        "With --model, name the --out folder of a predict that succeeded."
    )


def load_model(folder: Location) -> Model:
    try:
        description = json.loads((folder / _DESCRIPTION).read_text())
        check_version(folder, description["format_version"], FORMAT_VERSION)
        if description["kind"] != _KIND:
            raise InputError(
                f"{folder} holds another kind of model. Only a model of patients can score them. "
                "With --model, name the --out folder of a predict."
            )
        return _model(description, pq.read_table((folder / _WORDS).path, filesystem=folder.filesystem).to_pandas())
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, OSError, pa.ArrowException):
        raise InputError(
            f"The model in {folder} cannot be read. Its {_DESCRIPTION} or {_WORDS} is damaged or missing. "
            "Copy the whole folder again."
        ) from None


def _model(said: dict[str, Any], words: pd.DataFrame) -> Model:
    rules = TokenRules(**said["tokenizer"] | {"stop_words": frozenset(said["tokenizer"]["stop_words"])})
    anchor = Anchor(tuple(said["anchor"]["terms"]), tuple(map(tuple, said["anchor"]["phrases"])))
    return Model(
        Reading(rules, anchor, list(words["word"]), words[SCORES].to_numpy(), said["coverage"], said["period"]),
        Tfidf(words["idf"].to_numpy(), words["tfidf"].to_numpy(), **said["tfidf"]),
        Terms(said["floors"], [Coding(**coding) for coding in said["covariates"]]),
        {name: Regression(**fit) for name, fit in said["regressions"].items()},
        said["prevalence"],
        said["method"],
    )
