"""Conditions as diagnoses. A damaged one stops the run, since without it a case could become a control."""

from collections.abc import Iterator
from typing import NamedTuple

from notestat.attrition import Exclusion
from notestat.errors import InputError
from notestat.inputs.formats.fhir.catalogue import Catalogue, open_catalogue
from notestat.inputs.formats.fhir.elements import WRONG_FORM, Entry, start_of, text, whole_date
from notestat.inputs.formats.fhir.files import Export
from notestat.inputs.formats.json_lines import JsonObject
from notestat.store.stages import Counts

_TYPES = ("Condition",)
_LACKING_EVIDENCE = {"unconfirmed", "provisional", "differential"}


class Diagnosis(NamedTuple):
    patient_id: str
    encounter_id: str
    date: str
    left_out: Exclusion | None
    system: str
    code: str


def diagnosis_rows(export: Export, counts: Counts) -> Iterator[Diagnosis]:
    """A row for each coding of each Condition, with the reason why if it does not count."""
    with open_catalogue() as catalogue:
        _fill(catalogue, export, counts)
        for place, entry in enumerate(export.entries(_TYPES, counts)):
            if entry.deletes:
                continue
            verdict = catalogue.verdict(place)
            for row in _read(entry):
                date = row.date or catalogue.start_of_encounter(row.encounter_id)
                yield row._replace(date=date, left_out=verdict or row.left_out)


def _fill(catalogue: Catalogue, export: Export, counts: Counts) -> None:
    """The first reading. An export with no Condition is refused."""
    n_conditions = 0
    needs_encounters = False
    for place, entry in enumerate(export.entries(_TYPES, {})):
        if entry.deletes:
            catalogue.add_deletion(entry, _TYPES, counts)
            continue
        rows = _read(entry)
        first = rows[0]
        catalogue.add(place, entry, first.patient_id, rows, is_error=first.left_out == Exclusion.MARKED_ERROR)
        n_conditions += 1
        if first.encounter_id and not first.date:
            needs_encounters = True
    if not n_conditions:
        raise InputError(f"{export.source} holds no Condition. The diagnoses are read from those. Export them too.")
    if needs_encounters:
        _add_encounters(catalogue, export)
    catalogue.settle(counts)


def _add_encounters(catalogue: Catalogue, export: Export) -> None:
    for entry in export.entries(["Encounter"], {}):
        if entry.deletes or not entry.id:
            continue
        try:
            start = whole_date(start_of(entry.resource.get("period")))
        except WRONG_FORM:
            raise _not_r4(entry) from None
        catalogue.add_encounter(entry, "" if entry.resource.get("status") == "entered-in-error" else start)


def _read(entry: Entry) -> list[Diagnosis]:
    condition = entry.resource
    try:
        patient_id = entry.referenced_id(condition.get("subject"), "Patient")
        onset = condition.get("onsetDateTime") or start_of(condition.get("onsetPeriod"))
        uncoded = Diagnosis(
            patient_id=patient_id,
            encounter_id=entry.referenced_id(condition.get("encounter"), "Encounter"),
            date=whole_date(onset or condition.get("recordedDate")),
            left_out=_why_unverified(condition) if patient_id else Exclusion.NO_PATIENT,
            system="",
            code="",
        )
        codings = (condition.get("code") or {}).get("coding") or [{}]
        return [uncoded._replace(system=text(each.get("system")), code=text(each.get("code"))) for each in codings]
    except WRONG_FORM:
        raise _not_r4(entry) from None


def _why_unverified(condition: JsonObject) -> Exclusion | None:
    codings = (condition.get("verificationStatus") or {}).get("coding") or []
    statuses = {text(coding.get("code")).lower() for coding in codings}
    if "entered-in-error" in statuses:
        return Exclusion.MARKED_ERROR
    if "refuted" in statuses:
        return Exclusion.REFUTED
    return Exclusion.UNCONFIRMED if statuses & _LACKING_EVIDENCE else None


def _not_r4(entry: Entry) -> InputError:
    article = "an" if entry.type == "Encounter" else "a"
    return InputError(
        f"{entry.where} is not {article} {entry.type} of FHIR R4. One of its elements has another form. "
        "Export it as R4."
    )
