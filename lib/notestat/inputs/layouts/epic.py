"""Epic Clarity. A note takes several rows, and diagnoses have no standard layout."""

from notestat.inputs.layouts import Export, NoteColumns

# In lower case, by name and by number.
DELETED_STATUSES = ("deleted", "4")
UNSIGNED_STATUSES = ("incomplete", "1", "unsigned", "8", "incomplete revision", "10")

CLARITY = Export(
    name="Epic Clarity",
    precedence=10,  # read in any other layout, each line would count as a note
    notes=NoteColumns(
        signature=["NOTE_ID", "LINE", "NOTE_TEXT"],
        patient_id=["PAT_ID"],
        text=["NOTE_TEXT"],
        encounter_id=["PAT_ENC_CSN_ID"],
        author_id=["AUTHOR_USER_ID", "CURRENT_AUTHOR_ID", "AUTHOR_USER_ID_NAME", "CURRENT_AUTHOR_ID_NAME"],
        line=["LINE"],
        version=["NOTE_CSN_ID"],
        contact_day=["CONTACT_DATE_REAL"],
        contact_number=["CONTACT_NUM"],
        status=["NOTE_STATUS_C_NAME", "NOTE_STATUS_C"],
        deleted_at=["DELETE_INSTANT_DTTM"],
        is_unsigned=["UNSIGNED_YN"],
        date=["CONTACT_DATE", "CREATE_INSTANT_DTTM"],
        note_type=["IP_NOTE_TYPE_C", "IP_NOTE_TYPE_C_NAME"],
    ),
)
