import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from notestat import InputError
from notestat.inputs.formats.vector_files import read_vector_file
from notestat.store.location import Location

MATRIX = np.array([[0.5, -1.25], [2, 3e-5]], np.float32)


def read(tmp_path, text):
    (tmp_path / "vectors.csv").write_bytes(text.encode())
    return read_vector_file(Location.parse(tmp_path / "vectors.csv"), "utf-8")


@pytest.mark.parametrize(
    "text",
    [
        '"","V1","V2"\n"rash",0.5,-1.25\n"NA",2,3e-05\n',
        '"";"V1";"V2"\r\n"rash";0,5;-1,25\r\n;;\r\n"NA";2;3e-05\r\n',
        '"V1" "V2"\n"rash" 0.5 -1.25\n"NA" 2 3e-05\n',
        "V1   V2\nrash  0.5 -1.25\nNA    2    3e-05\n",
        "V1\tV2\nrash\t0.5\t-1.25\nNA\t2\t3e-05\n",
        '"rash" 0.5 -1.25\n"NA" 2 3e-05\n',
        '"","word","V1","V2"\n"1","rash",0.5,-1.25\n"2","NA",2,3e-05\n',
        "\ufeffcui, d1, d2\nrash, 0.5, -1.25\n\nNA, 2, 3e-05",
        "sep=;\nOur vectors;;;\n;;;\nword;V1;V2;\nrash;0.5;-1.25;\nNA;2;3e-05;\n",
        "rash,0.5,-1.25\nNA,2,3e-05\n",
        "rash, 0.5, -1.25\nNA, 2, 3e-05\n",
        *(pd.DataFrame(MATRIX, ["rash", "NA"]).to_csv(sep=sep) for sep in ",\t;"),
    ],
)
def test_a_table_gives_its_vectors(tmp_path, text):
    found = read(tmp_path, text)
    assert found.words == ["rash", "NA"]
    np.testing.assert_array_equal(found.matrix, MATRIX)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('"V1" "V2"\n"chest pain" 1 2\n"5\\"" 3 4\n', ["chest_pain", '5"']),
        ('"","V1","V2"\n"10",1,2\n"1,5""",3,4\n', ["10", '1,5"']),
        (', 1 2\n" 3 4\n', [",", '"']),
        ("1,000 1 2\n; 3 4\n", ["1,000", ";"]),
        ("a 1 2\nb 3 4\n", ["a", "b"]),
        ("word 1 2\nb 3 4\n", ["word", "b"]),
    ],
)
def test_words_that_look_like_the_marks_of_a_table(tmp_path, text, words):
    found = read(tmp_path, text)
    assert (found.words, found.matrix.tolist()) == (words, [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("V1,V2,V3\n0.5,1,2\n", "no column of words"),
        (",V1,V2\na,1,2\nb,1\n", "Line 3 .* has 2 fields"),
        (",V1,V2\na,1,NA\n", "Line 2 .* not a number"),
        (",V1,V2\na,1,2\n,1,2\n", "Line 3 .* no word"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_no_text_ends_in_a_stack_trace(tmp_path):
    draw = random.Random(0)
    pieces = [*',,;\t  \n\n\r"\\\0', "V1", "word", "0", "1", "0.5", "NA", "\u00a0"]
    for _ in range(3000):
        with suppress(InputError):
            found = read(tmp_path, "".join(draw.choices(pieces, k=draw.randint(1, 14))))
            assert len(found.words) == len(found.matrix)
