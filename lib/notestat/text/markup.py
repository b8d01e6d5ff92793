"""From notes as they were exported to their plain text. A clean note costs one search, made for a batch at a time."""

from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from notestat.text.escapes import read_character_escapes, read_excel_escapes, read_hl7_escapes
from notestat.text.rtf import strip_rtf
from notestat.text.screening import NOT_ASCII, have_any
from notestat.text.tags import strip_tags
from notestat.text.troubles import Trouble

_GARBLED_FORMS = [
    "â[€‰\x80\x89]|[ÂÃ][\x80-\xbf]|Ã[ƒ‰\u2013œŸ]",  # UTF-8 that was read as cp1252 or Latin-1
    "\u201aÄ|ΓÇ|ÔÇ[Öô£Ø]",  # as Mac Roman, or in a code page of DOS
    "[\x91-\x94]",  # cp1252's quotes, read as Latin-1
    "\ufffd|ï¿½|[a-z]n[?]{1,3}t\\b",  # a character that was lost
]
_GARBLED = "|".join(_GARBLED_FORMS)
# Any note that the steps below could change or count has one of these.
_SIGN_OF_TROUBLE = "|".join(
    [
        r"<[A-Za-z/!?]|&#?\w+;",
        r"\\(?:rtf|par|fs[0-9]|fonttbl|colortbl)",
        r"\\(?:[.']|[EFHRST]\\|[Xu][0-9A-Fa-f]{2})|_[xX]00",
        _GARBLED,
    ]
)
_SCREEN = ["<", "&", "\\", "_x00", "n?", NOT_ASCII]  # and any note with such a sign has one of these


@dataclass(frozen=True)
class PlainText:
    text: str
    had_markup: bool  # HTML, XML or RTF
    troubles: set[Trouble]


def strip_notes(texts: pa.Array) -> tuple[pa.Array, Counter[str]]:
    """The plain texts, and how many notes had `markup` and each `Trouble`."""
    counts = Counter[str]()
    has_sign = have_any(texts, _SCREEN)
    has_sign[has_sign] = pc.match_substring_regex(texts.filter(has_sign), _SIGN_OF_TROUBLE)
    plain_texts = []
    for text in texts.filter(has_sign).to_pylist():
        plain = read_note(text)
        plain_texts.append(plain.text)
        counts.update(trouble.value for trouble in plain.troubles)
        if plain.had_markup:
            counts["markup"] += 1
    if not plain_texts:
        return texts, counts
    replacements = pa.array(plain_texts, texts.type)
    if n_garbled := pc.match_substring_regex(replacements, _GARBLED).true_count:
        counts[Trouble.GARBLED.value] = n_garbled
    return pc.replace_with_mask(texts, has_sign, replacements), counts


def strip_markup(text: str) -> str:
    """One note's plain text."""
    return read_note(text).text


def read_note(text: str) -> PlainText:
    """One note's plain text, and what was met in it. The layers come off in the reverse of the order they went on."""
    troubles: set[Trouble] = set()

    def noting(trouble: Trouble, before: str, after: str) -> str:
        if after != before:
            troubles.add(trouble)
        return after

    text = noting(Trouble.EXCEL_ESCAPES, text, read_excel_escapes(text))
    text = noting(Trouble.HL7_ESCAPES, text, read_hl7_escapes(text))
    without_rtf = strip_rtf(text, troubles)
    # Only now, since RTF has a \u of its own.
    unescaped = noting(Trouble.CHARACTER_ESCAPES, without_rtf, read_character_escapes(without_rtf))
    plain = strip_tags(unescaped, troubles)
    return PlainText(plain, had_markup=without_rtf != text or plain != unescaped, troubles=troubles)
