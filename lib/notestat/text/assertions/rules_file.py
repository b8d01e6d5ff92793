"""A rules file's text to what each phrase does. The head of english.txt explains the form."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import regex

from notestat.errors import InputError
from notestat.text.assertions.flags import Assertion, Grammar, Role

NO_SECTION = "none"  # the text before a note's first heading
OTHER_SECTION = "other"  # the text under a heading that the rules do not list

_FORMAT = "1"
_MAX_WORDS = 12
_MAX_EXPANSIONS = 100_000
_HEADER_START = re.compile(r"\[\s*[a-zA-Z]{2}")  # "[ ]" and "[x]" are cues
_LIST_NAME = re.compile(r"<([a-z][a-z_ ]*)>")
_NAME = re.compile(r"[a-z][a-z0-9_]*")
# As words.py reads a text: a hyphen between two words is a space.
_IN_WORD = r"[\p{L}\p{M}0-9]"
_WORD = regex.compile(rf"(?:[0-9]+[.,:](?=[0-9]))*{_IN_WORD}+(?:'(?=\p{{L}}){_IN_WORD}+)*|_+|\S")
_INNER_HYPHEN = regex.compile(rf"(?<={_IN_WORD})[-\u2010-\u2013](?={_IN_WORD})")
_FLAGS = {name.lower(): flag for name, flag in Assertion.__members__.items()}
_ROLES = {role.name.lower().replace("_", " "): role for role in Role if role is not Role.GRAMMAR}
_GRAMMAR = {name.lower().replace("_", " "): part for name, part in Grammar.__members__.items()}
_OTHER_KINDS = "section, subheadings, whole headings, false cues, list, grammar, remove, replace and format"


class Line(NamedTuple):
    source: str
    number: int
    text: str

    def error(self, fact_and_fix: str) -> InputError:
        return InputError(f"Line {self.number} of {self.source} {fact_and_fix}")


class Block(NamedTuple):
    """A header `[kind: details]`, and the phrases under it."""

    header: Line
    kind: str
    details: list[str]
    phrases: list[Line]


class Heading(NamedTuple):
    section: str
    within: frozenset[str] = frozenset()  # as a subheading, it lets these sections go on


@dataclass
class Lexicon:
    """What a rules file says. Phrases are in lower case, with one space between words and marks."""

    cues: dict[str, list[int]] = field(default_factory=dict)  # the flags for each `Role`
    headings: dict[str, Heading] = field(default_factory=dict)
    whole_headings: set[str] = field(default_factory=set)  # these say nothing as part of a longer heading
    section_flags: dict[str, int] = field(default_factory=lambda: {NO_SECTION: 0, OTHER_SECTION: 0})


def read_blocks(text: str, source: str) -> list[Block]:
    blocks: list[Block] = []
    for number, written in enumerate(re.split(r"\r\n|\r|\n", text), start=1):
        line = Line(source, number, written.replace("\ufeff", "").strip())
        if not line.text or line.text.startswith("#"):
            continue
        if _HEADER_START.match(line.text):
            blocks.append(_read_header(line))
            continue
        if not blocks:
            raise line.error("has a phrase before any header. Say what it does with one such as [negated: forward].")
        _check_phrases(line)
        phrases = [" ".join(phrase.lower().split()) for phrase in line.text.split("|")]
        blocks[-1].phrases.extend(line._replace(text=phrase) for phrase in phrases if phrase)
    if not any(block.phrases for block in blocks):
        raise InputError(
            f"There is no cue or heading in {source}. List some under a header such as [negated: forward]."
        )
    return blocks


def replaces_default(blocks: list[Block]) -> bool:
    return any(block.kind == "replace" for block in blocks)


def read_lexicon(blocks: list[Block]) -> Lexicon:
    """The blocks applied in order, so that a later one can undo an earlier one."""
    lists = _read_lists(blocks)
    lexicon = Lexicon()
    for block in blocks:
        if block.kind in {"format", "replace"}:
            _check_setting(block)
        elif block.kind == "remove" and not block.details:
            _remove(lexicon, block, lists)
        elif block.kind not in {"list", "remove"}:
            _add(lexicon, block, [phrase for line in block.phrases for phrase in _expand(line, lists)])
    return lexicon


def _check_phrases(line: Line) -> None:
    """Refuse what would be read as one long cue, which then never matches."""
    if " # " in line.text:
        raise line.error("has a # after a phrase. It would be read as text, so give the comment a line of its own.")
    if "|" not in line.text and len(re.findall(r"\w[,;\t]\s*(?=\w)", line.text)) > 1:
        raise line.error(
            "looks like a list parted by commas, semicolons or tabs, which would be read as one phrase. "
            "Put | between phrases, or at the end of the line if it is one phrase."
        )


def _read_header(line: Line) -> Block:
    if not line.text.endswith("]") or line.text.count("]") > 1:
        raise line.error("opens a header but does not end with its ]. Give the header a line of its own.")
    kind, _, details = " ".join(line.text[1:-1].lower().split()).partition(":")
    if details and kind.strip() in {"false cues", "whole headings", "replace"}:
        raise line.error(f"has more after [{kind.strip()}], which takes nothing after a colon. Delete that part.")
    return Block(line, kind.strip(), _split_at_commas(details), [])


def _split_at_commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _check_setting(block: Block) -> None:
    if block.kind == "format" and block.details != [_FORMAT]:
        raise block.header.error(f"names a format other than {_FORMAT}, which this release reads. Upgrade notestat.")
    if block.phrases:
        raise block.phrases[0].error(f"has a phrase under [{block.kind}], which takes none. Put a header above it.")


def _add(lexicon: Lexicon, block: Block, phrases: list[str]) -> None:
    if block.kind == "section":
        section = _section_names(block)[0]
        flags = _flags_named(block.details[1:], block.header)
        # With no flags named, more headings for a section leave its flags alone.
        if block.details[1:] or section not in lexicon.section_flags:
            lexicon.section_flags[section] = flags
        lexicon.headings.update(dict.fromkeys(phrases, Heading(section)))
    elif block.kind == "subheadings":
        sections = [_one_of(name, lexicon.section_flags, "section", block.header) for name in _section_names(block)]
        lexicon.headings.update(dict.fromkeys(phrases, Heading(sections[0], frozenset(sections))))
    elif block.kind == "whole headings":
        lexicon.whole_headings.update(phrases)
    elif block.kind == "false cues":
        lexicon.cues.update({phrase: [0] * len(Role) for phrase in phrases})
    else:
        for role, bits in _roles_of(block):
            for phrase in phrases:
                lexicon.cues.setdefault(phrase, [0] * len(Role))[role] |= bits


def _roles_of(block: Block) -> list[tuple[Role, int]]:
    header = block.header
    names = _split_at_commas(block.kind)
    if block.kind != "grammar" and not set(names) & {"all", *_FLAGS}:
        raise header.error(f"has an unknown header. Begin it with flags ({', '.join(_FLAGS)}), or use {_OTHER_KINDS}.")
    if not block.details:
        raise header.error("does not say what its phrases do. Add that after a colon, as in [negated: forward].")
    if block.kind == "grammar":
        return [(Role.GRAMMAR, int(_GRAMMAR[_one_of(name, _GRAMMAR, "part", header)])) for name in block.details]
    flags = _flags_named(names, header)
    return [(_ROLES[_one_of(name, _ROLES, "role", header)], flags) for name in block.details]


def _flags_named(names: list[str], line: Line) -> int:
    choices = {**_FLAGS, "all": ~Assertion(0), "no flags": Assertion(0)}
    flags = Assertion(0)
    for name in names:
        flags |= choices[_one_of(name, choices, "flag", line)]
    return int(flags)


def _one_of(name: str, choices: Collection[str], what: str, line: Line) -> str:
    if name not in choices:
        raise line.error(f"names the {what} {name!r}, and there is none. Choose from: {', '.join(choices)}.")
    return name


def _section_names(block: Block) -> list[str]:
    if not block.details or not _NAME.fullmatch(block.details[0]) or block.details[0] == NO_SECTION:
        raise block.header.error(
            f"needs a section's name, other than {NO_SECTION!r}, in letters, digits and underscores. "
            f"Write it as in [{block.kind}: nursing_plan]."
        )
    return block.details


def _remove(lexicon: Lexicon, block: Block, lists: dict[str, list[str]]) -> None:
    for line in block.phrases:
        listed = [phrase for phrase in _expand(line, lists) if phrase in lexicon.cues or phrase in lexicon.headings]
        if not listed:
            raise line.error(
                f"removes {line.text!r}, which is no cue or heading. Spell it as the rules do, or list it under "
                "[false cues] to stop the cues within it."
            )
        for phrase in listed:
            lexicon.cues.pop(phrase, None)
            lexicon.headings.pop(phrase, None)


def _read_lists(blocks: list[Block]) -> dict[str, list[str]]:
    """The word lists. They are read first, so that a word that a user adds joins every cue that names its list."""
    lists: dict[str, list[str]] = {}
    named = {name for block in blocks for line in block.phrases for name in _LIST_NAME.findall(line.text)}
    for block in blocks:
        if block.kind == "list":
            if len(block.details) != 1 or not _LIST_NAME.fullmatch(f"<{block.details[0]}>"):
                raise block.header.error("needs one name for the list, in letters. Write it as in [list: relative].")
            if block.details[0] not in named:
                raise block.header.error(
                    f"starts the list {block.details[0]!r}, which no phrase names, so it would do nothing. Use "
                    f"<{block.details[0]}> in a phrase, or add to one of these: {', '.join(sorted(named))}."
                )
            words = [phrase for line in block.phrases for phrase in _expand(line, lists)]
            lists.setdefault(block.details[0], []).extend(words)
        elif block.kind == "remove" and block.details:
            name = _one_of(", ".join(block.details), lists, "list", block.header)
            for line in block.phrases:
                removed = _one_of(_normal_form(line.text), lists[name], "word", line)
                lists[name] = [word for word in lists[name] if word != removed]
    return lists


def _expand(line: Line, lists: dict[str, list[str]]) -> Iterator[str]:
    """The phrases that a line's phrase stands for, with each word of a list in the place of its <name>."""
    choices = []
    for place, part in enumerate(_LIST_NAME.split(line.text)):
        if place % 2:
            choices.append(lists[_one_of(part, lists, "list", line)])
        elif part.strip():
            choices.append([_normal_form(part)])
    if math.prod(map(len, choices)) > _MAX_EXPANSIONS:
        raise line.error(f"stands for more than {_MAX_EXPANSIONS:,} phrases. Name fewer lists in it.")
    if len(_WORD.findall(_LIST_NAME.sub("list", line.text))) > _MAX_WORDS:
        raise line.error(f"has a phrase of more than {_MAX_WORDS} words and marks. Put | between phrases.")
    return map(" ".join, product(*choices))


def _normal_form(phrase: str) -> str:
    plain = unicodedata.normalize("NFC", phrase).replace("’", "'")
    return " ".join(_WORD.findall(_INNER_HYPHEN.sub(" ", plain)))
