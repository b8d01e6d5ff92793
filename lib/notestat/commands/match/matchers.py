"""Fitting, saving and applying each kind of matcher. torch is imported only by those that need it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from notestat.matching import regression
from notestat.matching.features import Background
from notestat.matching.sentences import Sentences
from notestat.pipeline.vectors import VectorSet, rules_of
from notestat.runs.run import Run
from notestat.schema import Floats
from notestat.store import model_folder
from notestat.store.location import Location
from notestat.store.model_folder import Arrays
from notestat.store.run_folder import Record, RunWriter
from notestat.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from notestat.neural import esim
    from notestat.neural.encoder import Encoder

KIND = "sentence_pairs"
FOLDER = f"private/{model_folder.FOLDER}"

Scored = tuple[Sentences, Floats]


@dataclass(frozen=True)
class Matcher:
    method: str
    background: Background
    weights: Arrays
    history: list[dict[str, float]] = field(default_factory=list)

    def score(self, sentences: Sentences, device: str, encoder: "Encoder | None") -> Floats:
        if self.method == "blend":
            return regression.blend(self.weights, self.background.features(sentences))
        if self.method != "esim":
            return self._on_scale(_cosines(self.method, self.background, sentences, encoder))
        from notestat.neural import esim, layers

        layers.set_weights(network := esim.ESIM(len(self.background.centre)), self.weights)
        standard = esim.predict(network.to(device).eval(), _for_esim(self.background, sentences))
        return self._on_scale(standard)

    def _on_scale(self, measure: Floats) -> Floats:
        slope, intercept = self.weights["line"]
        return slope * measure + intercept


def fit(
    run: Run,
    method: str,
    background: Background,
    training: Scored,
    validation: Scored,
    schedule: Record,
    encoder: "Encoder | None",
) -> Matcher:
    if method == "esim":
        return _fit_esim(run, schedule, background, training, validation)
    with run.progress.step(f"Training {method}"):
        if method == "blend":
            parts = [(background.features(sentences), scores) for sentences, scores in (training, validation)]
            return Matcher(method, background, regression.fit_blend(*parts))
        # A cosine learns only a line to the scores' scale.
        line = regression.fit_line(_cosines(method, background, training[0], encoder), training[1])
        probe = {"probe": encoder.probe} if encoder and method == "pretrained" else {}
        return Matcher(method, background, {"line": line, **probe})


def _fit_esim(run: Run, schedule: Record, background: Background, training: Scored, validation: Scored) -> Matcher:
    from notestat.neural import esim, layers
    from notestat.neural.training import Schedule, train_in

    line = np.array([training[1].std(), training[1].mean()])
    parts = [(_for_esim(background, own), (scores - line[1]) / line[0]) for own, scores in (training, validation)]
    inputs = [(own.texts, own.vectors, scores) for own, scores in (training, validation)]
    network, history = train_in(run.stages, "esim", inputs, esim.matching_task(*parts), Schedule(**schedule))
    return Matcher("esim", background, layers.weights_of(network) | {"line": line}, history)


def save_matcher(writer: RunWriter, matcher: Matcher, vectors: VectorSet | None, pretrained: str | None) -> None:
    """With all the vectors, since new sentences have new words."""
    vectors, pretrained = (None, pretrained) if matcher.method == "pretrained" else (vectors, None)
    background, weights = matcher.background, matcher.weights | {"centre": matcher.background.centre}
    said = {"method": matcher.method, "pretrained": pretrained, "n_sentences": background.n_sentences}
    described = {"reading": vectors.about["reading"], "words": vectors.vectors.words} if vectors else None
    weights |= {"vectors": vectors.vectors.matrix} if vectors else {}
    model_folder.write_model(writer, KIND, said | {"n_with": background.n_with, "vectors": described}, weights, FOLDER)


def load_matcher(folder: Location) -> tuple[Matcher, WordVectors | None, str | None]:
    """Also its vectors, and the name of its encoder."""
    with model_folder.reading_model(folder, KIND) as said:
        weights, own = model_folder.read_weights(folder), said["vectors"]
        background = Background(said["n_sentences"], said["n_with"], weights["centre"])
        vectors = own and WordVectors(own["words"], weights["vectors"], own["reading"] and rules_of(own["reading"]))
        return Matcher(said["method"], background, weights), vectors, said["pretrained"]


def _cosines(method: str, background: Background, sentences: Sentences, encoder: "Encoder | None") -> Floats:
    if method != "pretrained":
        return background.tfidf_cosines(sentences) if method == "tfidf" else background.vector_cosines(sentences)
    assert encoder
    return np.einsum("ij,ij->i", *np.split(encoder.encode(sentences.texts), 2), dtype=float)


def _for_esim(background: Background, sentences: Sentences) -> "esim.Pairs":
    from notestat.neural import esim

    # Entries of about 1/2 suit an LSTM's gates, whatever the dimension.
    vectors = sentences.directions(background.centre) * len(background.centre) ** 0.5 / 2
    return esim.Pairs(vectors, sentences.rows[: sentences.n_pairs], sentences.rows[sentences.n_pairs :])
