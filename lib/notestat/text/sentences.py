"""The one sentence splitter. It reads plain text, before any tokenizer. docs/reference/tokens.md gives the rules.

The sentences of a note tile it: each runs up to the start of the next, so it includes the spaces after it.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from notestat.schema import Bytes, Ints
from notestat.text.chunks import bytes_from_zero
from notestat.text.outline import outline_of
from notestat.text.sentence_rules import mark_starts


@dataclass(frozen=True)
class Sentences:
    """The sentences of a batch of notes. Every note has at least one, which is empty if the note is."""

    text: Bytes  # the notes' UTF-8, end to end
    outline: Bytes  # a stand-in for each of those bytes; see outline.py
    bounds: Ints  # sentence s is text[bounds[s]:bounds[s + 1]]
    first_sentences: Ints  # note i has the sentences first_sentences[i]:first_sentences[i + 1]

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def texts(self) -> pa.Array:
        """Each sentence as a string. The text is not copied."""
        return as_strings(self.text, self.bounds)

    def note_texts(self) -> pa.Array:
        """Each note as a string."""
        return as_strings(self.text, self.bounds[self.first_sentences])

    def notes(self) -> Ints:
        """The note in which each sentence lies."""
        n_sentences = np.diff(self.first_sentences)
        return np.repeat(np.arange(len(n_sentences)), n_sentences)


def split_sentences(texts: pa.Array) -> Sentences:
    """The sentences of `texts`, which are plain and have no nulls."""
    text, note_bounds = bytes_from_zero(texts)
    outline = outline_of(text, note_bounds)

    is_start = np.zeros(len(text), bool)
    mark_starts(outline, note_bounds, is_start)
    inner_starts = np.flatnonzero(is_start)
    n_inner_before = np.searchsorted(inner_starts, note_bounds)
    bounds = np.insert(inner_starts, n_inner_before, note_bounds)
    return Sentences(text, outline, bounds, n_inner_before + np.arange(len(note_bounds)))


def as_strings(text: Bytes, bounds: Ints) -> pa.Array:
    """The stretches of UTF-8 `text` between these `bounds`, which are not copied."""
    return pa.LargeStringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(text))
