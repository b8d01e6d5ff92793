"""Files as text, and the limits on what they hold."""

import codecs
import io
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TextIO

import pyarrow as pa

from notestat.errors import InputError
from notestat.inputs.formats.damage import DamagedNoteError, WrongEncodingError
from notestat.store.location import Location

MAX_NOTE_BYTES = 20_000_000
MAX_LINE_LENGTH = 6 * MAX_NOTE_BYTES  # JSON can take six characters to write one


@contextmanager
def open_bytes(file: Location) -> Iterator[pa.NativeFile | lzma.LZMAFile]:
    """The file as a stream, unpacked."""
    try:
        # Arrow unpacks .gz, .bz2, .lz4 and .zst by the file's name, but not .xz.
        with file.filesystem.open_input_stream(file.path) as stream:
            yield lzma.open(stream) if file.path.endswith(".xz") else stream  # noqa: SIM115
    except (OSError, EOFError, lzma.LZMAError):
        raise InputError(
            f"{file} cannot be read to its end. It is cut short, not compressed as its name says, or not open to "
            "you. Check the file and its permissions."
        ) from None


@contextmanager
def open_text(file: Location, encoding: str) -> Iterator[TextIO]:
    """The file as a stream of text, unpacked, with no byte-order mark and with its line ends as they are."""
    try:
        with open_bytes(file) as stream:
            yield io.TextIOWrapper(stream, _codec(encoding), newline="")
    except UnicodeError:
        raise not_in_encoding(str(file), encoding) from None


def decode(content: bytes, encoding: str, what: str, *, is_declared: bool = False) -> str:
    """One note's bytes as text, with no byte-order mark. `is_declared` says that the note itself gave `encoding`."""
    try:
        text = content.decode(_codec(encoding))
    except (ValueError, LookupError):
        text = None
    if text is not None and "\0" not in text[:2]:  # UTF-16 with no byte-order mark is valid UTF-8
        return text
    if is_declared:
        raise DamagedNoteError(f"{what} is not in the encoding that it declares. It is damaged. Export it again.")
    raise WrongEncodingError(str(not_in_encoding(what, encoding)))


def _codec(encoding: str) -> str:
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def lines_of(text: TextIO, file: Location) -> Iterator[str]:
    """The lines of `text`. A file with no line breaks is refused before it fills the memory."""
    read_line = partial(text.readline, MAX_LINE_LENGTH)
    for number, line in enumerate(iter(read_line, ""), start=1):
        if len(line) == MAX_LINE_LENGTH:
            raise too_large(f"Line {number:,} of {file}")
        yield line


def not_in_encoding(what: str, encoding: str) -> InputError:
    return InputError(
        f"{what} is not {encoding} text. Guessing its encoding could garble words. Name it with --encoding: "
        "Excel on Windows saves cp1252, and its Unicode text is utf-16."
    )


def too_large(what: str) -> InputError:
    return InputError(
        f"{what} is over {MAX_NOTE_BYTES / 1e6:g} MB. No real note is so long: it is likely a scan, or many notes "
        "run together. Remove or split it."
    )
