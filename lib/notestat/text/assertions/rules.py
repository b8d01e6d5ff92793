"""The rules by which assertions and sections are read, as the text of a rules file."""

from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files
from typing import Self

from notestat.text.assertions.rules_file import Lexicon, read_blocks, read_lexicon, replaces_default


@dataclass(frozen=True)
class CueRules:
    """Cues and section headings. `text` is a whole rules file, so it is all that a model needs to save."""

    text: str = field(repr=False)

    def __post_init__(self) -> None:
        _lexicon_of(self.text)  # so that a bad text fails here, and not on a worker

    @classmethod
    def default(cls) -> Self:
        """The rules for English that come with notestat."""
        return cls(_default_text())

    @classmethod
    def from_user(cls, text: str, source: str) -> Self:
        """The default rules as a user's file extends or replaces them. Errors call the file `source`."""
        blocks = read_blocks(text, source)
        if replaces_default(blocks):
            read_lexicon(blocks)
            return cls(text)
        read_lexicon(read_blocks(_default_text(), "the default rules") + blocks)
        return cls(f"{_default_text()}\n{text}")

    @property
    def sections(self) -> tuple[str, ...]:
        """The sections' names, by number. `NO_SECTION` and `OTHER_SECTION` come first."""
        return tuple(self.lexicon.section_flags)

    @property
    def lexicon(self) -> Lexicon:
        return _lexicon_of(self.text)


def _default_text() -> str:
    return files(__package__).joinpath("english.txt").read_text(encoding="utf-8")


@lru_cache(maxsize=4)
def _lexicon_of(text: str) -> Lexicon:
    return read_lexicon(read_blocks(text, "the rules"))
