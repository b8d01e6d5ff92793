"""The OMOP Common Data Model 5.4: its tables `note` and `condition_occurrence`."""

from notestat.inputs.layouts import DiagnosisColumns, Export, NoteColumns

OMOP = Export(
    name="OMOP",
    precedence=20,
    notes=NoteColumns(
        signature=["person_id", "note_text"],
        patient_id=["person_id"],
        text=["note_text"],
        encounter_id=["visit_occurrence_id"],
        author_id=["provider_id"],
        date=["note_date", "note_datetime"],
        note_type=["note_title", "note_class_concept_id"],
        note_class=["note_class_concept_id"],
    ),
    diagnoses=DiagnosisColumns(
        signature=["person_id", "condition_concept_id"],
        patient_id=["person_id"],
        code=["condition_source_value"],
        date=["condition_start_date", "condition_start_datetime"],
        encounter_id=["visit_occurrence_id"],
        concept=["condition_concept_id"],
        source_concept=["condition_source_concept_id"],
    ),
)
