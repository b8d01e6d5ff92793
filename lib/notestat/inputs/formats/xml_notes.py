"""The text of a note in an XML file. No entity is expanded, and nothing that the file names is fetched."""

import codecs
import re
from dataclasses import dataclass
from xml.parsers import expat

from notestat.inputs.formats.damage import DamagedNoteError
from notestat.inputs.formats.text_files import decode

MAX_DEPTH = 200

_DECLARED_ENCODING = re.compile(rb"""(?:\xef\xbb\xbf)?\s*<\?xml[^>]{0,100}encoding\s*=\s*["']([\w.-]+)""")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# What stands in place of a tag within the note. Any other, such as an annotation's, parts words as a space does.
_WITHIN_A_WORD = {"a", "b", "content", "em", "font", "i", "span", "strong", "sub", "sup", "u"}
_ENDS_A_LINE = {"br", "caption", "div", "item", "li", "line", "p", "paragraph", "td", "th", "tr"}
_UNSEEN = {"script", "style"}


@dataclass(frozen=True)
class XmlNote:
    text: str | None  # None if the file has no element for it
    may_be_several: bool  # the file has that element more than once, and is no CDA document with its sections


def declared_encoding(content: bytes) -> str | None:
    """The encoding that an XML document gives for itself."""
    if content.startswith(_UTF16_MARKS):
        return "utf-16"
    declaration = _DECLARED_ENCODING.match(content)
    return declaration[1].decode() if declaration else None


def read_xml_note(content: bytes, element: str, encoding: str, where: str) -> XmlNote:
    """The text within each `element`, in any letter case and namespace; for XHTML, within its body."""
    declared = declared_encoding(content)
    document = decode(content, declared or encoding, where, is_declared=bool(declared))
    collector = _TextCollector(element.casefold(), where)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.specified_attributes = True  # a DTD's defaults could multiply the file's size
    parser.StartElementHandler = collector.start
    parser.EndElementHandler = collector.end
    parser.CharacterDataHandler = collector.add
    parser.EntityDeclHandler = collector.refuse_entity
    parser.SkippedEntityHandler = collector.keep_entity
    try:
        parser.Parse(document.lstrip(), True)
    except expat.ExpatError as error:
        raise DamagedNoteError(
            f"{where} is not well-formed XML, at line {error.lineno:,}. It is cut short, or has a bare < or & outside "
            "CDATA. Export it again."
        ) from None
    if not collector.n_found:
        return XmlNote(None, may_be_several=False)
    may_be_several = collector.n_found > 1 and collector.root != "clinicaldocument"
    return XmlNote("".join(collector.pieces), may_be_several)


class _TextCollector:
    """The parser's handlers. No tree is built."""

    def __init__(self, element: str, where: str) -> None:
        self.element = element
        self.where = where
        self.root = ""
        self.pieces: list[str] = []
        self.n_found = 0
        self._is_in_note: list[bool] = [False]  # for the document, and then for each element that is open

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._is_in_note) > MAX_DEPTH:
            raise DamagedNoteError(f"{self.where} nests over {MAX_DEPTH} levels deep. No real note does. Remove it.")
        name = _local_name(tag)
        self.root = self.root or name
        was_in_note = self._is_in_note[-1]
        is_seen = name not in _UNSEEN and attributes.get("representation") != "B64"  # CDA wraps a scan so
        starts_note = is_seen and not was_in_note and name == self._note_element()
        if starts_note and self.n_found:
            self.pieces.append("\n")
        if starts_note:
            self.n_found += 1
        if was_in_note:
            self.pieces.append(_in_place_of_tag(name))
        self._is_in_note.append(starts_note or (was_in_note and is_seen))

    def end(self, tag: str) -> None:
        self._is_in_note.pop()
        self.add(_in_place_of_tag(_local_name(tag)))

    def add(self, text: str) -> None:
        if self._is_in_note[-1]:
            self.pieces.append(text)

    def keep_entity(self, name: str, _is_parameter: bool) -> None:
        """One of a DTD that is not fetched, such as &nbsp;. HTML's are replaced later, with the other markup."""
        self.add(f"&{name};")

    def refuse_entity(self, *_: object) -> None:
        raise DamagedNoteError(
            f"{self.where} declares an XML entity. Entities are never expanded, since one can fill the memory or "
            "name another file. Write its text in its place."
        )

    def _note_element(self) -> str:
        return "body" if (self.root, self.element) == ("html", "text") else self.element


def _local_name(tag: str) -> str:
    return tag.rpartition(":")[2].casefold()


def _in_place_of_tag(name: str) -> str:
    if name in _WITHIN_A_WORD:
        return ""
    return "\n" if name in _ENDS_A_LINE else " "
