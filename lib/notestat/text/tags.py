"""Taking HTML and XML out of a note, but none of its words.

Clinicians write "BP <120", "<a few days>" and "<penicillin>", which an HTML parser takes for tags and an XML parser
refuses. Here a tag must be well formed, and a bare name must be HTML's or be closed. No pattern reads past the start
of the next tag, which keeps the time linear.
"""

import html
import re
from collections.abc import Iterator
from html.entities import html5

from notestat.text.troubles import Trouble


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# These can lie within a word. Any other tag parts two words.
_INLINE = _names("a abbr b big code del em font i ins mark s small span strike strong sub sup tt u wbr")
# One of these shows that a note is HTML.
_COMMON = _INLINE | _names(
    "blockquote body br center dd div dl dt h1 h2 h3 h4 h5 h6 head hr html img li ol p pre section style table tbody "
    "td th tr ul"
)
# HTML's names that a note can also have as words, as in "Effusion: <small>".
_ALSO_WORDS = _names(
    "address area article aside base big body button caption center code details figure footer form frame head "
    "header input label legend link main mark menu object option output script section select small source strike "
    "strong style summary table time title"
)
_HTML = _COMMON | _ALSO_WORDS | _names("col colgroup fieldset iframe meta nav nobr o:p textarea tfoot thead")

_VALUE = r"""(?:"(?:[^"<]++|<(?![a-z/]))*+"|'(?:[^'<]++|<(?![a-z/]))*+'|[^\s"'<>]++)"""
_FLAG = "nowrap|noshade|border|compact|checked|selected|disabled|readonly|hidden"
_TAG = re.compile(
    r"(?i)<(?P<end>/)?(?P<name>[a-z][\w:.-]*+)"
    rf"(?P<attributes>(?:\s++(?:[\w:.-]++\s*+=\s*+{_VALUE}|{_FLAG}))*+)\s*+(?P<empty>/)?>"
)
_END_TAG = re.compile(r"(?i)</([a-z][\w:.-]*+)\s*+>")
# What follows a tag that opens something: its text, or a tag that does not just end the line.
_CONTENT = re.compile(r"(?i)\w|\s*+<(?!br\b|p\b|/)[a-z]")
# Not just any <?...> or <!...>, since "<?pneumonia>" is a query.
_DECLARATION = re.compile(
    r"(?i)<!doctype\s[^<>\[]*+[>\[]"
    rf"|<!(?:entity|element|attlist|notation)\s(?:\s++|{_VALUE})*+>"
    r"|<!\[(?:if\s[^<>]*+|endif\])>"
    r"|<\?(?:xml|mso)[^<>]*+>"
    r"|<\?[\w-]++\s[^<>=]*+=[^<>]*+(?<=\?)>"
)
_START_OF_DOCUMENT = re.compile(r"(?i)<!doctype\s|<\?xml\s|<!\[CDATA\[")
_START_OF_XML = re.compile(r"(?i)\s*+<\?xml\s")
_START_OF_PAGE = re.compile(r"(?i)<html\b")

# Sections in which a tag is no tag, by what ends them. Word keeps its settings in an <xml> of its own.
_SECTION_START = re.compile(
    r"(?i)<(?:(?P<cdata>!\[CDATA\[)|(?P<comment>!--)|(?P<style>style\b[^<>]*+(?<!/)>)"
    r"|(?P<script>script\b[^<>]*+(?<!/)>)|(?P<xml>xml\b[^<>]*+>(?=\s*+<[a-z]:)))"
)
_SECTION_ENDS = {
    "cdata": re.compile(r"\]\]>"),
    "comment": re.compile("-->"),
    "style": re.compile(r"(?i)</style\s*+>"),
    "script": re.compile(r"(?i)</script\s*+>"),
    "xml": re.compile(r"(?i)</xml\s*+>"),
}

_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{1,32});")
# A page can be escaped, or lie in CDATA, within another.
_MAX_LAYERS = 4


def strip_tags(text: str, troubles: set[Trouble]) -> str:
    """`text` without tags, and with characters for HTML's entities. It adds to `troubles` what it meets."""
    for _ in range(_MAX_LAYERS):
        visible = _without_tags(text, troubles) if _is_markup(text) else text
        unescaped = _ENTITY.sub(_unescape_entity, visible)
        if unescaped == visible:
            return visible
        text = unescaped
    return text


def _is_markup(text: str) -> bool:
    if "<" not in text:
        return False
    if _START_OF_DOCUMENT.search(text):
        return True
    closed = _closed_names(text)
    for tag in _TAG.finditer(text):
        name = tag["name"].lower()
        if name in closed and not tag["end"]:
            return True
        if name in _COMMON and not _is_words(tag):
            return True
    return False


def _closed_names(text: str) -> set[str]:
    return set(map(str.lower, _END_TAG.findall(text)))


def _without_tags(text: str, troubles: set[Trouble]) -> str:
    visible = "".join(_visible_parts(text, troubles))
    visible = _DECLARATION.sub("\n", visible)
    closed = _closed_names(visible)

    def in_place_of(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        if name not in closed and _is_words(tag):
            troubles.add(Trouble.BRACKETED_WORDS)
            return tag[0]
        return "" if name in _INLINE else "\n"

    return _TAG.sub(in_place_of, visible)


def _is_words(tag: re.Match[str]) -> bool:
    """Whether what has the form of a tag, and is never closed, is the note's own text."""
    name = tag["name"].lower()
    attributes = tag["attributes"]
    if tag["end"] or tag["empty"]:
        return False
    if name not in _HTML:
        return '"' not in attributes and "'" not in attributes
    if name not in _ALSO_WORDS or "=" in attributes:
        return False
    return not _CONTENT.match(tag.string, tag.end())


def _visible_parts(text: str, troubles: set[Trouble]) -> Iterator[str]:
    """`text` without comments, styles and scripts, and with each CDATA section escaped, as XML's other text is."""
    # Outside HTML, a <script> is as likely to hold a prescription.
    is_plain_xml = _START_OF_XML.match(text) and not _START_OF_PAGE.search(text)
    passed_over = {"style", "script"} if is_plain_xml else set()
    done = 0
    for start in _SECTION_START.finditer(text):
        kind = str(start.lastgroup)
        if start.start() < done or kind in passed_over:
            continue
        end = _SECTION_ENDS[kind].search(text, start.end())
        if not end and kind != "cdata":
            troubles.add(Trouble.UNCLOSED_MARKUP)
            passed_over.add(kind)  # no later one ends either
            continue

        yield text[done : start.start()]
        done = end.end() if end else len(text)
        if kind == "cdata":
            troubles.add(Trouble.CDATA if end else Trouble.UNCLOSED_MARKUP)
            yield html.escape(text[start.end() : end.start() if end else done], quote=False)
    yield text[done:]


def _unescape_entity(entity: re.Match[str]) -> str:
    name = entity[1]
    if not name.startswith("#") and f"{name};" not in html5:
        return entity[0]  # html.unescape would turn "&notes;" into "¬es;"
    return html.unescape(entity[0]).replace("\u00ad", "")  # a soft hyphen lies within a word
