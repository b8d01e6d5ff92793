"""MIMIC-III and MIMIC-IV. Their diagnoses have no dates, and take those of their admissions."""

from notestat.inputs.layouts import AdmissionColumns, DiagnosisColumns, Export, NoteColumns

_ADMISSIONS = AdmissionColumns(encounter_id=["hadm_id"], date=["admittime"])

MIMIC_III = Export(
    name="MIMIC-III",
    precedence=30,
    notes=NoteColumns(
        signature=["SUBJECT_ID", "CATEGORY", "TEXT"],
        patient_id=["SUBJECT_ID"],
        note_id=["ROW_ID"],
        encounter_id=["HADM_ID"],
        date=["CHARTDATE", "CHARTTIME"],
        note_type=["CATEGORY"],
        author_id=["CGID"],
        is_error=["ISERROR"],
    ),
    diagnoses=DiagnosisColumns(
        signature=["subject_id", "hadm_id", "icd9_code"],
        patient_id=["subject_id"],
        code=["icd9_code"],
        encounter_id=["hadm_id"],
    ),
    admissions=_ADMISSIONS,
)

MIMIC_IV = Export(
    name="MIMIC-IV",
    precedence=40,
    notes=NoteColumns(
        signature=["note_id", "subject_id", "text"],
        patient_id=["subject_id"],
        encounter_id=["hadm_id"],
        date=["charttime"],
    ),
    diagnoses=DiagnosisColumns(
        signature=["subject_id", "hadm_id", "icd_code", "icd_version"],
        patient_id=["subject_id"],
        code=["icd_code"],
        system=["icd_version"],
        encounter_id=["hadm_id"],
    ),
    admissions=_ADMISSIONS,
)
