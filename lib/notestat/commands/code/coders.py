"""Fitting each kind of coder on the training records. torch is imported only by those that need it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from notestat.coding.labels import LabelledRecords
from notestat.coding.linear import Linear, count_words, fit_linear
from notestat.coding.model import Coder
from notestat.coding.phrases import NetworkPhrases, choose_phrases
from notestat.coding.tables import attended_words, patient_numbers
from notestat.coding.words import RecordWords
from notestat.commands.code.scoring import count_cut, first_words, scorer_of
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.vocabulary import Start
from notestat.metrics.epochs import Epoch
from notestat.prediction.tfidf import idf_of, weighted
from notestat.runs.run import Run
from notestat.schema import Ints, Singles
from notestat.store.location import Location
from notestat.store.model_folder import Arrays, pack_arrays, unpack_arrays

if TYPE_CHECKING:
    from notestat.neural.coders import CAML
    from notestat.neural.encoder import Encoder


@dataclass(frozen=True)
class TrainingData:
    labelled: LabelledRecords
    words: list[str]
    records: dict[str, list[RecordWords]]  # by split
    fingerprint: object

    @cached_property
    def tokens(self) -> dict[str, list[Ints]]:
        """By split, all of each record's words."""
        return {split: [record.words for record in records] for split, records in self.records.items()}


@dataclass(frozen=True)
class Trained:
    """A coder whose threshold is yet to be chosen."""

    coder: Coder
    # Of the records of a held-out split, and whether only their affirmed words count. It scores just as --model would.
    log_odds: Callable[[str, bool], Singles]
    n_cut: int = 0  # records that the coder does not read to the end
    history: list[Epoch] = field(default_factory=list)
    attention: pd.DataFrame | None = None
    n_phrases: int = 0  # that a network reads beside the words


def fit_baseline(run: Run, data: TrainingData) -> Trained:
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
    coder = Coder(method="linear", settings={}, weights=weights)
    return Trained(coder, _held_out_scorer(data, coder, "cpu"))


def fit_pretrained(
    run: Run, settings: CodeSettings, data: TrainingData, encoder: "Encoder", texts: dict[str, list[str]]
) -> Trained:
    """The linear machines on the encoder's vectors of the records' `texts`, which are by split."""

    def encode() -> Arrays:
        by_split = {}
        for split, records in texts.items():
            by_split[split] = encoder.encode(first_words(records, settings.max_tokens), run.progress.report)
        return by_split

    inputs = [data.fingerprint, encoder.probe, settings.max_tokens]
    vectors = _staged_arrays(run, "encoded", "Encoding the records", inputs, encode)
    with run.progress.step("Training on the encoder's vectors"):
        linear = _fit_on_vectors(vectors, data.labelled)
    coder = Coder(
        method="pretrained",
        settings={"pretrained": settings.pretrained, "max_tokens": settings.max_tokens},
        weights=asdict(linear) | {"probe": encoder.probe},
    )
    n_cut = sum(count_cut(coder, records) for records in texts.values())
    return Trained(coder, lambda split, _: linear.log_odds(vectors[split]), n_cut)


def fit_network(run: Run, settings: CodeSettings, data: TrainingData, start: Start | None) -> Trained:
    """The network of --method. Without a `start`, its word vectors are random."""
    from notestat.neural import coders, layers
    from notestat.neural.training import Schedule, train_in

    method = settings.network
    assert method
    phrases, vectors = _with_phrases(run, data, start)
    entries = data.words + phrases.names(data.words)
    shape = coders.Shape(
        n_words=len(entries),
        n_codes=len(data.labelled.codes),
        dim=settings.dim if vectors is None else vectors.shape[1],
        **settings.model_dump(include={"filters", "filter_width", "dropout", "word_dropout", "max_tokens"}),
    )
    training = (phrases.read(data.tokens["train"]), data.labelled.truth_of("train"))
    validation = (phrases.read(data.tokens["validation"]), data.labelled.truth_of("validation"))
    task = coders.coding_task(method, shape, training, validation, vectors, is_frozen=settings.freeze)
    inputs = [data.fingerprint, method, shape, vectors, phrases.runs, settings.freeze]
    network, history = train_in(run.stages, method, inputs, task, Schedule(**settings.schedule()))

    attention = _attention(run, data, network, training[0], entries) if isinstance(network, coders.CAML) else None
    coder = Coder(method=method, settings=asdict(shape), weights=layers.weights_of(network) | phrases.as_arrays())
    n_cut = sum(count_cut(coder, records) for records in data.tokens.values())
    return Trained(coder, _held_out_scorer(data, coder, settings.device), n_cut, history, attention, len(phrases.runs))


def _with_phrases(run: Run, data: TrainingData, start: Start | None) -> tuple[NetworkPhrases, Singles | None]:
    """The phrases that a network reads, and the starting vectors of the words and then of those."""
    if not (start and start.source and start.source.phrases):
        return NetworkPhrases.saved_in({}, len(data.words)), start.matrix if start else None
    patients = patient_numbers(data.labelled.records_of("train"))
    phrases, matrix = choose_phrases(
        start.source, data.words, data.tokens["train"], patients, run.settings.min_cell_size
    )
    return phrases, np.vstack([start.matrix, matrix])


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


def _attention(run: Run, data: TrainingData, network: "CAML", texts: list[Ints], entries: list[str]) -> pd.DataFrame:
    from notestat.neural.coders import mean_attention

    min_cell_size = run.settings.min_cell_size
    with run.progress.step("Finding the words that each code attends to"):
        shareable_codes = np.flatnonzero(min_cell_size.allows(data.labelled.codes.n_patients))
        weights = mean_attention(network, texts, data.labelled.truth_of("train"), shareable_codes)
        return attended_words(data.labelled, texts, weights, entries, min_cell_size)


def _held_out_scorer(data: TrainingData, coder: Coder, device: str) -> Callable[[str, bool], Singles]:
    score = scorer_of(coder, device)

    @cache
    def log_odds(split: str, only_affirmed: bool) -> Singles:
        return score([record.read(only_affirmed=only_affirmed) for record in data.records[split]])

    return log_odds


def _staged_arrays(run: Run, name: str, title: str, inputs: object, make: Callable[[], Arrays]) -> Arrays:
    """What `make` returns, kept as a stage so that the steps of a study make it once."""

    def write(folder: Location) -> None:
        (folder / "arrays.npz").write_bytes(pack_arrays(make()))

    stage = run.stages.make(name, title, inputs, write)
    return unpack_arrays((stage.folder / "arrays.npz").read_bytes())
