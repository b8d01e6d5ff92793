"""DocumentReferences and DiagnosticReports as notes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.doubts import count
from notestat.inputs.formats.damage import DamagedNoteError, DamageTally
from notestat.inputs.formats.fhir.attachments import Attachments, read_attachments
from notestat.inputs.formats.fhir.catalogue import Catalogue, open_catalogue
from notestat.inputs.formats.fhir.elements import WRONG_FORM, Entry, concept_name, start_of, whole_date
from notestat.inputs.formats.fhir.files import Export
from notestat.store.stages import Counts

_REPORT = "DiagnosticReport"
_TYPES = ("DocumentReference", _REPORT)


class Note(NamedTuple):
    patient_id: str = ""
    note_id: str = ""
    encounter_id: str = ""
    date: str = ""
    note_type: str = ""
    author_id: str = ""
    left_out: Exclusion | None = None
    text: str = ""


@dataclass(frozen=True)
class _Document:
    """A resource as it reads by itself, before it is compared with the others."""

    note: Note
    attachments: Attachments | None = None  # None if they were not read
    replaced_ids: list[str] = field(default_factory=list)
    damage: DamagedNoteError | None = None


def note_rows(export: Export, counts: Counts, *, needs_subject: bool) -> Iterator[Note]:
    """A row for each note, with the reason why if it does not count.

    `needs_subject` is false where the user has named another column as the patient.
    """
    with open_catalogue() as catalogue:
        _fill(catalogue, export, counts)
        for place, entry in enumerate(export.entries(_TYPES, counts)):
            if entry.deletes:
                continue
            if _is_bare_report(entry):
                count(counts, Exclusion.NO_PRESENTED_FORM)
                continue
            note = _read(entry, export.encoding).note
            verdict = catalogue.verdict(place)
            if needs_subject and not (note.patient_id or note.left_out or verdict):
                verdict = Exclusion.NO_PATIENT
            yield note._replace(left_out=verdict, text="") if verdict else note


def _fill(catalogue: Catalogue, export: Export, counts: Counts) -> None:
    """The first reading. An export with no notes, or with mostly damaged ones, is refused."""
    damage = DamageTally()
    n_notes = 0
    for place, entry in enumerate(export.entries(_TYPES, {})):
        if entry.deletes:
            catalogue.add_deletion(entry, _TYPES, counts)
            continue
        document = _read(entry, export.encoding)
        _add(catalogue, place, entry, document)
        if _is_bare_report(entry):
            continue
        n_notes += 1
        if document.damage:
            damage.add(document.damage)
        elif document.note.left_out is None:
            damage.n_read += 1
    if not n_notes:
        raise InputError(
            f"{export.source} holds no DocumentReference, and no DiagnosticReport with a presentedForm. The notes are "
            "read from those. Export them too."
        )
    damage.check()
    catalogue.settle(counts)


def _add(catalogue: Catalogue, place: int, entry: Entry, document: _Document) -> None:
    note = document.note
    catalogue.add(place, entry, note.patient_id, note, is_error=note.left_out == Exclusion.MARKED_ERROR)
    for replaced_id in document.replaced_ids:
        catalogue.add_replacement(place, replaced_id)
    is_report = entry.type == _REPORT
    # A document that has only a url must not put out the report that has the text itself.
    is_comparable = is_report or note.left_out is None
    if document.attachments and is_comparable:
        for signature in document.attachments.signatures():
            catalogue.add_text(place, note.patient_id, signature, note.date[:10], is_report=is_report)


def _is_bare_report(entry: Entry) -> bool:
    """Most reports are of laboratory values, and have no text."""
    return entry.type == _REPORT and not entry.resource.get("presentedForm")


def _read(entry: Entry, encoding: str) -> _Document:
    try:
        return _read_whole(entry, encoding)
    except WRONG_FORM:
        damage = DamagedNoteError(
            f"{entry.where} is not a {entry.type} of FHIR R4. One of its elements has another form. Export it as R4."
        )
        return _Document(Note(left_out=Exclusion.DAMAGED), damage=damage)


def _read_whole(entry: Entry, encoding: str) -> _Document:
    resource = entry.resource
    note = _describe_report(entry) if entry.type == _REPORT else _describe_document(entry)
    if "entered-in-error" in (resource.get("status"), resource.get("docStatus")):
        return _Document(note._replace(left_out=Exclusion.MARKED_ERROR))

    given = resource.get("presentedForm") or [content["attachment"] for content in resource.get("content") or []]
    attachments = read_attachments(given, entry.where, encoding)
    note = note._replace(text=attachments.text, left_out=attachments.left_out)
    damage = attachments.damage if note.left_out == Exclusion.DAMAGED else None
    return _Document(note, attachments, _replaced_ids(entry), damage)


def _describe_document(entry: Entry) -> Note:
    document = entry.resource
    context = document.get("context") or {}
    encounters = context.get("encounter") or [None]
    return Note(
        patient_id=entry.referenced_id(document.get("subject"), "Patient"),
        note_id=entry.id,
        encounter_id=entry.referenced_id(encounters[0], "Encounter"),
        # `date` is when the reference was made, which can be years after the care.
        date=whole_date(start_of(context.get("period")) or document.get("date")),
        note_type=concept_name(document.get("type")),
        author_id=entry.first_person(document.get("author")),
    )


def _describe_report(entry: Entry) -> Note:
    report = entry.resource
    date = report.get("effectiveDateTime") or start_of(report.get("effectivePeriod")) or report.get("issued")
    return Note(
        patient_id=entry.referenced_id(report.get("subject"), "Patient"),
        note_id=f"{_REPORT}/{entry.id}" if entry.id else "",  # a document may have the same id
        encounter_id=entry.referenced_id(report.get("encounter"), "Encounter"),
        date=whole_date(date),
        note_type=concept_name(report.get("code")),
        author_id=entry.first_person(report.get("resultsInterpreter")) or entry.first_person(report.get("performer")),
    )


def _replaced_ids(entry: Entry) -> list[str]:
    # The status `superseded` alone says nothing: some exports mark every note but a patient's last with it.
    relations = entry.resource.get("relatesTo") or []
    targets = [relation["target"] for relation in relations if relation["code"] == "replaces"]
    replaced_ids = [entry.referenced_id(target, "DocumentReference") for target in targets]
    return [replaced_id for replaced_id in replaced_ids if replaced_id not in ("", entry.id)]
