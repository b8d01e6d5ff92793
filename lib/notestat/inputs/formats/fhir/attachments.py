"""The text in a note's attachments."""

import base64
import html
import re
from dataclasses import dataclass
from email.message import Message
from functools import lru_cache

from notestat.attrition import Exclusion
from notestat.inputs.formats.damage import DamagedNoteError
from notestat.inputs.formats.fhir.elements import text
from notestat.inputs.formats.json_lines import JsonObject
from notestat.inputs.formats.text_files import decode
from notestat.inputs.formats.xml_notes import declared_encoding

_HTML_TYPES = ["text/html", "application/xhtml+xml"]
# Some servers label XHTML so. Other XML can be a wrapped scan, and is not read.
_XML_TYPES = ["application/xml", "text/xml"]
# The plainest first.
_TEXT_TYPES = ["text/plain", "text/markdown", *_HTML_TYPES, *_XML_TYPES, "text/rtf", "application/rtf"]
_OTHER_NAMES = {"application/x-rtf": "text/rtf", "text/xhtml": "text/html"}

_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_FIRST_ELEMENT = re.compile(r"<(?:[\w.-]+:)?([\w.-]+)")
_TAG = re.compile(r"<[^<>]*>")


@dataclass(frozen=True)
class Attachments:
    """What a note's attachments hold."""

    forms: dict[str, str]  # the note in each content type that can be read, the plainest first
    urls: list[str]
    has_data: bool
    damage: DamagedNoteError | None

    @property
    def text(self) -> str:
        return next(iter(self.forms.values()), "")

    @property
    def left_out(self) -> Exclusion | None:
        if self.forms:
            return None
        if self.damage:
            return Exclusion.DAMAGED
        if self.has_data:
            return Exclusion.NOT_TEXT
        return Exclusion.ONLY_URL if self.urls else None

    def signatures(self) -> set[str]:
        """Texts of which two copies of a note have one in common, though their spaces and tags differ."""
        signatures = set(self.urls)
        for content_type, form in self.forms.items():
            is_html = content_type in _HTML_TYPES + _XML_TYPES
            words = html.unescape(_TAG.sub("", form)) if is_html else form
            signatures.add("".join(words.split()))
        return signatures - {""}


def read_attachments(attachments: list[JsonObject], where: str, encoding: str) -> Attachments:
    """Several attachments of one type are pages. A type with a damaged page is not read, but another may be."""
    pages: dict[str, list[str]] = {}
    damage = {}
    inline = [attachment for attachment in attachments if attachment.get("data")]
    for attachment in inline:
        content_type, charset = _media_type(text(attachment.get("contentType")))
        if content_type not in _TEXT_TYPES:
            continue
        try:
            page = _decode(text(attachment["data"]), content_type, charset, where, encoding)
        except DamagedNoteError as error:
            damage[content_type] = error
            continue
        if content_type not in _XML_TYPES or _is_xhtml(page):
            pages.setdefault(content_type, []).append(page)

    readable = [content_type for content_type in _TEXT_TYPES if content_type in pages and content_type not in damage]
    return Attachments(
        forms={content_type: "\n".join(dict.fromkeys(pages[content_type])) for content_type in readable},
        urls=[text(attachment["url"]) for attachment in attachments if attachment.get("url")],
        has_data=bool(inline),
        damage=next(iter(damage.values()), None),
    )


@lru_cache(maxsize=64)
def _media_type(content_type: str) -> tuple[str, str | None]:
    """The type in lower case, and its charset."""
    header = Message()
    header["Content-Type"] = " ".join(content_type[:200].split()).encode("ascii", "replace").decode() or "text/plain"
    name = header.get_content_type()
    return _OTHER_NAMES.get(name, name), header.get_content_charset()


def _decode(data: str, content_type: str, charset: str | None, where: str, encoding: str) -> str:
    try:
        content = base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise DamagedNoteError(
            f"{where} has an attachment that is not base64. It is damaged. Export it again."
        ) from None
    if content_type.endswith("xml"):
        charset = charset or declared_encoding(content)
    return decode(content, charset or encoding, f"{where} has an attachment that", is_declared=bool(charset))


def _is_xhtml(document: str) -> bool:
    root = _FIRST_ELEMENT.search(_COMMENT.sub("", document))
    return root is not None and root[1].lower() == "html"
