"""Fitting and applying each kind of matcher. torch is imported only by those that need it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from notestat.commands.match.settings import MatchSettings
from notestat.matching import regression
from notestat.matching.features import FeatureExtractor
from notestat.matching.sentences import Sentences
from notestat.metrics.epochs import Epoch
from notestat.runs.run import Run
from notestat.schema import Floats
from notestat.store.model_folder import Arrays

if TYPE_CHECKING:
    from notestat.neural import esim
    from notestat.neural.encoder import Encoder


class ScoredPairs(NamedTuple):
    sentences: Sentences
    scores: Floats


@dataclass(frozen=True)
class TrainingData:
    training: ScoredPairs
    validation: ScoredPairs
    extractor: FeatureExtractor  # learnt from `training`


@dataclass(frozen=True)
class Matcher:
    method: str
    extractor: FeatureExtractor
    weights: Arrays
    history: list[Epoch] = field(default_factory=list)

    def score(self, sentences: Sentences, device: str, encoder: "Encoder | None") -> Floats:
        """Each pair's prediction, on the scale of the training scores."""
        if self.method == "blend":
            return regression.blend(self.weights, self.extractor.features(sentences))
        if self.method == "esim":
            similarity = self._esim_outputs(sentences, device)
        else:
            similarity = _cosines(self.method, self.extractor, sentences, encoder)
        slope, intercept = self.weights["line"]
        return slope * similarity + intercept

    def _esim_outputs(self, sentences: Sentences, device: str) -> Floats:
        from notestat.neural import esim, layers

        network = esim.ESIM(len(self.extractor.centre))
        layers.set_weights(network, self.weights)
        return esim.predict(network.to(device).eval(), _esim_inputs(self.extractor, sentences))


def fit_matcher(
    run: Run, settings: MatchSettings, method: str, data: TrainingData, encoder: "Encoder | None"
) -> Matcher:
    if method == "esim":
        return _fit_esim(run, settings, data)
    with run.progress.step(f"Training {method}"):
        if method == "blend":
            return _fit_blend(data)
        return _fit_cosine(method, data, encoder)


def _fit_blend(data: TrainingData) -> Matcher:
    weights = regression.fit_blend(
        data.extractor.features(data.training.sentences),
        data.training.scores,
        data.extractor.features(data.validation.sentences),
        data.validation.scores,
    )
    return Matcher("blend", data.extractor, weights)


def _fit_cosine(method: str, data: TrainingData, encoder: "Encoder | None") -> Matcher:
    """A matcher that learns only a line from its cosine to the scores' scale."""
    cosines = _cosines(method, data.extractor, data.training.sentences, encoder)
    weights: Arrays = {"line": regression.fit_line(cosines, data.training.scores)}
    if encoder and method == "pretrained":
        weights["probe"] = encoder.probe
    return Matcher(method, data.extractor, weights)


def _fit_esim(run: Run, settings: MatchSettings, data: TrainingData) -> Matcher:
    """ESIM learns standardised scores, and its line takes them back to their scale."""
    from notestat.neural import esim, layers
    from notestat.neural.training import Schedule, train_in

    mean = data.training.scores.mean()
    sd = data.training.scores.std()

    def standardised(pairs: ScoredPairs) -> tuple[esim.Pairs, Floats]:
        return _esim_inputs(data.extractor, pairs.sentences), (pairs.scores - mean) / sd

    task = esim.matching_task(standardised(data.training), standardised(data.validation))
    inputs = [(sentences.texts, sentences.vectors, scores) for sentences, scores in (data.training, data.validation)]
    network, history = train_in(run.stages, "esim", inputs, task, Schedule(**settings.schedule()))
    return Matcher("esim", data.extractor, layers.weights_of(network) | {"line": np.array([sd, mean])}, history)


def _cosines(method: str, extractor: FeatureExtractor, sentences: Sentences, encoder: "Encoder | None") -> Floats:
    if method == "tfidf":
        return extractor.tfidf_cosines(sentences)
    if method == "cosine":
        return extractor.vector_cosines(sentences)
    assert encoder
    first, second = np.split(encoder.encode(sentences.texts), 2)
    return np.einsum("ij,ij->i", first, second, dtype=float)


def _esim_inputs(extractor: FeatureExtractor, sentences: Sentences) -> "esim.Pairs":
    from notestat.neural import esim

    # Entries of about 1/2 suit an LSTM's gates, whatever the dimension.
    dim = len(extractor.centre)
    vectors = sentences.directions(extractor.centre) * dim**0.5 / 2
    return esim.Pairs(vectors, sentences.first, sentences.second)
