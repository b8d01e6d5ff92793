"""The stamp on every row of a review's files. It says how the sample was drawn, and from what."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

# A change to how mentions are named or ranked needs a new one.
_VERSION = "r1"
_DIGEST_LENGTH = 8
_DIGEST = f"([0-9a-f]{{{_DIGEST_LENGTH}}})"
_STAMP = re.compile(rf"{_VERSION}-(\d+)-([1-9]\d{{0,8}})-{_DIGEST}-{_DIGEST}-{_DIGEST}")


@dataclass(frozen=True)
class Stamp:
    seed: int
    size: int  # mentions a concept
    terms: str  # this and the next two are digests
    notes: str
    items: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """The stamp that `str` gave this text, or None."""
        match = _STAMP.fullmatch(text)
        return cls(int(match[1]), int(match[2]), match[3], match[4], match[5]) if match else None

    def __str__(self) -> str:
        return f"{_VERSION}-{self.seed}-{self.size}-{self.terms}-{self.notes}-{self.items}"


def digest_of(members: Iterable[object]) -> str:
    """The same for any order of the members, and however often each is given."""
    lines = sorted({json.dumps(member) for member in members})
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:_DIGEST_LENGTH]
