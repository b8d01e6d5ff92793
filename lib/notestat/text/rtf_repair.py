"""Finding where an RTF document ends, and rewriting what would make striprtf fail, stall or lose words."""

import codecs
import io
import re

from striprtf.striprtf import charset_map

from notestat.text.troubles import Trouble

RTF_START = "{\\rtf"
COMMON_CONTROL_WORD = re.compile(
    r"\\(?:(?:pard?|plain|line|tab|cell|row|ulnone|[bi]0|(?:f|fs|cf)[0-9]+)\b|'[0-9a-f]{2})"
)
MAX_DEPTH = 1000  # braces within more groups than this are passed over

_NOTHING = "\n"  # RTF passes over it, and it ends any control word before it
_DEFAULT_CODE_PAGE = 1252
_CODE_PAGES_BY_NAME = {"pc": 437, "pca": 850}
_MAX_FALLBACK_LENGTH = 4  # of the characters that follow \u, for readers that lack Unicode
# Groups that hold no paragraph. One that seems to has lost its closing brace, and would hide the note.
_TABLES = ("fonttbl", "colortbl", "stylesheet", "info", "generator", "pict")
# Text boxes and footnotes, which striprtf drops, and the groups that they lie in.
_ASIDES = ("shptxt", "footnote")
_WRAPPERS = ("shp", "shpgrp", "shpinst", "upr")
_OTHER_WORDS = ("ansicpg", "bin[A-Za-z]*", "cell", "nestcell", "column", "f", "fcharset", "field", "pard?", "uc?")
_WORDS = "|".join([*_TABLES, *_ASIDES, *_WRAPPERS, *_OTHER_WORDS, *_CODE_PAGES_BY_NAME])
_MARK = re.compile(
    rf"(?s)[{{}}]|(?:\\\*\s?)?\\(?P<word>{_WORDS})(?![A-Za-z])(?P<number>-?[0-9]{{1,10}})? ?|\\[^A-Za-z]"
)


def repair_document(text: str, start: int, troubles: set[Trouble]) -> tuple[str, int]:
    """The document that begins at `start`, repaired, and the place in `text` at which it ends."""
    repair = _Repair(text, start, troubles)
    return repair.run(), repair.position


class _Repair:
    """One pass over a document's braces and a few of its control words. All else is copied."""

    def __init__(self, text: str, start: int, troubles: set[Trouble]) -> None:
        self.text = text
        self.troubles = troubles
        self.position = start + 1
        self.depth = 1
        self.last_sign = start  # of RTF, as far as the text has been looked through
        self.looked_through = start
        self.table: str | None = None
        self.table_depth = 0
        self.aside_depths: set[int] = set()
        self.font = 0
        self.charsets: dict[int, int] = {}  # by font

    def run(self) -> str:
        body = io.StringIO()
        while self.depth:
            mark = _MARK.search(self.text, self.position)
            if not mark:
                self.troubles.add(Trouble.RTF_INCOMPLETE)
                body.write(self.text[self.position :].removesuffix("\\") + "}")
                self.position = len(self.text)
                break
            body.write(self.text[self.position : mark.start()])
            self.position = mark.end()
            body.write(self._in_place_of(mark))
        # striprtf's search of a font table takes cubic time unless each entry is complete, so it gets our own.
        fonts = "".join(f"\\f{font}\\fcharset{charset} x;" for font, charset in self.charsets.items())
        return "{{\\fonttbl" + fonts + "}" + body.getvalue()

    def _in_place_of(self, mark: re.Match[str]) -> str:
        if mark["word"]:
            number = int(mark["number"]) if mark["number"] else None
            rewritten = self._rewrite_word(mark["word"], number)
            return mark[0] if rewritten is None else rewritten
        if mark[0] == "{":
            return self._open_group()
        if mark[0] == "}":
            return self._close_group()
        # striprtf looks for some control words without regard to an escaped backslash before them.
        return "\\'5c" if mark[0] == "\\\\" else mark[0]

    def _open_group(self) -> str:
        self.depth += 1
        if self.depth <= MAX_DEPTH:
            return "{"
        self.troubles.add(Trouble.RTF_MALFORMED)
        return _NOTHING

    def _close_group(self) -> str:
        if self.depth == 1 and self._rtf_goes_on():
            self.troubles.add(Trouble.RTF_STRAY_BRACE)
            return "\\}"
        depth = self.depth
        self.depth -= 1
        if depth == self.table_depth:
            self.table = None
            self.table_depth = 0
        if depth in self.aside_depths:
            self.aside_depths.remove(depth)
            return "\\line}"
        return "}" if depth <= MAX_DEPTH else _NOTHING

    def _rtf_goes_on(self) -> bool:
        """Whether a control word or an unpaired closing brace follows, before any next document."""
        if self.position > self.looked_through:
            next_start = self.text.find(RTF_START, self.position)
            self.looked_through = len(self.text) if next_start < 0 else next_start
            stretch = (self.position, self.looked_through)
            for word in COMMON_CONTROL_WORD.finditer(self.text, *stretch):
                self.last_sign = word.start()
            if self.text.count("}", *stretch) > self.text.count("{", *stretch):
                self.last_sign = max(self.last_sign, self.text.rfind("}", *stretch))
        return self.last_sign >= self.position

    def _rewrite_word(self, word: str, number: int | None) -> str | None:
        """What stands for a control word, or None if it stays."""
        if word in ("par", "pard"):
            return self._end_table_before(word)
        if word in ("f", "fcharset"):
            self._note_font(word, number)
            return None
        if word == "u":
            return self._unicode_character(number)
        if word == "uc":
            return self._fallback_length(number)
        if word == "ansicpg" or word in _CODE_PAGES_BY_NAME:
            return self._code_page(_CODE_PAGES_BY_NAME.get(word, number))
        if word in _TABLES:
            return self._start_table(word)
        if word in _ASIDES:
            self.aside_depths.add(min(self.depth, MAX_DEPTH))
            return "\\line "
        if word in ("cell", "nestcell", "column"):
            return "\\tab "  # striprtf writes a bar or nothing, which can join two words
        if word == "bin":
            self._skip_binary(number or 0)
        # What is left is a wrapper, or is \field, for which striprtf would write out a link's address.
        return _NOTHING

    def _start_table(self, word: str) -> str | None:
        if self.depth == 1:  # with no group of its own, it would hide all that follows
            self.troubles.add(Trouble.RTF_MALFORMED)
            return _NOTHING
        if not self.table and self.depth <= MAX_DEPTH:
            self.table = word
            self.table_depth = self.depth
        return "\\*" if word == "fonttbl" else None

    def _end_table_before(self, word: str) -> str | None:
        is_within_a_style = self.table == "stylesheet" and self.depth > self.table_depth
        if not self.table or is_within_a_style:
            return None
        self.troubles.add(Trouble.RTF_MALFORMED)
        n_open = self.depth - self.table_depth + 1
        return "".join(self._close_group() for _ in range(n_open)) + f"\\{word} "

    def _note_font(self, word: str, number: int | None) -> None:
        if self.table != "fonttbl" or number is None or number < 0:
            return
        if word == "f":
            self.font = number
        elif _is_codec(charset_map.get(number, "")):
            self.charsets[self.font] = number

    def _code_page(self, number: int | None) -> str:
        if not _is_codec(f"cp{number}"):
            self.troubles.add(Trouble.RTF_CODE_PAGE)
            number = _DEFAULT_CODE_PAGE
        return f"\\ansicpg{number} "

    def _unicode_character(self, number: int | None) -> str | None:
        # RTF allows 16 bits, but some writers give an emoji or a rare ideograph its whole number.
        if number is not None and -0x8000 <= number < 0x30000:
            return None
        self.troubles.add(Trouble.RTF_MALFORMED)
        if number is None or number < 0:
            return " "
        # It has run into the digits that follow it. Signs and punctuation have four.
        digits = str(number)
        return f"{{\\u{digits[:4]}}}{digits[4:]} "

    def _fallback_length(self, number: int | None) -> str | None:
        if number is not None and 0 <= number <= _MAX_FALLBACK_LENGTH:
            return None
        self.troubles.add(Trouble.RTF_MALFORMED)
        return "\\uc1 "

    def _skip_binary(self, n_bytes: int) -> None:
        """Pass over a picture's bytes, unless their number is wrong, as it is once they have been decoded as text."""
        end = self.position + n_bytes
        if n_bytes >= 0 and self.text[end : end + 3].lstrip().startswith("}"):
            self.position = end
        else:
            self.troubles.add(Trouble.RTF_MALFORMED)


def _is_codec(name: str) -> bool:
    try:
        codecs.lookup(name)
    except LookupError:
        return False
    return True
