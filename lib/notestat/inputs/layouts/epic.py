"""Epic Clarity. A note takes several rows, and diagnoses have no standard layout."""

from notestat.inputs.layouts import Export, NoteColumns

CLARITY = Export(
    name="Epic Clarity",
    precedence=10,  # read in any other layout, each line would count as a note
    notes=NoteColumns(
        signature=["NOTE_ID", "LINE", "NOTE_TEXT"],
        patient_id=["PAT_ID"],
        text=["NOTE_TEXT"],
        encounter_id=["PAT_ENC_CSN_ID"],
        line=["LINE"],
        version=["NOTE_CSN_ID"],
        date=["CONTACT_DATE", "CREATE_INSTANT_DTTM"],
        note_type=["IP_NOTE_TYPE_C"],
    ),
)
