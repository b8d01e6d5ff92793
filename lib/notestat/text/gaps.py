"""Gaps: what was dropped between two tokens, and keeps them out of one phrase. "Fever, chills" is a list.

Tokens keep no positions. So where phrases are wanted, a word that follows a gap is spelled with a mark after it.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from notestat.schema import Bools
from notestat.text.tokens import RaggedArray, Tokens, Word

# Stop words that may stand within a phrase, as in "shortness of breath". Any other is a gap, as "and" must be.
CONNECTORS = ("of", "on", "in", "to", "at", "the")

_MARK = " "  # no word holds one
_HYPHENATED = regex.compile(r"\P{L}*\p{L}+(?:[-\u2010\u2011]\p{L}+)+\P{L}*")


def is_bridge(chunk: str, place: int, n_pieces: int) -> bool:
    """Whether a chunk's piece that gives no token leaves its neighbours joined: a connector, or a hyphen."""
    is_inner = 0 < place < n_pieces - 1
    return chunk.lower() in CONNECTORS or (is_inner and bool(_HYPHENATED.fullmatch(chunk)))


def with_gaps_marked(tokens: Tokens, is_after_gap: Bools) -> Tokens:
    """`tokens`, in which those that follow a gap are of another spelling of the same stem."""
    marked_words = [Word(spelling + _MARK, stem) for spelling, stem in tokens.words]
    codes = tokens.codes.values
    marked_codes = np.where(is_after_gap & (codes >= 0), codes + len(tokens.words), codes)
    marked = replace(tokens, words=tokens.words + marked_words, codes=RaggedArray(marked_codes, tokens.codes.offsets))
    return marked.compact()


def follows_gap(spellings: pa.ChunkedArray, codes: RaggedArray) -> Bools:
    """For each token, what `with_gaps_marked` was told."""
    return np.append(pc.ends_with(spellings, _MARK).to_numpy(), True)[codes.values]  # a break finds the last entry
