"""Taking HTML and RTF out of notes. Clinicians write "BP <120" and "<a few days>", so a tag must be well formed."""

import html
import re
from html.entities import html5

import pyarrow as pa
import pyarrow.compute as pc
from striprtf.striprtf import rtf_to_text

_SIGN_OF_MARKUP = r"<[A-Za-z/!?]|&#?\w+;|\{\\rtf"
_INLINE = "a|abbr|b|big|code|del|em|font|i|ins|mark|s|small|span|strike|strong|sub|sup|tt|u"
_BLOCK = "blockquote|body|br|center|d[dlt]|div|h[1-6r]|head|html|img|li|[ou]l|p|pre|section|style|t[dhr]|table|tbody"
_ATTRIBUTES = (
    r"""(?:\s+(?:[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)"""
    r"|nowrap|noshade|border|compact|checked|selected|disabled|readonly|hidden))*\s*/?>"
)
_KNOWN_TAG = re.compile(rf"(?i)</?(?:{_INLINE}|{_BLOCK}){_ATTRIBUTES}|<!doctype\s|<\?xml\s")
_ANY_TAG = re.compile(rf"(?i)</?(?:({_INLINE})|[a-z][\w:.-]*){_ATTRIBUTES}|<[!?][a-z\[][^<>]*>")
_UNSEEN = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(style|script|xml)\b[^<>]*>.*?(?:</\1\s*>|\Z)")
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w+);")
_RTF_BRACE_OR_ESCAPE = re.compile(r"(?s)\\.|[{}]")
_RTF_LINK = re.compile(r'(?i)HYPERLINK(?=\s+["\\])')
_RTF_START = "{\\rtf"


def strip_notes(texts: pa.Array) -> tuple[pa.Array, int]:
    """The texts without markup, and how many had any."""
    has_sign = pc.match_substring_regex(texts, _SIGN_OF_MARKUP)
    candidates = texts.filter(has_sign).to_pylist()
    if not candidates:
        return texts, 0
    stripped = [strip_markup(text) for text in candidates]
    n_changed = sum(before != after for before, after in zip(candidates, stripped, strict=True))
    return pc.replace_with_mask(texts, has_sign, pa.array(stripped, texts.type)), n_changed


def strip_markup(text: str) -> str:
    """One note's plain text."""
    text = _strip_tags(_strip_rtf(text))
    unescaped = _ENTITY.sub(_unescape_entity, text)
    if unescaped == text:
        return text
    return _strip_tags(unescaped)  # some exports escape a whole page


def _unescape_entity(entity: re.Match[str]) -> str:
    name = entity[1]
    if not name.startswith("#") and f"{name};" not in html5:
        return entity[0]  # html.unescape would turn "&notes;" into "¬es;"
    return html.unescape(entity[0]).replace("\u00ad", "")  # a soft hyphen lies within a word


def _strip_tags(text: str) -> str:
    if not _KNOWN_TAG.search(text):
        return text
    visible = _UNSEEN.sub("", text)
    return _ANY_TAG.sub(_in_place_of_tag, visible)


def _in_place_of_tag(tag: re.Match[str]) -> str:
    is_inline = bool(tag[1])
    return "" if is_inline else "\n"


def _strip_rtf(text: str) -> str:
    """`text` with each RTF document in it made plain. striprtf alone drops what follows the first: an addendum, say."""
    pieces = []
    done = 0
    start = text.find(_RTF_START)
    while start >= 0:
        end = _end_of_rtf_group(text, start)
        pieces.append(text[done:start])
        pieces.append(_plain_rtf_document(text[start:end]))
        done = end
        start = text.find(_RTF_START, done)
    pieces.append(text[done:])
    return "\n".join(pieces)


def _plain_rtf_document(document: str) -> str:
    without_links = _RTF_LINK.sub("", document)  # striprtf would write out a link's address
    plain = rtf_to_text(without_links, errors="replace")
    # RTF writes a rare character as two UTF-16 halves.
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _end_of_rtf_group(text: str, start: int) -> int:
    depth = 0
    for mark in _RTF_BRACE_OR_ESCAPE.finditer(text, start):
        if mark[0] == "{":
            depth += 1
        elif mark[0] == "}":
            depth -= 1
        if depth == 0:
            return mark.end()
    return len(text)
