"""Files as text, and the limits on what they hold."""

import codecs
import io
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TextIO

from notestat.errors import InputError
from notestat.store.location import Location

MAX_NOTE_BYTES = 20_000_000
MAX_LINE_LENGTH = 6 * MAX_NOTE_BYTES  # JSON can take six characters to write one


@contextmanager
def open_text(file: Location, encoding: str) -> Iterator[TextIO]:
    """The file as a stream of text, unpacked, with no byte-order mark and with its line ends as they are."""
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    codec = "utf-8-sig" if is_utf8 else encoding
    try:
        # Arrow unpacks .gz, .bz2, .lz4 and .zst by the file's name, but not .xz.
        with file.filesystem.open_input_stream(file.path) as stream:
            unpacked = lzma.open(stream) if file.path.endswith(".xz") else stream  # noqa: SIM115
            yield io.TextIOWrapper(unpacked, codec, newline="")
    except UnicodeError:
        raise not_in_encoding(str(file), encoding) from None
    except (OSError, EOFError, lzma.LZMAError):
        raise InputError(
            f"{file} cannot be read to its end. It is cut short, not compressed as its name says, or not open to "
            "you. Check the file and its permissions."
        ) from None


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
