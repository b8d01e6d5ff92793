"""Fitting and applying each kind of coder. torch is imported only by those that need it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from notestat.coding.labels import LabelledRecords
from notestat.coding.linear import Linear, count_words, fit_linear
from notestat.coding.model import Coder
from notestat.coding.tables import attended_words
from notestat.commands.code.settings import CodeSettings
from notestat.metrics.epochs import Epoch
from notestat.metrics.multilabel import best_threshold
from notestat.prediction.tfidf import idf_of, weighted
from notestat.runs.run import Run
from notestat.schema import Ints, Singles
from notestat.store.location import Location
from notestat.store.model_folder import Arrays, pack_arrays, unpack_arrays

if TYPE_CHECKING:
    from notestat.neural.coders import CAML
    from notestat.neural.encoder import Encoder

# From records, as their words' numbers or for an encoder as text, to their log odds of each code.
Scorer = Callable[[list[Any]], Singles]


@dataclass(frozen=True)
class TrainingData:
    labelled: LabelledRecords
    words: list[str]
    tokens: dict[str, list[Ints]]  # by split: each record's places in `words`
    fingerprint: object


@dataclass(frozen=True)
class FitResult:
    coder: Coder
    validation_f1: float
    test_log_odds: Singles
    n_cut: int  # records that the coder does not read to the end
    history: list[Epoch] = field(default_factory=list)
    attention: pd.DataFrame | None = None


def scorer_of(coder: Coder, device: str, encoder: "Encoder | None" = None) -> Scorer:
    weights = coder.weights
    if coder.network:
        from notestat.neural import coders, layers

        network = coders.NETWORKS[coder.network](coders.Shape(**coder.settings))
        layers.set_weights(network, weights)
        network.to(device).eval()
        return lambda records: coders.log_odds(network, records)
    linear = Linear(weights["coefficients"], weights["intercepts"])
    if coder.reads_raw_text:
        assert encoder
        encoder.check_is(weights["probe"])
        return lambda texts: linear.log_odds(encoder.encode(_first_words(texts, coder.max_tokens)))
    idf = weights["idf"]
    return lambda records: linear.log_odds(weighted(count_words(records, len(idf)), idf))


def count_cut(coder: Coder, records: Sequence[Ints | str]) -> int:
    """How many of the records the coder does not read to the end."""
    if coder.max_tokens is None:
        return 0
    lengths = [len(record.split() if isinstance(record, str) else record) for record in records]
    return sum(length > coder.max_tokens for length in lengths)


def fit_baseline(run: Run, data: TrainingData) -> FitResult:
    """The linear machines on TF-IDF."""

    def fit() -> Arrays:
        counts = count_words(data.tokens["train"], len(data.words))
        validation_counts = count_words(data.tokens["validation"], len(data.words))
        idf = idf_of(counts)
        linear = fit_linear(
            weighted(counts, idf),
            data.labelled.truth_of("train"),
            weighted(validation_counts, idf),
            data.labelled.truth_of("validation"),
        )
        return asdict(linear) | {"idf": idf}

    weights = _staged_arrays(run, "linear", "Training linear", data.fingerprint, fit)
    return _with_threshold(data, Coder(method="linear", settings={}, threshold=0, weights=weights), "cpu")


def fit_pretrained(
    run: Run, settings: CodeSettings, data: TrainingData, encoder: "Encoder", texts: dict[str, list[str]]
) -> FitResult:
    """The linear machines on the encoder's vectors of the records' `texts`, which are by split."""

    def encode() -> Arrays:
        by_split = {}
        for split, records in texts.items():
            by_split[split] = encoder.encode(_first_words(records, settings.max_tokens), run.progress.report)
        return by_split

    inputs = [data.fingerprint, encoder.probe, settings.max_tokens]
    vectors = _staged_arrays(run, "encoded", "Encoding the records", inputs, encode)
    with run.progress.step("Training on the encoder's vectors"):
        linear = _fit_on_vectors(vectors, data.labelled)
    threshold, f1 = best_threshold(data.labelled.truth_of("validation"), linear.log_odds(vectors["validation"]))
    coder = Coder(
        method="pretrained",
        settings={"pretrained": settings.pretrained, "max_tokens": settings.max_tokens},
        threshold=threshold,
        weights=asdict(linear) | {"probe": encoder.probe},
    )
    n_cut = sum(count_cut(coder, records) for records in texts.values())
    return FitResult(coder, f1, linear.log_odds(vectors["test"]), n_cut)


def fit_network(run: Run, settings: CodeSettings, data: TrainingData, vectors: Singles | None) -> FitResult:
    """The network of --method. It starts from `vectors`, (words, dim), or else from random ones."""
    from notestat.neural import coders, layers
    from notestat.neural.training import Schedule, train_in

    method = settings.network
    assert method
    shape = coders.Shape(
        n_words=len(data.words),
        n_codes=len(data.labelled.codes),
        dim=settings.dim if vectors is None else vectors.shape[1],
        **settings.model_dump(include={"filters", "filter_width", "dropout", "word_dropout", "max_tokens"}),
    )
    training = (data.tokens["train"], data.labelled.truth_of("train"))
    validation = (data.tokens["validation"], data.labelled.truth_of("validation"))
    task = coders.coding_task(method, shape, training, validation, vectors, is_frozen=settings.freeze)
    inputs = [data.fingerprint, method, shape, vectors, settings.freeze]
    network, history = train_in(run.stages, method, inputs, task, Schedule(**settings.schedule()))

    attention = _attention(run, data, network) if isinstance(network, coders.CAML) else None
    coder = Coder(method=method, settings=asdict(shape), threshold=0, weights=layers.weights_of(network))
    return replace(_with_threshold(data, coder, settings.device), history=history, attention=attention)


def _fit_on_vectors(vectors: Arrays, labelled: LabelledRecords) -> Linear:
    """Machines for the vectors as they are, fitted on them centred and scaled."""
    # An encoder's vectors can all point nearly one way, which no penalty suits.
    centre = vectors["train"].mean(axis=0)
    scale = np.sqrt(vectors["train"].var(axis=0).sum()) + 1e-6
    fitted = fit_linear(
        (vectors["train"] - centre) / scale,
        labelled.truth_of("train"),
        (vectors["validation"] - centre) / scale,
        labelled.truth_of("validation"),
    )
    return Linear(fitted.coefficients / scale, fitted.intercepts - centre @ fitted.coefficients / scale)


def _attention(run: Run, data: TrainingData, network: "CAML") -> pd.DataFrame:
    from notestat.neural.coders import mean_attention

    min_cell_size = run.settings.min_cell_size
    with run.progress.step("Finding the words that each code attends to"):
        shareable_codes = np.flatnonzero(min_cell_size.allows(data.labelled.codes.n_patients))
        weights = mean_attention(network, data.tokens["train"], data.labelled.truth_of("train"), shareable_codes)
        return attended_words(data.labelled, data.tokens["train"], weights, data.words, min_cell_size)


def _with_threshold(data: TrainingData, coder: Coder, device: str) -> FitResult:
    """The fit, once validation has chosen its threshold. The test records are scored just as --model would."""
    score = scorer_of(coder, device)
    threshold, f1 = best_threshold(data.labelled.truth_of("validation"), score(data.tokens["validation"]))
    n_cut = sum(count_cut(coder, records) for records in data.tokens.values())
    return FitResult(coder.model_copy(update={"threshold": threshold}), f1, score(data.tokens["test"]), n_cut)


def _staged_arrays(run: Run, name: str, title: str, inputs: object, make: Callable[[], Arrays]) -> Arrays:
    """What `make` returns, kept as a stage so that the steps of a study make it once."""

    def write(folder: Location) -> None:
        (folder / "arrays.npz").write_bytes(pack_arrays(make()))

    stage = run.stages.make(name, title, inputs, write)
    return unpack_arrays((stage.folder / "arrays.npz").read_bytes())


def _first_words(texts: list[str], n_words: int | None) -> list[str]:
    return [" ".join(text.split()[:n_words]) for text in texts]
