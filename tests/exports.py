"""One synthetic set of notes and diagnoses, written as each source exports it, traps included.

`notes` has patient_id, note_id, encounter_id, date, note_type and text. `diagnoses` has patient_id, encounter_id, date
and a condition of CODES. Whatever must not count says TRAP.
"""

import base64
import json

import numpy as np
import pandas as pd

TRAP = "zebra diabetes zebra"
CODES = pd.DataFrame(
    {
        "type 2": ["250.00", "E11.9", "44054006", "201826"],
        "type 2, kidney": ["250.42", "E11.22", "127013003", "443731"],
        "type 1": ["250.01", "E10.9", "46635009", "201254"],
        "hypertension": ["401.9", "I10", "38341003", "320128"],
    },
    index=["icd9", "icd10", "snomed", "omop"],
).T


def as_records(notes, cohort):
    """From the simulator's tables. Ids become numbers, as most sources have them, and a note is an admission."""
    ids = dict(zip(cohort.patient_id, map(str, 2**53 + 1 + np.arange(len(cohort))), strict=True))
    numbers = (1 + np.arange(len(notes))).astype(str)
    notes = notes.assign(patient_id=notes.patient_id.map(ids), note_id=numbers, encounter_id=numbers)
    notes = notes.assign(date=notes.date.astype(str).str[:10], text=notes.text.str.strip()).sort_values("date")
    visits = notes[["patient_id", "encounter_id", "date"]]
    last = visits.groupby("patient_id").tail(2)
    cases = last[last.patient_id.isin(cohort.patient_id[cohort.label == 1].map(ids))]
    first = visits.drop_duplicates("patient_id")
    diagnoses = [
        cases.assign(condition=np.resize(["type 2", "type 2, kidney"], len(cases))),
        first[::15].assign(condition="type 1"),
        first[3:].assign(condition="hypertension"),
    ]
    return notes.reset_index(drop=True), pd.concat(diagnoses, ignore_index=True).join(CODES, on="condition")


def plain(folder, notes, diagnoses):
    notes.to_csv(folder / "notes.csv", index=False)
    diagnoses[["patient_id", "icd10", "date"]].to_csv(folder / "diagnoses.csv", index=False, header=False)


def mimic_iii(folder, notes, diagnoses):
    rows = pd.concat([notes.assign(wrong=""), notes[:2].assign(text=TRAP, wrong="1")])
    theirs = {"note_id": "ROW_ID", "patient_id": "SUBJECT_ID", "encounter_id": "HADM_ID", "date": "CHARTDATE"}
    theirs |= {"note_type": "CATEGORY", "wrong": "ISERROR", "text": "TEXT"}
    rows.rename(columns=theirs).assign(CHARTTIME="").to_csv(folder / "NOTEEVENTS.csv.gz", index=False)
    codes = diagnoses.assign(ICD9_CODE=diagnoses.icd9.str.replace(".", ""), SEQ_NUM=1).rename(columns=theirs)
    codes = pd.concat([codes, codes[-1:].assign(ICD9_CODE="")])[["SUBJECT_ID", "HADM_ID", "SEQ_NUM", "ICD9_CODE"]]
    codes.to_csv(folder / "DIAGNOSES_ICD.csv.gz", index_label="ROW_ID")


def mimic_iv(folder, notes, diagnoses):
    theirs = {"patient_id": "subject_id", "encounter_id": "hadm_id", "date": "charttime"}
    timed = notes.assign(date=notes.date + " 23:30:00").rename(columns=theirs)
    timed.to_csv(folder / "discharge.csv.gz", index=False)
    timed[["hadm_id", "charttime"]].to_csv(folder / "admissions.csv.gz", index=False, header=["hadm_id", "admittime"])
    version = np.resize([9, 9, 10], len(diagnoses))
    codes = diagnoses.icd9.where(version == 9, diagnoses.icd10).str.replace(".", "").str.ljust(7)
    rows = diagnoses.assign(icd_code=codes, icd_version=version).rename(columns=theirs)
    rows[["subject_id", "hadm_id", "icd_code", "icd_version"]].to_csv(folder / "diagnoses_icd.csv.gz", index=False)


def omop(folder, notes, diagnoses):
    def typed(table, date):
        table = table.astype({"patient_id": int, "encounter_id": int}).assign(date=pd.to_datetime(table.date).dt.date)
        return table.rename(columns={"patient_id": "person_id", "encounter_id": "visit_occurrence_id", "date": date})

    rows = typed(notes, "note_date").rename(columns={"text": "note_text", "note_type": "note_title"})
    rows.to_parquet(folder / "note.parquet")
    rows = typed(diagnoses, "condition_start_date").iloc[:, :3]
    rows = rows.assign(condition_concept_id=diagnoses.omop.astype(int), condition_source_value=diagnoses.icd10)
    rows.to_parquet(folder / "condition_occurrence.parquet")


def attachment(text, kind="text/plain; charset=utf-8", encoding="utf-8"):
    return {"attachment": {"contentType": kind, "data": base64.b64encode(text.encode(encoding)).decode()}}


def write_json_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def fhir(folder, notes, diagnoses):
    def about(row):
        return {"subject": {"reference": f"Patient/{row.patient_id}"}}

    documents = [
        {
            "resourceType": "DocumentReference",
            "id": row.note_id,
            "status": "superseded",
            "date": f"{row.date}T23:30:00-08:00",
            "type": {"coding": [{"display": row.note_type}]},
            "content": [attachment(TRAP, "text/html"), attachment(row.text)],
            **about(row),
        }
        for row in notes.itertuples()
    ]
    trap = documents[0] | {"content": [attachment(TRAP)]}
    documents[1]["relatesTo"] = [{"code": "replaces", "target": {"reference": "DocumentReference/old"}}]
    documents[2]["relatesTo"] = [{"code": "appends", "target": {"reference": f"DocumentReference/{notes.note_id[3]}"}}]
    documents += [
        trap | {"id": "old"},
        trap | {"id": "wrong", "status": "entered-in-error"},
        trap | {"id": "far", "content": [{"attachment": {"url": "Binary/1"}}]},
        trap | {"id": "scan", "content": [attachment(TRAP, "application/pdf")]},
    ]
    conditions = [
        {
            "resourceType": "Condition",
            "code": {"coding": [{"system": "http://snomed.info/sct", "code": row.snomed}]},
            ("onsetDateTime" if row.Index % 2 else "recordedDate"): row.date,
            **about(row),
        }
        for row in diagnoses.itertuples()
    ]
    refuted = {"verificationStatus": {"coding": [{"code": "refuted"}]}, "code": conditions[0]["code"]}
    (folder := folder / "export").mkdir()
    write_json_lines(folder / "DocumentReference.000.ndjson", documents[:7])
    write_json_lines(folder / "DocumentReference.001.ndjson", documents[7:])
    write_json_lines(folder / "Condition.000.ndjson", [*conditions, conditions[-1] | refuted])
    write_json_lines(folder / "Patient.000.ndjson", [{"resourceType": "Patient", "id": "1"}])


def epic(folder, notes, diagnoses):
    """Lines of 23 characters are cut within words and at spaces, and a note has over 9 of them."""
    versions = pd.concat([notes.assign(version=10), notes[:3].assign(version=9, text=TRAP)])
    rows = [
        (row.patient_id, row.note_id, row.version, at // 23 + 1, row.date, row.text[at : at + 23])
        for row in versions.itertuples()
        for at in range(0, len(row.text), 23)
    ]
    lines = pd.DataFrame(rows, columns=["PAT_ID", "NOTE_ID", "NOTE_CSN_ID", "LINE", "CONTACT_DATE", "NOTE_TEXT"])
    lines.sample(frac=1, random_state=0).to_csv(folder / "note_text.csv", index=False)
    codes = diagnoses[["patient_id", "icd10", "date"]].set_axis(
        ["PAT_ID", "CURRENT_ICD10_LIST", "CONTACT_DATE"], axis=1
    )
    codes.to_excel(folder / "diagnoses.xlsx", index=False)


SOURCES = {"plain": plain, "mimic_iii": mimic_iii, "mimic_iv": mimic_iv, "omop": omop, "fhir": fhir, "epic": epic}
