"""Warnings about what an export lacks, and about the notes that it gave in no usable form."""

from collections.abc import Iterator, Mapping

from notestat.attrition import Exclusion
from notestat.errors import plural
from notestat.inputs.layouts.epic import CLARITY
from notestat.inputs.table import Table
from notestat.inputs.tables.assembly import STATUS_COLUMNS

_CAUSES = {
    Exclusion.DAMAGED: (
        "as damaged. An attachment is not base64, a resource or an XML file is malformed or declares entities, or a "
        "text is not in the encoding that --encoding names. Export those again."
    ),
    Exclusion.NO_PATIENT: (
        "for want of a patient. In FHIR, the subject is missing or is no Patient. In a folder, the file lies in no "
        "subfolder, or --patient-pattern does not fit its name."
    ),
    Exclusion.UNNUMBERED: "for a blank id, or for a line or a version that is no number. Export those columns filled.",
    Exclusion.LINES_DIFFER: "for having two texts for one line. Export the column that tells versions apart.",
}


def source_warnings(table: Table, exclusions: Mapping[Exclusion, int]) -> Iterator[str]:
    """`exclusions` counts the notes that were left out."""
    for reason, cause in _CAUSES.items():
        if exclusions.get(reason):
            yield f"{plural(exclusions[reason], 'note was', 'notes were')} left out {cause}"
    if table.layout != CLARITY.name:
        return
    if not table.names.keys() & set(STATUS_COLUMNS):
        yield (
            f"{table.shown} has no NOTE_STATUS_C_NAME, NOTE_STATUS_C, DELETE_INSTANT_DTTM or UNSIGNED_YN, so deleted "
            "and unsigned notes count like any other. Export those columns, unless your query leaves such notes out."
        )
    n_replaced = exclusions.get(Exclusion.REPLACED)
    if n_replaced and not table.names.keys() & {"contact_day", "contact_number"}:
        yield (
            f"{plural(n_replaced, 'version of a note was', 'versions of notes were')} left out for one with a higher "
            "NOTE_CSN_ID. Epic does not promise that it is the later. Export CONTACT_DATE_REAL or CONTACT_NUM too."
        )
