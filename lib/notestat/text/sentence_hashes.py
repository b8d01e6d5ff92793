"""What makes two sentences the same: their stems, in order, as one number.

Models keep the hashes of their templates, so `hash_sentences` must never change.
"""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from notestat.compiled import compiled
from notestat.schema import Bools, Bytes, Ints
from notestat.text.sentences import Sentences
from notestat.text.tokenizer import Tokenizer
from notestat.text.tokens import Tokens

Hashes = NDArray[np.int64]

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@dataclass(frozen=True)
class HashedSentences:
    tokens: Tokens  # with each sentence in the place of a note
    hashes: Hashes


@dataclass(frozen=True)
class Letters:
    """For each sentence, its letters as they are written, stop words included."""

    counts: Ints
    hashes: Hashes  # whatever their case. These need no tokenizer, and most copies agree in them too


def hash_sentences(tokenizer: Tokenizer, sentences: Sentences, wanted: Bools | None = None) -> HashedSentences:
    """The tokens and the hash of each of the `wanted` sentences, by default all.

    Excluded words count towards a hash. A model does not keep their list, and must find the same copies without it.
    """
    tokens = tokenizer.read_sentences(sentences, wanted)
    compared = tokens
    if tokens.excluded_stems:
        compared = tokenizer.without_exclusions.read_sentences(sentences, wanted)
    return HashedSentences(tokens, hash_rows(compared))


def hash_rows(tokens: Tokens) -> Hashes:
    """The hash of the stems in each row of `tokens`, which have no breaks."""
    digests = b"".join(_digest(word.stem) for word in tokens.words)
    word_hashes = np.frombuffer(digests, "<u8").astype(np.uint64)
    return _hash_rows(word_hashes, tokens.codes.values, tokens.codes.offsets).view(np.int64)


def letters_of(sentences: Sentences) -> Letters:
    counts = np.empty(len(sentences), np.int64)
    hashes = np.empty(len(sentences), np.int64)
    _read_letters(sentences.outline, sentences.bounds, counts, hashes)
    return Letters(counts, hashes)


@lru_cache(maxsize=1 << 17)
def _digest(stem: str) -> bytes:
    return blake2b(stem.encode(), digest_size=8).digest()


@compiled
def _hash_rows(word_hashes: NDArray[np.uint64], codes: Ints, offsets: Ints) -> NDArray[np.uint64]:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        hashed = np.uint64(0)
        for at in range(offsets[row], offsets[row + 1]):
            hashed = (hashed ^ word_hashes[codes[at]]) * _MULTIPLIER
            hashed ^= hashed >> _HALF
        hashes[row] = hashed
    return hashes


@compiled
def _read_letters(outline: Bytes, bounds: Ints, counts: Ints, hashes: Hashes) -> None:
    for sentence in range(len(counts)):
        count = 0
        hashed = 0
        for at in range(bounds[sentence], bounds[sentence + 1]):
            lower_case = outline[np.uint64(at)] | 0x20
            is_letter = (lower_case >= 0x61) & (lower_case <= 0x7A)
            count += is_letter
            hashed = hashed * 31 + lower_case if is_letter else hashed
        counts[sentence] = count
        hashes[sentence] = hashed
