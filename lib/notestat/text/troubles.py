"""What an export can do to a note's text. Each is counted in notes, under run.json's `counts.text`."""

from collections.abc import Iterator, Mapping

from notestat.errors import plural
from notestat.labelled import LabelledEnum


class Trouble(LabelledEnum):
    """The value is stored in run.json, and the label follows a count of notes in a summary."""

    # Found in the table, by inputs/tables/exported_text.py
    NULL_TEXT = "null_text", "with NULL for a text, taken as empty"
    ESCAPED_BREAKS = "escaped_breaks", r"with \n, \r or \t, read as line breaks and tabs"
    DOUBTFUL_BACKSLASHES = "doubtful_backslashes", r"with \n, \r or \t, kept as written"

    # Found note by note, as markup is removed
    EXCEL_ESCAPES = "excel_escapes", "with Excel's escapes, such as _x000D_, which were read"
    HL7_ESCAPES = "hl7_escapes", "with HL7's escapes, such as \\.br\\, which were read"
    CHARACTER_ESCAPES = "character_escapes", r"with escaped characters, such as \u2019, which were read"
    CDATA = "cdata", "with XML's CDATA, whose text was kept"
    BRACKETED_WORDS = "bracketed_words", "with words in angle brackets among the tags, which were kept"
    UNCLOSED_MARKUP = "unclosed_markup", "with a comment, style or CDATA that never ends, whose text was kept"
    RTF_CODE_PAGE = "rtf_code_page", "in RTF that names no usable code page, read as cp1252"
    RTF_STRAY_BRACE = "rtf_stray_brace", "in RTF with a stray brace, read to the end"
    RTF_INCOMPLETE = "rtf_incomplete", "in RTF that lacks its start or its end"
    RTF_MALFORMED = "rtf_malformed", "in malformed RTF, read as far as possible"
    GARBLED = "garbled", "with garbled characters, kept as written"


# The values of a note's `written_as` in Spark, which is null for most.
WRITTEN_AS = (Trouble.NULL_TEXT, Trouble.ESCAPED_BREAKS, Trouble.DOUBTFUL_BACKSLASHES)

# What the user must know of the troubles that may have left wrong words. Each follows "3 notes have".
_WARNINGS = {
    Trouble.DOUBTFUL_BACKSLASHES: (
        r"a backslash before n, r or t that may be an escaped line break or tab, or may be text, as in "
        r"pain\tenderness. It was kept, which joins the letter to the next word. Settle it with "
        "--backslashes escapes or --backslashes text."
    ),
    Trouble.RTF_INCOMPLETE: (
        "RTF that lacks its start or its end. What is there was read. If a note takes several rows, export their "
        "LINE and name the note's id with --note-col. Otherwise the export may have cut long notes short."
    ),
    Trouble.RTF_MALFORMED: (
        "malformed RTF. It was read as far as possible, so a word may be lost or broken. If they are many, export "
        "the notes as plain text."
    ),
    Trouble.GARBLED: (
        "garbled characters, as when text is read in the wrong encoding and saved again. They were kept, so words "
        "are broken, and a negation such as doesn't is lost. Check --encoding, or export the notes again as UTF-8."
    ),
}


def troubles_among(counts: Mapping[str, int]) -> dict[str, int]:
    """The troubles that occur in `counts`, which may have other keys too, as run.json has them."""
    return {trouble.value: int(counts[trouble]) for trouble in Trouble if counts.get(trouble)}


def trouble_warnings(counts: Mapping[str, int], whose: str = "") -> Iterator[str]:
    """A warning for each trouble in `counts` that could not be mended. `whose` is "training ", "test " or ""."""
    for trouble, warning in _WARNINGS.items():
        if n_notes := counts.get(trouble):
            yield f"{plural(n_notes, f'{whose}note has', f'{whose}notes have')} {warning}"
