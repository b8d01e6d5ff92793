import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat.matching.features import FeatureExtractor
from notestat.matching.sentences import Sentences
from notestat.schema import BREAK
from notestat.text.gaps import follows_gap
from notestat.text.phrases import Phrases
from notestat.text.tokenizer import Tokenizer, TokenRules
from notestat.text.tokens import RaggedArray
from notestat.vectors.word_vectors import WordVectors

ENTRIES = [
    "heart",
    "failure",
    "acute",
    "heart_failure",
    "congestive_heart_failure",
    "shortness_breath",
    "no:heart_no:failure",
]
VECTORS = WordVectors(ENTRIES, np.eye(7, dtype=np.float32), TokenRules(stem=False, assertions="mark"))


def merged_by_hand(note, entries):
    """A note is of (letter, whether it is apart from the one before)."""
    merged = []
    while note:
        runs = [note[:n] for n in range(len(note), 1, -1) if not any(is_apart for _, is_apart in note[1:n])]
        longest = next((run for run in runs if "_".join(letter for letter, _ in run) in entries), note[:1])
        merged.append("_".join(letter for letter, _ in longest))
        note = note[len(longest) :]
    return merged


@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from("aaabbc|"), st.sampled_from([False] * 5 + [True])), max_size=12), max_size=4
    ),
    st.sets(st.text("ab", min_size=2, max_size=4).map("_".join), max_size=8),
)
def test_phrases_are_those_of_a_plain_loop(notes, entries):
    phrases = Phrases(tuple(sorted(entries)))
    tokens = [token for note in notes for token in note]
    texts = RaggedArray(np.array(["abc".find(letter) for letter, _ in tokens], int), np.cumsum([0, *map(len, notes)]))
    found = phrases.find(pa.array(list("abc")), texts, np.array([is_apart for _, is_apart in tokens], bool))
    merged = found.replaced(texts, 3 + found.phrases)
    names = dict(enumerate([*"abc", *phrases.entries])) | {BREAK: "|"}
    by_note = [[names[code] for code in note] for note in np.split(merged.values, merged.offsets[1:])[:-1]]
    assert by_note == [merged_by_hand(note, entries) for note in notes]


@pytest.mark.parametrize(
    ("text", "stretches"),
    [
        ("Shortness of breath, fever and chills.", "shortness breath|fever|chills"),
        ("(insulin-dependent) type II diabetes - stable", "insulin dependent|type2 diabetes|stable"),
        ("aspirin 81 mg\ndaily", "aspirin|mg|daily"),
        ("seen Zebediah today", "seen|today"),
    ],
)
def test_punctuation_numbers_and_most_dropped_words_are_gaps(text, stretches):
    tokens = Tokenizer(TokenRules(stem=False, marks_gaps=True).excluding(["Zebediah"])).read_notes(pa.array([text]))
    is_after_gap = follows_gap(pa.chunked_array([[word.spelling for word in tokens.words]]), tokens.codes)
    spelled = "".join(("|" if gap else " ") + stem for gap, stem in zip(is_after_gap, tokens.stems()[0], strict=True))
    assert spelled[1:] == stretches


@pytest.mark.parametrize(
    ("term", "entries"),
    [
        ("Heart failure", "heart_failure"),
        ("acute congestive heart-failure", "acute congestive_heart_failure"),
        ("shortness of breath", "shortness_breath"),
        ("failure heart", "failure heart"),
        ("congestive", "congestive_heart_failure"),
        ("no:heart failure", "no:heart_no:failure"),
        ("no:heart_no:failure", "no:heart_no:failure"),
    ],
)
def test_a_typed_term_finds_its_phrases(term, entries):
    assert [ENTRIES[row] for row in VECTORS.rows_of([term])[0]] == entries.split()


def test_in_a_sentence_a_phrases_words_take_its_vector_and_the_baseline_is_unchanged():
    pairs = pd.DataFrame(
        {"sentence_1": ["Heart failure of the heart", ""], "sentence_2": ["shortness of breath", "heart"]}
    )
    sentences = Sentences.of(pairs, VECTORS)
    first, _, second, _ = (
        [ENTRIES[row.argmax()] for row in sentences.vectors[rows] if row.max() > 0] for rows in sentences.rows
    )
    assert (first, second) == (["heart_failure", "heart_failure", "heart"], ["shortness_breath"] * 2)
    assert FeatureExtractor.learn(sentences).n_with == FeatureExtractor.learn(Sentences.of(pairs, None)).n_with
