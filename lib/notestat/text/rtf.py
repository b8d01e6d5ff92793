"""Taking RTF out of a note. striprtf reads each document, once `rtf_repair` has made it safe to read."""

import re

from striprtf.striprtf import rtf_to_text

from notestat.text.escapes import join_surrogates
from notestat.text.rtf_repair import RTF_START, repair_document
from notestat.text.troubles import Trouble

# One of these shows that a text with no header is RTF. A path such as C:\plain\par has none.
_SIGN_OF_A_PART = re.compile(r"\\(?:par[\s}]|(?<=\W\\)par$|(?:pard|fs[0-9]{2}|fonttbl|colortbl)\b)")
_CONTROL = re.compile(r"\\[A-Za-z]+-?[0-9]*|\\'[0-9A-Fa-f]{2}|[{}]")


def strip_rtf(text: str, troubles: set[Trouble]) -> str:
    """`text` with each RTF document in it made plain. It adds to `troubles` what it meets.

    striprtf alone drops what follows the first document: an addendum, say.
    """
    if RTF_START in text:
        return _strip_documents(text, troubles)
    if not _SIGN_OF_A_PART.search(text):
        return text
    troubles.add(Trouble.RTF_INCOMPLETE)
    body = text.replace("\n", "\n\\line ")  # RTF passes over a line break, but part of this may be plain text
    return _strip_documents(f"{RTF_START}1 {body}}}", troubles=set())  # that its braces do not pair is no news


def _strip_documents(text: str, troubles: set[Trouble]) -> str:
    pieces = []
    done = 0
    start = text.find(RTF_START)
    while start >= 0:
        pieces.append(text[done:start])
        document, done = repair_document(text, start, troubles)
        pieces.append(_plain_document(document, troubles))
        start = text.find(RTF_START, done)
    pieces.append(text[done:])
    return "\n".join(pieces)


def _plain_document(document: str, troubles: set[Trouble]) -> str:
    try:
        plain = rtf_to_text(document, errors="replace")
    except (ValueError, TypeError, LookupError, OverflowError):
        # One note must not stop a run. This keeps every word, at the price of the fonts' names.
        troubles.add(Trouble.RTF_MALFORMED)
        plain = _CONTROL.sub(" ", document)
    return join_surrogates(plain).replace("\u00ad", "")  # a soft hyphen lies within a word
