"""Files of word vectors: word2vec's text and binary, fastText's .vec, and GloVe's text, which has no header."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from notestat.errors import InputError, plural
from notestat.inputs.formats.text_files import open_text
from notestat.schema import Singles
from notestat.store.location import Location

_BINARY = re.compile(r"\.bin(\.(gz|bz2|lz4|zst))?$", re.IGNORECASE)
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tar.bz2", ".tgz", ".7z", ".bin.xz")
_HEADER = re.compile(r"\s*([0-9]+)\s+([0-9]{1,6})\s*")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?|[+-]?(nan|inf|infinity)", re.IGNORECASE)
_FORMATS = "word2vec's text or binary, fastText's .vec or GloVe's text"

Row = tuple[str, Singles]


@dataclass(frozen=True)
class VectorFile:
    words: list[str]
    matrix: Singles
    n_repeated: int  # rows left out, since an earlier one has their word


def read_vector_file(file: Location, encoding: str) -> VectorFile:
    if file.path.lower().endswith(_ARCHIVES):
        raise InputError(f"{file} is an archive. Vectors are one file, plain or as gz, bz2, lz4 or zst. Unpack it.")
    words: dict[str, None] = {}
    numbers, n_rows = bytearray(), 0
    for word, vector in _binary_rows(file, encoding) if _BINARY.search(file.path) else _text_rows(file, encoding):
        n_rows += 1
        if word not in words:
            words[word] = None
            numbers += vector.data
    if not words:
        raise InputError(f"{file} holds no vectors. It should be {_FORMATS}. Check the path.")
    return VectorFile(list(words), np.frombuffer(numbers, np.float32).reshape(len(words), -1), n_rows - len(words))


def _text_rows(file: Location, encoding: str) -> Iterator[Row]:
    lines = _filled_lines(file, encoding)
    if (first := next(lines, None)) is None:
        return
    header, n_rows = _HEADER.fullmatch(first[1]), 0
    dim = int(header[2]) if header else len(first[1].partition(" ")[2].split())
    if not dim:
        raise InputError(f"Line {first[0]:,} of {file} is no header and no vector. The file should be {_FORMATS}.")
    for number, line in lines if header else chain([first], lines):
        n_rows += 1
        yield _text_row(line, dim, f"Line {number:,} of {file}")
    if header:
        _check_length(file, n_rows, int(header[1]))


def _filled_lines(file: Location, encoding: str) -> Iterator[tuple[int, str]]:
    try:
        with open_text(file, encoding) as text:
            for number, line in enumerate(text, start=1):
                if trimmed := line.replace("\t", " ").strip(" \r\n"):
                    yield number, trimmed
    except InputError as error:
        raise InputError(f"{error} A file in word2vec's binary format needs a name that ends in .bin.") from None


def _text_row(line: str, dim: int, where: str) -> Row:
    word, _, rest = line.partition(" ")
    fields = rest.split()
    # GloVe's largest files have a few words with spaces in them, which gensim could not read back.
    if len(fields) > dim and not any(map(_NUMBER.fullmatch, fields[:-dim])):
        word, fields = "_".join([word, *fields[:-dim]]), fields[-dim:]
    if len(fields) != dim:
        raise InputError(
            f"{where} has {plural(len(fields), 'field', 'fields')} after its word, and the first line says {dim}. "
            "All vectors have one length. Mend that line, or fetch the file again."
        )
    try:
        with np.errstate(over="ignore"):
            return word, _finite(np.array(fields, np.float32), where)
    except InputError:
        raise
    except ValueError:
        raise InputError(
            f"{where} has a field that is not a number. A line is a word and its numbers, with spaces between them "
            "and points as decimal marks. Mend that line."
        ) from None


def _binary_rows(file: Location, encoding: str) -> Iterator[Row]:
    try:
        with io.BufferedReader(file.filesystem.open_input_stream(file.path)) as stream:
            if not (header := _HEADER.fullmatch(stream.readline(100).decode("latin-1"))) or not int(header[2]):
                raise InputError(
                    f"{file} is not in word2vec's binary format. It lacks the first line, with the numbers of words "
                    "and dimensions. If it is a fastText model, give that model's .vec file."
                )
            n_bytes, n_rows = 4 * int(header[2]), 0
            while word := _up_to_space(stream).strip(b"\n"):
                n_rows += 1
                where = f"Vector {n_rows:,} of {file}"
                if len(numbers := stream.read(n_bytes)) < n_bytes or b"\n" in word:
                    raise InputError(f"{where} is not whole. The file is cut short, or is text. Fetch it again.")
                # word2vec cuts a long word at a byte, which can be within a letter.
                yield word.decode(encoding, "replace"), _finite(np.frombuffer(numbers, "<f4"), where)
            _check_length(file, n_rows, int(header[1]))
    except OSError:
        raise InputError(
            f"{file} cannot be read to its end. It is cut short, or not compressed as its name says. Fetch it again."
        ) from None


def _up_to_space(stream: io.BufferedReader) -> bytes:
    word = bytearray()
    while (letter := stream.read(1)) not in (b" ", b""):
        word += letter
    return bytes(word)


def _finite(vector: Singles, where: str) -> Singles:
    if not np.isfinite(vector).all():
        raise InputError(
            f"{where} has a number that is NaN, infinite or too large. No distance can be taken from it. "
            "Remove that word, or train the vectors again."
        )
    return vector


def _check_length(file: Location, n_found: int, n_declared: int) -> None:
    if n_found != n_declared:
        raise InputError(
            f"{file} has {plural(n_found, 'vector', 'vectors')}, and its first line says {n_declared:,}. It was cut "
            "short or edited. Fetch it again, or correct that line."
        )
