"""How much of each note stands under each of its headings, for `inspect`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.disclosure import MAX_LABEL_LENGTH
from notestat.text.assertions import NO_SECTION, OTHER_SECTION, CueRules, Headings
from notestat.text.marks import UNMARKED, marks_of
from notestat.text.reading import assertion_reader
from notestat.text.segments import Segments
from notestat.text.sentences import Sentences, as_strings, split_sentences
from notestat.text.tokenizer import Tokenizer


def measure_sections(texts: pa.Array, tokenizer: Tokenizer, cues: CueRules) -> pa.Table:
    """A row for each heading, and for the start of each of the plain `texts`, that has tokens.

    It has the `note`, the `section`, its `n_tokens`, and how many of those are `n_not_affirmed`. A `heading` that the
    rules do not list is given as it is written, but in capitals. It can be a name.
    """
    sentences = split_sentences(texts)
    reading = assertion_reader(cues).read(sentences)
    pieces = reading.pieces()
    headings = reading.headings()
    segments = Segments.cut(sentences, pieces.bounds[:-1], only_at_spaces=False)
    n_tokens = tokenizer.read_segments(segments).codes.lengths()
    piece = np.searchsorted(pieces.bounds[:-1], segments.bounds[:-1], side="right") - 1
    is_marked = marks_of(pieces.flags[piece]) != UNMARKED

    # Of the rows that start at one place, the last has the text: a heading, or else the last note.
    starts = np.append(sentences.bounds[sentences.first_sentences[:-1]], headings.starts)
    in_order = np.argsort(starts, kind="stable")
    row = in_order[np.searchsorted(starts[in_order], segments.bounds[:-1], side="right") - 1]
    sections = np.append(np.full(len(texts), cues.sections.index(NO_SECTION)), headings.sections)
    written = pa.concat_arrays([pa.nulls(len(texts), pa.string()), _spelt(headings, sentences)])
    columns = {
        "note": np.append(np.arange(len(texts)), headings.notes),
        "section": pa.array(cues.sections).take(sections),
        "heading": pc.if_else(sections == cues.sections.index(OTHER_SECTION), written, None),
        "n_tokens": np.bincount(row, n_tokens, len(starts)),
        "n_not_affirmed": np.bincount(row, n_tokens * is_marked, len(starts)),
    }
    return pa.table(columns).filter(columns["n_tokens"] > 0)


def _spelt(headings: Headings, sentences: Sentences) -> pa.Array:
    """Each heading in capitals, with single spaces. One that is too long to show is cut, and stays too long."""
    bounds = np.append(np.column_stack([headings.starts, headings.ends]), len(sentences.text))
    written = as_strings(sentences.text, bounds)[::2].cast(pa.string())
    spaced = pc.replace_substring_regex(pc.utf8_upper(written), r"[\s\p{Z}]+", " ")
    return pc.utf8_slice_codeunits(spaced, 0, MAX_LABEL_LENGTH + 1)
