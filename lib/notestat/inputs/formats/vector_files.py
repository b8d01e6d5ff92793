"""Files of word vectors: word2vec's text and binary, fastText's .vec, GloVe's text, which has no header, and tables."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from notestat.errors import InputError, plural
from notestat.inputs.formats.headers import MAX_TITLE_LINES
from notestat.inputs.formats.text_files import lines_of, open_text
from notestat.inputs.formats.vector_tables import NUMBER, VectorTable, recognise_table
from notestat.schema import Singles
from notestat.store.location import Location

_BINARY = re.compile(r"\.bin(\.(gz|bz2|lz4|zst))?$", re.IGNORECASE)
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tar.bz2", ".tgz", ".7z", ".bin.xz")
_HEADER = re.compile(r"\s*(?P<n_words>[0-9]+)\s+(?P<dim>[0-9]{1,6})\s*")
_FORMATS = "word2vec's text or binary, fastText's .vec, GloVe's text, or a table with the words first"
_MAX_HEADER_BYTES = 100

Row = tuple[str, Singles]


@dataclass(frozen=True)
class VectorFile:
    words: list[str]
    matrix: Singles  # (words, dimensions)
    n_repeated: int  # rows left out, since an earlier one has their word


def read_vector_file(file: Location, encoding: str) -> VectorFile:
    """The file's words and vectors, in its order. A name that ends in .bin says that it is binary."""
    if file.path.lower().endswith(_ARCHIVES):
        raise InputError(f"{file} is an archive. Vectors are one file, plain or as gz, bz2, lz4 or zst. Unpack it.")
    read_rows = _binary_rows if _BINARY.search(file.path) else _text_rows
    words: dict[str, None] = {}
    numbers = bytearray()  # it grows in place, so a large file is never in memory twice
    n_repeated = 0
    for word, vector in read_rows(file, encoding):
        if word in words:
            n_repeated += 1
        else:
            words[word] = None
            numbers += vector.data
    if not words:
        raise InputError(f"{file} holds no vectors. It should be {_FORMATS}. Check the path.")
    matrix = np.frombuffer(numbers, np.float32).reshape(len(words), -1)
    return VectorFile(list(words), matrix, n_repeated)


def _text_rows(file: Location, encoding: str) -> Iterator[Row]:
    lines = _filled_lines(file, encoding)
    first_lines = list(islice(lines, MAX_TITLE_LINES + 2))
    if not first_lines:
        return
    texts = [line for _, line in first_lines]
    is_word2vec = _HEADER.fullmatch(texts[0]) and not texts[0].startswith("\t0")  # pandas' header for two columns
    table = None if is_word2vec else recognise_table(texts, str(file))
    lines = chain(first_lines, lines)
    yield from _table_rows(lines, table, file) if table else _spaced_rows(lines, file)


def _table_rows(lines: Iterator[tuple[int, str]], table: VectorTable, file: Location) -> Iterator[Row]:
    n_above = table.n_title_lines + 1 if table.has_header else 0
    for number, line in islice(lines, n_above, None):
        if line.strip(table.delimiter + " \r\n"):  # a spreadsheet's empty row
            where = f"Line {number:,} of {file}"
            word, fields = table.split(line, where)
            yield word, _vector(fields, where)


def _spaced_rows(lines: Iterator[tuple[int, str]], file: Location) -> Iterator[Row]:
    lines = ((number, line.replace("\t", " ").strip(" \r\n")) for number, line in lines)
    first = next(lines)
    first_number, first_line = first
    header = _HEADER.fullmatch(first_line)
    if header:
        dim = int(header["dim"])
    else:
        _, _, after_word = first_line.partition(" ")
        dim = len(after_word.split())
        lines = chain([first], lines)
    if not dim:
        raise InputError(f"Line {first_number:,} of {file} is no header and no vector. The file should be {_FORMATS}.")

    n_rows = 0
    for number, line in lines:
        n_rows += 1
        yield _text_row(line, dim, f"Line {number:,} of {file}")
    if header:
        _check_length(file, n_rows, int(header["n_words"]))


def _filled_lines(file: Location, encoding: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, after its number."""
    try:
        with open_text(file, encoding) as text:
            for number, line in enumerate(lines_of(text, file), start=1):
                if line.strip(" \t\r\n"):
                    yield number, line
    except InputError as error:
        raise InputError(f"{error} A file in word2vec's binary format needs a name that ends in .bin.") from None


def _text_row(line: str, dim: int, where: str) -> Row:
    word, _, after_word = line.partition(" ")
    fields = after_word.split()
    # GloVe's largest files have a few words with spaces in them, which gensim could not read back.
    surplus = fields[:-dim]
    if surplus and not any(map(NUMBER.fullmatch, surplus)):
        word = "_".join([word, *surplus])
        fields = fields[-dim:]
    if len(fields) != dim:
        raise InputError(
            f"{where} has {plural(len(fields), 'field', 'fields')} after its word, and the first line says {dim}. "
            "All vectors have one length. Correct that line, or fetch the file again."
        )
    return word, _vector(fields, where)


def _vector(fields: list[str], where: str) -> Singles:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(fields, np.float32)
    except ValueError:
        raise InputError(
            f"{where} has a field that is not a number. A line is a word and its numbers, with none missing, "
            "and with points as decimal marks. Correct that line."
        ) from None
    _check_finite(vector, where)
    return vector


def _binary_rows(file: Location, encoding: str) -> Iterator[Row]:
    try:
        with io.BufferedReader(file.filesystem.open_input_stream(file.path)) as stream:
            n_declared, dim = _binary_header(stream, file)
            n_rows = 0
            while word := _up_to_space(stream).strip(b"\n"):
                n_rows += 1
                vector = _binary_vector(stream, word, dim, f"Vector {n_rows:,} of {file}")
                # word2vec cuts a long word at a byte, which can be within a letter.
                yield word.decode(encoding, "replace"), vector
            _check_length(file, n_rows, n_declared)
    except OSError:
        raise InputError(
            f"{file} cannot be read to its end. It is cut short, or not compressed as its name says. Fetch it again."
        ) from None


def _binary_header(stream: io.BufferedReader, file: Location) -> tuple[int, int]:
    """The numbers of words and of dimensions."""
    header = _HEADER.fullmatch(stream.readline(_MAX_HEADER_BYTES).decode("latin-1"))
    if not header or not int(header["dim"]):
        raise InputError(
            f"{file} is not in word2vec's binary format. It lacks the first line, with the numbers of words "
            "and dimensions. If it is a fastText model, give that model's .vec file."
        )
    return int(header["n_words"]), int(header["dim"])


def _binary_vector(stream: io.BufferedReader, word: bytes, dim: int, where: str) -> Singles:
    """The vector that follows `word`."""
    n_bytes = 4 * dim
    numbers = stream.read(n_bytes)
    if len(numbers) < n_bytes or b"\n" in word:
        raise InputError(f"{where} is not whole. The file is cut short, or is text. Fetch it again.")
    vector = np.frombuffer(numbers, "<f4")
    _check_finite(vector, where)
    return vector


def _up_to_space(stream: io.BufferedReader) -> bytes:
    word = bytearray()
    while (letter := stream.read(1)) not in (b" ", b""):
        word += letter
    return bytes(word)


def _check_finite(vector: Singles, where: str) -> None:
    if not np.isfinite(vector).all():
        raise InputError(
            f"{where} has a number that is NaN, infinite or too large. No distance can be taken from it. "
            "Remove that word, or train the vectors again."
        )


def _check_length(file: Location, n_found: int, n_declared: int) -> None:
    if n_found != n_declared:
        raise InputError(
            f"{file} has {plural(n_found, 'vector', 'vectors')}, and its first line says {n_declared:,}. It was cut "
            "short or edited. Fetch it again, or correct that line."
        )
