import bz2
import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from notestat import InputError
from notestat.inputs.formats.vector_files import read_vector_file
from notestat.store.location import Location
from notestat.store.vector_file import write_vectors

WORDS = ["heart", "ménière", "10", "non\u00a0stop", "nan"]
MATRIX = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)


def read(path, encoding="utf-8"):
    return read_vector_file(Location.parse(path), encoding)


def saved_by_gensim(path, **options):
    vectors = KeyedVectors(3)
    vectors.add_vectors(WORDS, MATRIX)
    vectors.save_word2vec_format(str(path), **options)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "resave"),
    [
        ("v.txt", {}, bytes),
        ("glove.txt", {"write_header": False}, bytes),
        ("fast.vec", {}, lambda text: text.replace(b"\n", b" \n")),
        ("v.txt", {}, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n")),
        ("v.tsv", {"write_header": False}, lambda text: text.replace(b" ", b"\t").replace(b"\n", b"\r")),
        ("v.vec.gz", {}, gzip.compress),
        ("v.bin", {"binary": True}, bytes),
        ("v.bin.bz2", {"binary": True}, bz2.compress),
    ],
)
def test_every_format_gives_the_same_vectors(tmp_path, name, options, resave):
    (tmp_path / name).write_bytes(resave(saved_by_gensim(tmp_path / "plain", **options)))
    found = read(tmp_path / name)
    assert found.words == WORDS
    assert np.array_equal(found.matrix, MATRIX)


def test_the_binary_of_word2vec_itself_has_a_line_break_after_each_vector(tmp_path):
    rows = [word.encode() + b" " + vector.tobytes() + b"\n" for word, vector in zip(WORDS, MATRIX, strict=True)]
    (tmp_path / "v.bin").write_bytes(b"5 3\n" + b"".join(rows))
    assert read(tmp_path / "v.bin").words == WORDS


@given(arrays(np.float32, (5, 3), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)))
def test_what_is_written_opens_in_gensim_to_the_last_bit(tmp_path_factory, matrix):
    path = tmp_path_factory.getbasetemp() / "written.txt"
    write_vectors(Location.parse(path), WORDS, matrix)
    loaded = KeyedVectors.load_word2vec_format(str(path))
    assert loaded.index_to_key == WORDS
    assert loaded.vectors.tobytes() == matrix.tobytes() == read(path).matrix.tobytes()


def test_a_repeated_word_is_counted_and_spaces_in_a_word_are_closed(tmp_path):
    (tmp_path / "v.txt").write_text("a 1 2\n. . . 3 4\na 5 6\nheart attack 7 8\n")
    found = read(tmp_path / "v.txt")
    assert (found.words, found.n_repeated) == (["a", "._._.", "heart_attack"], 1)
    assert found.matrix.tolist() == [[1, 2], [3, 4], [7, 8]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "v.txt",
            b"2 2\nSECRET 1 2\n\nSECRET2 1\n",
            "Line 4 of .* has 1 field after its word, and the first line says 2",
        ),
        ("v.txt", b"a 1 2\nSECRET 1 2 3\n", "Line 2 of .* has 3 fields"),
        ("v.txt", b"a 1 2\nSECRET 1 nan\n", "Line 2 of .* NaN, infinite or too large"),
        ("v.txt", b"a 1 2\nSECRET 1e99 1\n", "Line 2 of .* NaN, infinite or too large"),
        ("v.txt", b"SECRET 1,5 2,5\n", "Line 1 of .* not a number"),
        ("v.txt", b"3 2\na 1 2\nb 3 4\n", "has 2 vectors, and its first line says 3"),
        ("v.csv", b"SECRET,1,x\n", "Line 1 of .* is no header and no vector"),
        ("v.txt", b"\n", "holds no vectors"),
        ("v.txt", b"1 1\na \xff\xfe\x80\x3f", r"not utf-8 text.* ends in \.bin"),
        ("v.txt.gz", gzip.compress(b"a 1 2\n" * 99)[:-9], "cut short"),
        ("v.zip", b"PK", "Unpack it"),
        ("v.bin", b"\xba\x16\x4f\x2f\x0c\x00", "If it is a fastText model"),
        ("v.bin", b"2 1\na \x00\x00\x80\x3fSECRET \x00", "Vector 2 of .* is not whole"),
        ("v.bin", b"1 1\nSECRET \x00\x00\xc0\x7f", "Vector 1 of .* NaN"),
        ("v.bin", b"1 99999999999999\na 1", "not in word2vec's binary format"),
        ("v.bin", b"2 1\na 0.51234\nb 0.21234\n", "is text"),
    ],
)
def test_a_bad_file_is_refused_by_its_line(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as error:
        read(tmp_path / name)
    assert "SECRET" not in str(error.value)
