"""fastText's vectors of runs of letters, from which a word that was never seen gets a vector too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from notestat.schema import Floats, Ints, Singles


class Reembedding(Protocol):
    """A fitted map from one set of vectors to the next."""

    def transform(self, points: Floats, /) -> Floats: ...

    def as_arrays(self) -> dict[str, NDArray[Any]]: ...


@dataclass(frozen=True)
class Subwords:
    """Each run of letters is hashed to a bucket. Most buckets are never trained, and follow from the seed alone."""

    buckets: Ints  # the trained ones, ascending
    matrix: Singles  # (trained buckets, dim)
    n_buckets: int
    min_length: int
    max_length: int
    seed: int  # of the buckets' starting values
    centre: Floats  # what was subtracted from the words' vectors
    reembeddings: tuple[Reembedding, ...] = ()  # what has been done to them since, in order

    @classmethod
    def of_gensim(cls, model: Any) -> Self:
        """Those of a trained `FastText`."""
        vectors = model.wv
        buckets = np.unique(np.concatenate(vectors.buckets_word)).astype(np.int32)
        return cls(
            buckets=buckets,
            matrix=vectors.vectors_ngrams[buckets],
            n_buckets=vectors.bucket,
            min_length=vectors.min_n,
            max_length=vectors.max_n,
            seed=model.seed + 1,
            centre=np.zeros(vectors.vector_size),
        )

    def knows(self, word: str) -> bool:
        """Whether any of the word's subwords was trained. If none was, its vector would be noise."""
        _, is_trained = self._find(self._buckets_of(word))
        return bool(is_trained.any())

    def vectors_of(self, words: Sequence[str]) -> Singles:
        """(words, dim), among the set's own vectors. There is at least one word."""
        vectors = np.array([self._vector_of(word) for word in words])
        for reembedding in self.reembeddings:
            vectors = reembedding.transform(vectors)
        return vectors.astype(np.float32)

    def _vector_of(self, word: str) -> Floats:
        """The mean of the word's subwords, each trained one centred."""
        buckets = self._buckets_of(word)
        rows, is_trained = self._find(buckets)
        # An untrained subword has no part in the centre. Subtracting it would make all strange words point one way.
        trained = self.matrix[rows[is_trained]] - self.centre
        untrained = [self._starting_value(int(bucket)) for bucket in buckets[~is_trained]]
        return np.vstack([trained, *untrained]).mean(axis=0)

    def _buckets_of(self, word: str) -> Ints:
        from gensim.models.fasttext import ft_ngram_hashes  # a second to import

        return np.array(ft_ngram_hashes(word, self.min_length, self.max_length, self.n_buckets), int)

    def _find(self, buckets: Ints) -> tuple[Ints, NDArray[np.bool_]]:
        """Each bucket's row of `matrix`, and whether it has one."""
        rows = np.searchsorted(self.buckets, buckets).clip(max=len(self.buckets) - 1)
        return rows, self.buckets[rows] == buckets

    def _starting_value(self, bucket: int) -> Singles:
        """One row of gensim's starting matrix, which is uniform within 1/dim of 0, without drawing the rows above."""
        dim = self.matrix.shape[1]
        n_steps, n_extra = divmod(bucket * dim, 2)  # a step of the generator gives two 32-bit numbers
        bits = np.random.PCG64(self.seed)
        bits.advance(n_steps)
        uniform = np.random.Generator(bits).random(n_extra + dim, np.float32)[n_extra:]
        return (2 * uniform - 1) / dim
