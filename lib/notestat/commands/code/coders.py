"""Fitting and applying each kind of coder. torch is imported only by those that need it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from notestat.coding.labels import Labelled
from notestat.coding.linear import Linear, count_words
from notestat.coding.model import Coder
from notestat.coding.tables import attended_words
from notestat.commands.code.settings import CodeSettings
from notestat.metrics.multilabel import best_threshold
from notestat.pipeline.networks import about_vectors
from notestat.pipeline.vectors import open_vectors
from notestat.prediction.tfidf import idf_of, weighted
from notestat.runs.run import Run
from notestat.schema import Ints, Singles
from notestat.store.location import Location
from notestat.store.model_folder import Arrays, pack_arrays, unpack_arrays
from notestat.store.run_folder import Record

if TYPE_CHECKING:
    from notestat.neural.encoder import Encoder

_SHAPES_A_NETWORK = {"filters", "filter_width", "dropout", "word_dropout", "max_tokens"}

# From records, as their words' numbers or for an encoder as text, to log odds.
Apply = Callable[[list[Any]], Singles]


@dataclass(frozen=True)
class TrainingData:
    labelled: Labelled
    vocabulary: pd.DataFrame
    tokens: dict[str, list[Ints]]  # by split
    fingerprint: object


@dataclass(frozen=True)
class Start:
    """The word vectors that a network starts from."""

    matrix: Singles | None = None  # NaN for a word that has none
    about: Record | None = None
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Fitted:
    coder: Coder
    validation_f1: float
    test_log_odds: Singles
    history: list[dict[str, float]] = field(default_factory=list)
    attention: pd.DataFrame | None = None


def applier(coder: Coder, device: str, encoder: "Encoder | None" = None) -> Apply:
    weights = coder.weights
    if coder.method == "linear":
        linear, idf = Linear(weights["coefficients"], weights["intercepts"]), weights["idf"]
        return lambda texts: linear.log_odds(weighted(count_words(texts, len(idf)), idf))
    if coder.method == "pretrained":
        assert encoder
        encoder.check_is(weights["probe"])
        linear, limit = Linear(weights["coefficients"], weights["intercepts"]), coder.settings["max_tokens"]
        return lambda texts: linear.log_odds(encoder.encode(_first_words(texts, limit)))
    from notestat.neural import coders, layers

    network = coders.NETWORKS[coder.method](coders.Shape(**coder.settings))
    layers.set_weights(network, weights)
    return lambda texts: coders.log_odds(network.to(device).eval(), texts)


def fit_linear(run: Run, lesson: TrainingData) -> Fitted:
    def fit() -> Arrays:
        counts = {split: count_words(lesson.tokens[split], len(lesson.vocabulary)) for split in ("train", "validation")}
        idf = idf_of(counts["train"])
        parts = [(weighted(own, idf), lesson.labelled.truth_of(split)) for split, own in counts.items()]
        return asdict(Linear.fit(*parts)) | {"idf": idf}

    weights = _kept(run, "linear", "Training linear", lesson.fingerprint, fit)
    return _judged(lesson, Coder("linear", {}, weights, 0), "cpu")


def fit_pretrained(
    run: Run, settings: CodeSettings, lesson: TrainingData, encoder: "Encoder", texts: dict[str, list[str]]
) -> Fitted:
    def encode() -> Arrays:
        cut = {split: _first_words(own, settings.max_tokens) for split, own in texts.items()}
        return {split: encoder.encode(own, run.progress.report) for split, own in cut.items()}

    inputs = [lesson.fingerprint, encoder.probe, settings.max_tokens]
    vectors, truth = _kept(run, "encoded", "Encoding the records", inputs, encode), lesson.labelled.truth_of
    # An encoder's vectors can all point nearly one way, which no penalty suits.
    centre, scale = vectors["train"].mean(axis=0), np.sqrt(vectors["train"].var(axis=0).sum()) + 1e-6
    with run.progress.step("Training on the encoder's vectors"):
        fitted = Linear.fit(*(((vectors[split] - centre) / scale, truth(split)) for split in ("train", "validation")))
    linear = Linear(fitted.coefficients / scale, fitted.intercepts - centre @ fitted.coefficients / scale)
    threshold, f1 = best_threshold(truth("validation"), linear.log_odds(vectors["validation"]))
    needed = settings.model_dump(include={"pretrained", "max_tokens"})
    coder = Coder("pretrained", needed, asdict(linear) | {"probe": encoder.probe}, threshold)
    return Fitted(coder, f1, linear.log_odds(vectors["test"]))


def starting_vectors(run: Run, settings: CodeSettings, vocabulary: pd.DataFrame, encoder: "Encoder | None") -> Start:
    words = list(vocabulary.word)
    if encoder and settings.network:
        with run.progress.step("Encoding the words"):
            matrix = encoder.encode(words, run.progress.report)
        about = {"name": settings.pretrained, "digest": settings.pretrained, "recipe": None, "source": None}
        return Start(matrix - matrix.mean(axis=0), about | {"coverage": 1.0})
    if not settings.vectors:
        return Start()
    with run.progress.step("Reading the vectors"):
        found = open_vectors(settings.vectors, settings.encoding)
    matrix = found.vectors.of_words(words)
    coverage = vocabulary.n_tokens[np.isfinite(matrix[:, 0])].sum() / vocabulary.n_tokens.sum()
    return Start(matrix, *about_vectors(settings.vectors, found, float(coverage)))


def fit_network(run: Run, settings: CodeSettings, lesson: TrainingData, vectors: Singles | None) -> Fitted:
    from notestat.neural import coders, layers, training

    method, labelled, words = str(settings.method), lesson.labelled, list(lesson.vocabulary.word)
    sizes = {"n_words": len(words), "n_codes": len(labelled.codes)}
    dim = settings.dim if vectors is None else vectors.shape[1]
    shape = coders.Shape(**sizes, dim=dim, **settings.model_dump(include=_SHAPES_A_NETWORK))
    taught, held_out = ((lesson.tokens[split], labelled.truth_of(split)) for split in ("train", "validation"))
    task = coders.coding_task(method, shape, taught, held_out, vectors, is_frozen=settings.freeze)
    inputs = [lesson.fingerprint, method, shape, vectors, settings.freeze]
    network, history = training.train_in(run.stages, method, inputs, task, training.Schedule(**settings.schedule()))

    attention = None
    if isinstance(network, coders.CAML):
        with run.progress.step("Finding the words that each code attends to"):
            common = np.flatnonzero(labelled.codes.n_patients >= settings.min_patients)
            weights = coders.mean_attention(network, *taught, common)
            attention = attended_words(labelled, taught[0], weights, words, settings.min_patients)
    fitted = _judged(lesson, Coder(method, asdict(shape), layers.weights_of(network), 0), settings.device)
    return replace(fitted, history=history, attention=attention)


def n_cut(coder: Coder, records: list[Any]) -> int:
    """How many of the records the coder does not read to the end."""
    lengths = [len(record.split() if isinstance(record, str) else record) for record in records]
    return sum(length > coder.settings.get("max_tokens", np.inf) for length in lengths)


def _judged(lesson: TrainingData, coder: Coder, device: str) -> Fitted:
    """With its threshold. The test records are scored just as `--model` would score them."""
    apply, records = applier(coder, device), lesson.tokens
    threshold, f1 = best_threshold(lesson.labelled.truth_of("validation"), apply(records["validation"]))
    return Fitted(replace(coder, threshold=threshold), f1, apply(records["test"]))


def _kept(run: Run, name: str, title: str, inputs: object, make: Callable[[], Arrays]) -> Arrays:
    """As a stage, so that the steps of a study make them once."""

    def write(folder: Location) -> None:
        (folder / "arrays.npz").write_bytes(pack_arrays(make()))

    return unpack_arrays((run.stages.make(name, title, inputs, write).folder / "arrays.npz").read_bytes())


def _first_words(texts: list[str], n: int) -> list[str]:
    return [" ".join(text.split()[:n]) for text in texts]
