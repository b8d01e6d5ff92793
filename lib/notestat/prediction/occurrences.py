"""Where the words behind a patient's score stand in a batch of their notes, and what the notes say of them there."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from notestat.prediction.reasons import not_affirmed
from notestat.schema import BREAK, Ints
from notestat.text.anchors import Anchor
from notestat.text.assertions import NOT_AFFIRMED, Assertion
from notestat.text.located import LocatedTokens, locate_tokens
from notestat.text.passages import cut_passages
from notestat.text.reading import ReadNotes

AFFIRMED_LABEL = "affirmed"


def find_passages(
    read: ReadNotes, wanted: pa.Array, anchor: Anchor, max_passages: int, *, sets_apart_unaffirmed: bool
) -> tuple[Ints, pa.Table]:
    """Each passage's note, and its `word`, `assertion`, `section`, `place_in_note`, `before`, `match` and `after`.

    `wanted` has a list of words for each note. A note gives its first `max_passages` of each word and assertion.
    """
    located = locate_tokens(read, anchor)
    names, words = _words_of_tokens(read, located, anchor, sets_apart_unaffirmed)
    codes = located.tokens.codes
    notes = np.repeat(np.arange(len(wanted)), codes.lengths())
    wanted_words = pc.index_in(wanted.flatten(), names).fill_null(BREAK).to_numpy()
    wanted_notes = pc.list_parent_indices(wanted).to_numpy()
    wanted_keys = (wanted_notes * len(names) + wanted_words)[wanted_words != BREAK]
    tokens = np.flatnonzero(np.isin(notes * len(names) + words, wanted_keys) & (words != BREAK))

    assertions = read.assertions.of_spans(located.starts[tokens], located.ends[tokens])
    kinds = pd.DataFrame({"note": notes[tokens], "word": words[tokens], "flags": assertions.flags})
    is_early = (kinds.groupby(list(kinds)).cumcount() < max_passages).to_numpy()
    tokens = tokens[is_early]

    sentences = read.sentences
    note_bounds = sentences.bounds[sentences.first_sentences]
    passages = cut_passages(sentences.text, note_bounds, located.starts[tokens], located.ends[tokens])
    columns = {
        "word": names.take(words[tokens]),
        "assertion": _assertion_labels().take(assertions.flags[is_early]),
        "section": pa.array(read.whole.choice.cues.sections).take(assertions.sections[is_early]),
        "place_in_note": located.starts[tokens] - note_bounds[notes[tokens]],
        **dict(zip(passages.column_names, passages.columns, strict=True)),
    }
    return notes[tokens], pa.table(columns)


def _words_of_tokens(
    read: ReadNotes, located: LocatedTokens, anchor: Anchor, sets_apart_unaffirmed: bool
) -> tuple[pa.Array, Ints]:
    """The batch's distinct words as reasons name them, and each token's place among those, or BREAK."""
    stems = [word.stem for word in located.tokens.words]
    encoded = pa.array([*stems, anchor.token, not_affirmed(anchor.token)], pa.string()).dictionary_encode()
    *of_code, of_anchor, of_unaffirmed = encoded.indices.to_pylist()
    words = np.array([*of_code, BREAK])[located.tokens.codes.values]  # BREAK is -1, so it finds the last entry
    if sets_apart_unaffirmed:
        mentions = np.flatnonzero(words == of_anchor)
        flags = read.assertions.of_spans(located.starts[mentions], located.ends[mentions]).flags
        words[mentions[flags & int(NOT_AFFIRMED) != 0]] = of_unaffirmed
    return encoded.dictionary, words


def _assertion_labels() -> pa.Array:
    """For each value of the flags, their names, such as `negated, family`."""
    labels = []
    for flags in range(2 ** len(Assertion)):
        names = [str(flag.name).lower() for flag in Assertion(flags)]
        labels.append(", ".join(names if flags & NOT_AFFIRMED else [AFFIRMED_LABEL, *names]))
    return pa.array(labels)
