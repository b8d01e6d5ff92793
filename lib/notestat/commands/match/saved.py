"""A model of sentence pairs as it is saved, a public format. It holds the sentences' words, so it is private."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from notestat.commands.match.matchers import Matcher
from notestat.matching.features import FeatureExtractor
from notestat.pipeline.subwords import SUBWORDS_FILE, read_subwords, write_subwords
from notestat.pipeline.vectors import VectorSet, rules_of
from notestat.store import model_folder
from notestat.store.location import Location
from notestat.store.run_folder import RunWriter
from notestat.vectors.word_vectors import WordVectors

KIND = "sentence_pairs"
FOLDER = f"private/{model_folder.FOLDER}"


class _VectorsDescription(BaseModel):
    reading: Any  # a TokenizerRecord: how text became these words, where that is known
    words: list[str]
    has_subwords: bool = False  # in a file beside model.json


class _Description(BaseModel):
    """model.json."""

    method: str
    pretrained: str | None = None  # the encoder's name
    n_sentences: int
    n_with: dict[str, dict[str, int]]
    vectors: _VectorsDescription | None = None


@dataclass(frozen=True)
class SavedMatcher:
    matcher: Matcher
    vectors: WordVectors | None
    pretrained: str | None


def save_matcher(writer: RunWriter, matcher: Matcher, vector_set: VectorSet | None, pretrained: str | None) -> None:
    """Write the model, with all its word vectors, since new sentences have new words."""
    extractor = matcher.extractor
    description = _Description(method=matcher.method, n_sentences=extractor.n_sentences, n_with=extractor.n_with)
    weights = matcher.weights | {"centre": extractor.centre}
    if matcher.method == "pretrained":
        description.pretrained = pretrained
    elif vector_set:
        vectors = vector_set.vectors
        description.vectors = _VectorsDescription(
            reading=vector_set.about["reading"], words=vectors.words, has_subwords=bool(vectors.subwords)
        )
        weights["vectors"] = vectors.matrix
        if vectors.subwords:
            write_subwords(writer.place_for(f"{FOLDER}/{SUBWORDS_FILE}"), vectors.subwords, vectors.digest())
    model_folder.write_model(writer, KIND, description.model_dump(), weights, FOLDER)


def load_matcher(given: Location) -> SavedMatcher:
    """The model in `given`, a run folder or its `private/model` folder."""
    folder = model_folder.find_model(given, KIND)
    with model_folder.reading_model(folder, KIND) as stored:
        description = _Description.model_validate(stored)
        weights = model_folder.read_weights(folder)
        extractor = FeatureExtractor(description.n_sentences, description.n_with, weights["centre"])
        vectors = None
        if description.vectors:
            reading = description.vectors.reading
            vectors = WordVectors(description.vectors.words, weights["vectors"], rules_of(reading) if reading else None)
            if description.vectors.has_subwords:
                vectors = replace(vectors, subwords=read_subwords(folder / SUBWORDS_FILE, vectors.digest()))
        return SavedMatcher(Matcher(description.method, extractor, weights), vectors, description.pretrained)
