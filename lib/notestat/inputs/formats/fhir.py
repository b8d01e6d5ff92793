"""A FHIR R4 bulk export: its resources as flat rows. No url in it is ever fetched."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from email.message import Message
from typing import NamedTuple

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.columns import Column, Layout, find_columns
from notestat.inputs.formats.json_lines import JsonObject, records
from notestat.inputs.formats.rows import table_of_rows
from notestat.inputs.formats.text_files import not_in_encoding
from notestat.inputs.table import Table
from notestat.store.location import Location
from notestat.store.stages import Counts

NAME = "FHIR bulk export"

# The plainest first.
_TEXT_TYPES = ["text/plain", "text/markdown", "text/html", "application/xhtml+xml", "text/rtf", "application/rtf"]
# These say whether a row counts and what its code means, so they are read whether or not a command asks for them.
_ALWAYS_READ = ("replaces", "left_out", "system")


class _Note(NamedTuple):
    patient_id: str
    note_id: str | None
    encounter_id: str
    date: str
    note_type: str | None
    replaces: str  # the ids of earlier notes, with spaces between
    left_out: Exclusion | None
    text: str


class _Diagnosis(NamedTuple):
    patient_id: str
    encounter_id: str
    date: str
    left_out: Exclusion | None
    system: str | None
    code: str | None


@dataclass(frozen=True)
class _ResourceType:
    name: str
    header: tuple[str, ...]
    flatten: Callable[[JsonObject, str, str], Sequence[_Note | _Diagnosis]]  # takes where it is, and the encoding


def is_bulk_export(files: Sequence[Location], role: str, encoding: str) -> bool:
    """Whether these files of JSON lines are to be read as FHIR."""
    return role in _RESOURCE_TYPES and any(_first_resource_type(file, encoding) for file in files)


def open_fhir(source: Location, files: Sequence[Location], plain: Layout, role: str, encoding: str) -> Table:
    """The export's notes or diagnoses, as `role` says, as a table."""
    wanted = _RESOURCE_TYPES[role]
    # In a bulk export a file holds one type of resource, and most of the bytes are in those that we do not need.
    files_of_type = [file for file in files if _first_resource_type(file, encoding) == wanted.name]

    def rows(skipped_lines: Counts) -> Iterator[list[str]]:
        skipped_lines[Exclusion.OTHER_RESOURCE.value] = 0
        n_resources = 0
        for file in files_of_type or files:
            for where, resource in records(file, encoding, skipped_lines):
                if resource.get("resourceType") == wanted.name:
                    n_resources += 1
                    yield from _rows_of(resource, wanted, where, encoding)
                else:
                    skipped_lines[Exclusion.OTHER_RESOURCE] += 1
        if not n_resources:
            raise InputError(f"{source} holds no {wanted.name}. The {role} are read from those. Export them too.")

    always_read = {name: Column((name,), "") for name in _ALWAYS_READ if name in wanted.header}
    layout = replace(plain, name=NAME, columns={**always_read, **plain.columns})
    columns = find_columns(layout.columns, wanted.header, str(source))
    return table_of_rows(source, encoding, layout, columns.without_unused(), rows)


def _first_resource_type(file: Location, encoding: str) -> str | None:
    for _, record in records(file, encoding, {}):
        return record.get("resourceType")
    return None


def _rows_of(resource: JsonObject, resource_type: _ResourceType, where: str, encoding: str) -> list[list[str]]:
    try:
        return [list(map(_as_cell, row)) for row in resource_type.flatten(resource, where, encoding)]
    except (AttributeError, TypeError, KeyError):
        raise InputError(
            f"{where} is not a {resource_type.name} of FHIR R4. One of its elements has another form. Export it as R4."
        ) from None


def _as_cell(value: object) -> str:
    if not isinstance(value, str | None):
        raise TypeError
    return str(value or "")


def _flatten_document(document: JsonObject, where: str, encoding: str) -> list[_Note]:
    text = ""
    replaced_ids = []
    left_out: Exclusion | None = Exclusion.MARKED_ERROR
    if "entered-in-error" not in (document.get("status"), document.get("docStatus")):
        text, left_out = _text(document, where, encoding)
        replaced_ids = _replaced_ids(document)

    context = document.get("context") or {}
    period = context.get("period") or {}
    encounters = context.get("encounter") or [None]
    note = _Note(
        patient_id=_referenced_id(document.get("subject"), "Patient"),
        note_id=document.get("id"),
        encounter_id=_referenced_id(encounters[0], "Encounter"),
        date=_whole_date(document.get("date") or period.get("start")),
        note_type=_concept_name(document.get("type") or {}),
        replaces=" ".join(replaced_ids),
        left_out=left_out,
        text=text,
    )
    return [note]


def _replaced_ids(document: JsonObject) -> list[str]:
    # The status `superseded` alone says nothing: some exports mark every note but a patient's last with it.
    relations = document.get("relatesTo") or []
    targets = [relation["target"] for relation in relations if relation["code"] == "replaces"]
    return [_referenced_id(target, "DocumentReference") for target in targets]


def _concept_name(concept: JsonObject) -> str | None:
    for coding in concept.get("coding") or []:
        name = coding.get("display") or coding.get("code")
        if name:
            return name
    return concept.get("text")


def _text(document: JsonObject, where: str, encoding: str) -> tuple[str, Exclusion | None]:
    """The note in the plainest of its content types, and the reason why if there is none."""
    attachments = [content["attachment"] for content in document.get("content") or []]
    inline = [(_media_type(attachment), attachment["data"]) for attachment in attachments if attachment.get("data")]
    for text_type in _TEXT_TYPES:
        pages = [
            _decode(data, media, where, encoding) for media, data in inline if media.get_content_type() == text_type
        ]
        if pages:
            return "\n".join(dict.fromkeys(pages)), None
    if inline:
        return "", Exclusion.NOT_TEXT
    if any(attachment.get("url") for attachment in attachments):
        return "", Exclusion.ONLY_URL
    return "", None


def _media_type(attachment: JsonObject) -> Message:
    header = Message()
    header["Content-Type"] = attachment.get("contentType") or "text/plain"
    return header


def _decode(data: str, media_type: Message, where: str, encoding: str) -> str:
    charset = media_type.get_content_charset(encoding)
    unwrapped = "".join(data.split())
    try:
        return base64.b64decode(unwrapped, validate=True).decode(charset)
    except (UnicodeError, LookupError):
        expected = encoding if charset == encoding else "its own charset's"
        raise not_in_encoding(f"{where} has an attachment that", expected) from None
    except ValueError:
        raise InputError(f"{where} has an attachment that is not base64. It is damaged. Export it again.") from None


def _flatten_condition(condition: JsonObject, _where: str, _encoding: str) -> list[_Diagnosis]:
    """A row for each coding."""
    onset_period = condition.get("onsetPeriod") or {}
    date = condition.get("onsetDateTime") or onset_period.get("start") or condition.get("recordedDate")
    codings = (condition.get("code") or {}).get("coding") or [{}]
    return [
        _Diagnosis(
            patient_id=_referenced_id(condition.get("subject"), "Patient"),
            encounter_id=_referenced_id(condition.get("encounter"), "Encounter"),
            date=_whole_date(date),
            left_out=_why_unverified(condition),
            system=coding.get("system"),
            code=coding.get("code"),
        )
        for coding in codings
    ]


def _why_unverified(condition: JsonObject) -> Exclusion | None:
    codings = (condition.get("verificationStatus") or {}).get("coding") or []
    statuses = {coding.get("code") for coding in codings}
    if "entered-in-error" in statuses:
        return Exclusion.MARKED_ERROR
    if "refuted" in statuses:
        return Exclusion.REFUTED
    return None


def _referenced_id(reference: JsonObject | None, resource_type: str) -> str:
    """The 7 of Patient/7, https://server/Patient/7/_history/2 or urn:uuid:7."""
    url = (reference or {}).get("reference") or ""
    match = re.search(rf"(?:(?:^|/){resource_type}/|^urn:uuid:|^)([^/]+)(/_history/.*)?$", url)
    return match[1] if match else ""


def _whole_date(date: str | None) -> str:
    """The date with a day. FHIR allows a year or a month alone, which stands for its first day."""
    if not date:
        return ""
    n_characters = len("2021-03-25")
    if len(date) < n_characters:
        return f"{date}-01-01"[:n_characters]
    return date


# By the role of the table.
_RESOURCE_TYPES = {
    "notes": _ResourceType("DocumentReference", _Note._fields, _flatten_document),
    "diagnoses": _ResourceType("Condition", _Diagnosis._fields, _flatten_condition),
}
