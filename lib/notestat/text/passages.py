"""Passages: a stretch of a note with the text on either side, for a person to read. They belong under `private/`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.schema import Bytes, Ints

PASSAGE = {"before": pa.string(), "match": pa.string(), "after": pa.string()}

_REACH = 100  # bytes on either side
_MAX_CONTINUATION_BYTES = 3  # of one character in UTF-8
_SPACES = r"[\s\p{Z}\p{Cc}]+"
# What a cut leaves of a word. A longer run is text that is written without spaces, and stays.
_PART_OF_WORD = r"\S{0,30}"


def cut_passages(text: Bytes, note_bounds: Ints, starts: Ints, ends: Ints, reach: int = _REACH) -> pa.Table:
    """A row of `PASSAGE` for each `text[start:end]`, on one line. It stays within its note, and `…` marks a cut.

    `text` is the notes' UTF-8 end to end, as `as_bytes` gives it, and note i is `note_bounds[i]:note_bounds[i + 1]`.
    """
    notes = np.searchsorted(note_bounds, starts, side="right") - 1
    note_starts = note_bounds[notes]
    note_ends = note_bounds[notes + 1]
    lefts = _at_character(text, np.maximum(starts - reach, note_starts))
    rights = _at_character(text, np.minimum(ends + reach, note_ends))

    before = on_one_line(text, lefts, starts)
    after = on_one_line(text, ends, rights)
    before_from_word = pc.replace_substring_regex(before, f"^(?:{_PART_OF_WORD} )?", "… ", max_replacements=1)
    after_to_word = pc.binary_join_element_wise(pc.replace_substring_regex(after, f" {_PART_OF_WORD}$", ""), "…", " ")
    return pa.table(
        {
            "before": pc.if_else(lefts > note_starts, before_from_word, before),
            "match": on_one_line(text, starts, ends),
            "after": pc.if_else(rights < note_ends, after_to_word, after),
        }
    )


def _at_character(text: Bytes, places: Ints) -> Ints:
    """`places`, each moved back to the first byte of its character."""
    for _ in range(_MAX_CONTINUATION_BYTES):
        is_within_text = places < len(text)
        is_continuation = np.zeros(len(places), bool)
        is_continuation[is_within_text] = text[places[is_within_text]] >> 6 == 0b10
        places = places - is_continuation
    return places


def on_one_line(text: Bytes, starts: Ints, ends: Ints) -> pa.Array:
    """Each `text[start:end]`, with one space for each run of spaces and line breaks. The stretches may overlap."""
    lengths = ends - starts
    bounds = np.append(0, np.cumsum(lengths)).astype(np.int64)
    places = np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)
    stretches = pa.LargeStringArray.from_buffers(len(starts), pa.py_buffer(bounds), pa.py_buffer(text[places]))
    return pc.replace_substring_regex(stretches.cast(pa.string()), _SPACES, " ")
