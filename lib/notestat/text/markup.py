"""Taking HTML and RTF out of notes. Clinicians write "BP <120" and "<a few days>", so a tag must be well formed."""

import html
import re
from html.entities import html5

import pyarrow as pa
import pyarrow.compute as pc
from striprtf.striprtf import rtf_to_text

_SIGN = r"<[A-Za-z/!?]|&#?\w+;|\{\\rtf"
_INLINE = "a|abbr|b|big|code|del|em|font|i|ins|mark|s|small|span|strike|strong|sub|sup|tt|u"
_BLOCK = "blockquote|body|br|center|d[dlt]|div|h[1-6r]|head|html|img|li|[ou]l|p|pre|section|style|t[dhr]|table|tbody"
_ATTRIBUTES = (
    r"""(?:\s+(?:[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)"""
    r"|nowrap|noshade|border|compact|checked|selected|disabled|readonly|hidden))*\s*/?>"
)
_KNOWN_TAG = re.compile(rf"(?i)</?(?:{_INLINE}|{_BLOCK}){_ATTRIBUTES}|<!doctype\s|<\?xml\s")
_ANY_TAG = re.compile(rf"(?i)</?(?:({_INLINE})|[a-z][\w:.-]*){_ATTRIBUTES}|<[!?][a-z\[][^<>]*>")
_UNSEEN = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(style|script|xml)\b[^<>]*>.*?(?:</\1\s*>|\Z)")
_RTF_BRACE = re.compile(r"(?s)\\.|[{}]")


def strip_notes(texts: pa.Array) -> tuple[pa.Array, int]:
    """The texts without markup, and how many had any."""
    has_sign = pc.match_substring_regex(texts, _SIGN)
    if not (marked := texts.filter(has_sign).to_pylist()):
        return texts, 0
    plain = list(map(strip_markup, marked))
    return pc.replace_with_mask(texts, has_sign, pa.array(plain, texts.type)), sum(map(str.__ne__, marked, plain))


def strip_markup(text: str) -> str:
    text = _strip_tags(_strip_rtf(text))
    unescaped = re.sub(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w+);", _entity, text)
    return text if unescaped == text else _strip_tags(unescaped)  # some exports escape a whole page


def _entity(found: re.Match[str]) -> str:
    # html.unescape alone would turn "&notes;" into "¬es;". A soft hyphen lies within a word.
    is_entity = found[1].startswith("#") or f"{found[1]};" in html5
    return html.unescape(found[0]).replace("\u00ad", "") if is_entity else found[0]


def _strip_tags(text: str) -> str:
    if not _KNOWN_TAG.search(text):
        return text
    return _ANY_TAG.sub(lambda tag: "" if tag[1] else "\n", _UNSEEN.sub("", text))


def _strip_rtf(text: str) -> str:
    """A document at a time, since striprtf drops what follows the first: often an addendum."""
    pieces, done = [], 0
    while (start := text.find("{\\rtf", done)) >= 0:
        end = _end_of_group(text, start)
        # It would write out a link's address, too.
        plain = rtf_to_text(re.sub('(?i)HYPERLINK(?=\\s+["\\\\])', "", text[start:end]), errors="replace")
        pieces += [text[done:start], plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")]
        done = end
    return "\n".join([*pieces, text[done:]])


def _end_of_group(text: str, start: int) -> int:
    depth = 0
    for found in _RTF_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return found.end()
    return len(text)
