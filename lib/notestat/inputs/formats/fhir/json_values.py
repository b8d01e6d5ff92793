"""JSON that is not an object a line, such as an indented Bundle. A large one is decoded an entry at a time."""

import re
from collections.abc import Iterator
from typing import TextIO

from notestat.errors import InputError
from notestat.inputs.formats import text_files
from notestat.inputs.formats.json_lines import DECODER, JsonObject, check_depth, too_deep

_CHUNK = 1 << 20
_LOOKAHEAD = 1 << 10  # a number that is cut off by the end of the buffer would still decode
_NOT_SPACE = re.compile(r"[^ \t\r\n]")


def objects_and_entries(text: TextIO, where: str) -> Iterator[tuple[JsonObject, object]]:
    """Each object at the top of the file, or in an array there.

    First comes each item of its `entry`, with the members that were read so far. Then come all its other members,
    with None.
    """
    stream = _JsonStream(text, where)
    while stream.peek():
        if stream.peek() != "[":
            yield from _read_object(stream)
            continue
        for _ in stream.items("[", "]"):
            yield from _read_object(stream)


def _read_object(stream: "_JsonStream") -> Iterator[tuple[JsonObject, object]]:
    members: JsonObject = {}
    for _ in stream.items("{", "}"):
        key = stream.value()
        if not isinstance(key, str):
            raise stream.broken()
        stream.expect(":")
        if key == "entry" and stream.peek() == "[":
            for _ in stream.items("[", "]"):
                yield members, stream.value() or {}
        else:
            members[key] = stream.value()
    yield members, None


class _JsonStream:
    """Steps over the outermost brackets and commas. Every value within them is left to `json`."""

    def __init__(self, text: TextIO, where: str) -> None:
        self._text = text
        self._where = where
        self._buffer = ""
        self._at = 0

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            match = _NOT_SPACE.search(self._buffer, self._at)
            self._at = match.start() if match else len(self._buffer)
            if match:
                return match[0]
            if not self._read_more():
                return ""

    def expect(self, character: str) -> None:
        if self.peek() != character:
            raise self.broken()
        self._at += 1

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each item between the brackets, for the caller to read it."""
        self.expect(opening)
        is_first = True
        while self.peek() != closing:
            if not is_first:
                self.expect(",")
            is_first = False
            yield
        self.expect(closing)

    def value(self) -> object:
        self.peek()
        if len(self._buffer) - self._at < _LOOKAHEAD:
            self._read_more()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise too_deep(self._where) from None
            except ValueError:
                if len(self._buffer) - self._at > text_files.MAX_LINE_LENGTH or not self._read_more():
                    raise self.broken() from None
            else:
                check_depth(value, self._buffer[self._at : end], self._where)
                self._at = end
                return value

    def broken(self) -> InputError:
        return InputError(
            f"{self._where} is not whole JSON. It is cut short or damaged, or one resource in it is over "
            f"{text_files.MAX_LINE_LENGTH / 1e6:g} MB. An unknown number of resources would be lost. Export it again."
        )

    def _read_more(self) -> bool:
        # Doubling keeps the time linear where a value is tried again and again.
        more = self._text.read(max(_CHUNK, len(self._buffer) - self._at))
        if more:
            self._buffer = self._buffer[self._at :] + more
            self._at = 0
        return bool(more)
