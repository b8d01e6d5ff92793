import numpy as np
import pytest

from notestat.text.tokenizer import TokenRules
from notestat.vectors.word_vectors import WordVectors

WORDS = [
    "heart",
    "attack",
    "Aspirin",
    "aspirin",
    "heart_failure",
    "crohn",
    "disease",
    "type2",
    "trisomy",
    "of",
    "ménière",
]


@pytest.mark.parametrize(
    ("term", "in_a_file", "in_a_run"),
    [
        ("HEART", "heart", "heart"),
        ("aspirin", "Aspirin", "Aspirin"),
        (" heart \u00a0attack", "heart attack", "heart attack"),
        ("Heart Failure", "heart_failure", "heart_failure"),
        ("disease of heart", "disease of heart", "disease heart"),
        ("Crohn's disease", "crohn disease", "crohn disease"),
        ("type II disease", "type2 disease", "type2 disease"),
        ("Me\u0301nie\u0300re", "ménière", "ménière"),
        ("heart murmur", "", ""),
        ("trisomy 21", "", ""),
        ("the", "", ""),
        (" ", "", ""),
    ],
)
def test_how_a_term_is_found(term, in_a_file, in_a_run):
    for rules, expected in ((None, in_a_file), (TokenRules(stem=False), in_a_run)):
        (rows,) = WordVectors(WORDS, np.eye(len(WORDS), dtype=np.float32), rules).rows_of([term])
        assert [WORDS[row] for row in rows] == expected.split()


def test_a_term_is_stemmed_as_the_notes_were():
    vectors = WordVectors(["diabet", "kidney"], np.eye(2, dtype=np.float32), TokenRules())
    assert vectors.rows_of(["Diabetic kidneys"]) == [[0, 1]]


def test_a_zero_vector_has_no_direction_and_is_nobodys_neighbour():
    vectors = WordVectors(["one", "nil", "two"], np.array([[3, 4], [0, 0], [-1, 0]], np.float32))
    directions = vectors.directions_of(["one", "nil"])
    np.testing.assert_allclose(directions, [[0.6, 0.8], [np.nan, np.nan]])
    rows, cosines = vectors.nearest_to(directions[0], 5, but=[0])
    assert (list(rows), list(cosines)) == ([2], [pytest.approx(-0.6)])
