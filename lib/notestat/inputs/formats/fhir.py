"""A FHIR R4 bulk export: its resources as flat rows. No url in it is ever fetched."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from email.message import Message
from typing import Any

from notestat.errors import InputError
from notestat.inputs.columns import Column, Layout
from notestat.inputs.formats.json_lines import records
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import not_in_encoding
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

NAME = "FHIR bulk export"
# By the role of the table: the resource, and the columns that it is flattened to.
RESOURCES = {
    "notes": (
        "DocumentReference",
        ["patient_id", "note_id", "encounter_id", "date", "note_type", "replaces", "left_out", "text"],
    ),
    "diagnoses": ("Condition", ["patient_id", "encounter_id", "date", "left_out", "system", "code"]),
}
# The plainest first.
_TEXT_TYPES = ["text/plain", "text/markdown", "text/html", "application/xhtml+xml", "text/rtf", "application/rtf"]

Resource = dict[str, Any]


def first_resource_type(file: Location, encoding: str) -> str | None:
    return next((record.get("resourceType") for _, record in records(file, encoding, {})), None)


def open_fhir(source: Location, files: Sequence[Location], plain: Layout, role: str, encoding: str) -> Table:
    kind, header = RESOURCES[role]
    # In a bulk export a file holds one type of resource, and most of the bytes are in those that we do not need.
    ours = [file for file in files if first_resource_type(file, encoding) == kind] or files

    def rows(skipped: Counts) -> Iterator[list[str]]:
        n_found = skipped["other_resource"] = 0
        for where, resource in (found for file in ours for found in records(file, encoding, skipped)):
            if resource.get("resourceType") != kind:
                skipped["other_resource"] += 1
                continue
            n_found += 1
            try:
                found = [_note(resource, where, encoding)] if role == "notes" else _diagnoses(resource)
            except (AttributeError, TypeError, KeyError):
                raise InputError(
                    f"{where} is not a {kind} of FHIR R4. One of its elements has another form. Export it as R4."
                ) from None
            yield from found
        if not n_found:
            raise InputError(f"{source} holds no {kind}. The {role} are read from those. Export them too.")

    columns = {name: Column((name,), "") for name in ("replaces", "left_out", "system") if name in header}
    return table_of_rows(
        source, encoding, replace(plain, name=NAME, columns=columns | dict(plain.columns)), header, rows
    )


def _note(resource: Resource, where: str, encoding: str) -> list[str]:
    context, kind = resource.get("context") or {}, resource.get("type") or {}
    is_error = "entered-in-error" in (resource.get("status"), resource.get("docStatus"))
    text, lacking = ("", "marked_error") if is_error else _text(resource, where, encoding)
    # `superseded` alone says nothing: some exports mark every note but a patient's last with it.
    relations = [] if is_error else resource.get("relatesTo") or []
    replaced = [_id(related["target"], "DocumentReference") for related in relations if related["code"] == "replaces"]
    names = [coding.get("display") or coding.get("code") for coding in kind.get("coding") or []]
    return _cells(
        _id(resource.get("subject"), "Patient"),
        resource.get("id"),
        _id((context.get("encounter") or [None])[0], "Encounter"),
        _whole_date(resource.get("date") or (context.get("period") or {}).get("start")),
        next(filter(None, names), kind.get("text")),
        " ".join(replaced),
        lacking,
        text,
    )


def _text(resource: Resource, where: str, encoding: str) -> tuple[str, str]:
    """The note in the plainest of its content types, or the reason why there is none."""
    attachments = [content["attachment"] for content in resource.get("content") or []]
    typed = [(_media_type(attachment), attachment["data"]) for attachment in attachments if attachment.get("data")]
    for wanted in _TEXT_TYPES:
        if pages := [_decode(data, kind, where, encoding) for kind, data in typed if kind.get_content_type() == wanted]:
            return "\n".join(dict.fromkeys(pages)), ""
    return "", "not_text" if typed else "only_url" if any(attachment.get("url") for attachment in attachments) else ""


def _media_type(attachment: Resource) -> Message:
    header = Message()
    header["Content-Type"] = attachment.get("contentType") or "text/plain"
    return header


def _decode(data: str, kind: Message, where: str, encoding: str) -> str:
    charset = kind.get_content_charset(encoding)
    try:
        return base64.b64decode("".join(data.split()), validate=True).decode(charset)
    except (UnicodeError, LookupError):
        raise not_in_encoding(
            f"{where} has an attachment that", "its own charset's" if charset != encoding else encoding
        ) from None
    except ValueError:
        raise InputError(f"{where} has an attachment that is not base64. It is damaged. Export it again.") from None


def _diagnoses(resource: Resource) -> list[list[str]]:
    """A row for each coding."""
    verified = {coding.get("code") for coding in (resource.get("verificationStatus") or {}).get("coding") or []}
    onset = resource.get("onsetDateTime") or (resource.get("onsetPeriod") or {}).get("start")
    shared = (
        _id(resource.get("subject"), "Patient"),
        _id(resource.get("encounter"), "Encounter"),
        _whole_date(onset or resource.get("recordedDate")),
        "marked_error" if "entered-in-error" in verified else "refuted" if "refuted" in verified else "",
    )
    codings = (resource.get("code") or {}).get("coding") or [{}]
    return [_cells(*shared, coding.get("system"), coding.get("code")) for coding in codings]


def _id(reference: Resource | None, kind: str) -> str:
    """Of Patient/7, https://server/Patient/7/_history/2 or urn:uuid:7."""
    found = re.search(
        rf"(?:(?:^|/){kind}/|^urn:uuid:|^)([^/]+)(/_history/.*)?$", (reference or {}).get("reference") or ""
    )
    return found[1] if found else ""


def _whole_date(date: str | None) -> str:
    """FHIR allows a year or a month alone. It stands for its first day."""
    return f"{date}-01-01"[:10] if date and len(date) < 10 else date or ""


def _cells(*values: object) -> list[str]:
    if not all(isinstance(value, str | None) for value in values):
        raise TypeError
    return [str(value or "") for value in values]
