"""What the synthetic notes are made of. The prevalences are plausible, not measured."""

from typing import NamedTuple


class Condition(NamedTuple):
    names: list[str]
    drugs: list[str]
    symptoms: list[str]
    tests: list[str]
    in_controls: float = 0.0
    in_cases: float = 0.0


def _listed(text: str) -> list[str]:
    return text.split(", ")


def _condition(text: str, in_controls: float = 0.0, in_cases: float = 0.0) -> Condition:
    names, drugs, symptoms, tests = map(_listed, text.split("; "))
    return Condition(names, drugs, symptoms, tests, in_controls, in_cases)


_DIABETES_CARE = "polyuria, thirst, numb feet, blurred vision; HbA1c, fasting glucose, foot exam, urine albumin"
TYPE_2 = _condition(
    f"type 2 diabetes, diabetes mellitus, diabetes, T2DM; metformin, glipizide, insulin glargine; {_DIABETES_CARE}"
)
# Treated, but never named.
UNNAMED_TYPE_2 = _condition(f"high blood sugar, elevated glucose; metformin, glipizide; {_DIABETES_CARE}")
TYPE_1 = _condition(f"type 1 diabetes, diabetes mellitus, T1DM; insulin lispro, insulin glargine; {_DIABETES_CARE}")

CONDITIONS = [
    _condition("hypertension, HTN; lisinopril, amlodipine; headache, dizziness; blood pressure, ECG", 0.40, 0.70),
    _condition("hyperlipidemia, high cholesterol; atorvastatin, ezetimibe; muscle aches; lipid panel", 0.30, 0.60),
    _condition("chronic kidney disease, CKD; losartan; ankle swelling, itching; creatinine, urine albumin", 0.08, 0.22),
    _condition("heart failure, CHF; furosemide, carvedilol; dyspnea, ankle swelling; echocardiogram, BNP", 0.08, 0.16),
    _condition("coronary artery disease, CAD; aspirin, metoprolol; chest pain; stress test, ECG", 0.12, 0.24),
    _condition("aortic stenosis, AS; furosemide; syncope, dyspnea; echocardiogram", 0.04, 0.04),
    _condition("atrial fibrillation; apixaban, diltiazem; palpitations, fatigue; ECG, Holter monitor", 0.09, 0.11),
    _condition("COPD, emphysema; tiotropium, albuterol; cough, wheezing; spirometry, chest film", 0.12, 0.12),
    _condition("asthma; albuterol, budesonide; wheezing, chest tightness; peak flow", 0.10, 0.10),
    _condition("depression, low mood; sertraline, bupropion; insomnia, fatigue; mood questionnaire", 0.18, 0.22),
    _condition("osteoarthritis; naproxen, acetaminophen; knee pain, stiffness; knee film", 0.25, 0.28),
    _condition("reflux, GERD; omeprazole, famotidine; heartburn, nausea; endoscopy", 0.22, 0.22),
    _condition("hypothyroidism; levothyroxine; fatigue, weight gain; TSH", 0.10, 0.11),
    _condition("lung cancer; carboplatin, pembrolizumab; cough, weight loss; chest CT, biopsy", 0.10, 0.10),
    _condition("colon cancer; oxaliplatin, capecitabine; abdominal pain, numb feet; colonoscopy, CEA", 0.10, 0.11),
    _condition("prediabetes, elevated glucose; metformin; weight gain; HbA1c, fasting glucose", 0.08, 0.0),
]

# A slot in braces is filled from the condition that the sentence is about, or from SLOTS.
HISTORY = [
    "History of {name}.",
    "Known {name}, diagnosed {number} years ago.",
    "Has {name}, followed by Dr. {doctor}.",
    "H/o {name} with {rare} {site} involvement.",
    "Longstanding {name}, {course} on {drug}.",
]
MEDICATION = ["{drug} {number} mg {schedule}.", "Takes {drug} {schedule} for {name}.", "{drug} {schedule}, {rare}."]
COMPLAINT = [
    "Reports {symptom} for {number} days.",
    "{severity} {symptom}, {course} since the last visit.",
    "Denies {symptom} or {general}.",
    "No {symptom}, no {general}.",
    "Doesn't notice {symptom} any more.",
    "Presents with {general} and {rare} of the {site}.",
    "Asks about {rare} and {rare}.",
]
EXAMINATION = [
    "The {site} is {finding}.",
    "{severity} {rare} over the {side} {site}.",
    "No {rare} in the {site}.",
    "{test} shows {rare} {rare}, otherwise {finding}.",
    "{side} {site} {finding}, without {rare}.",
]
PLAN = [
    "{name}: {course}, continue {drug}.",
    "Increase {drug} to {number} mg {schedule}.",
    "Repeat {test} in {number} weeks.",
    "Discussed {name} and the risk of {rare}.",
    "Refer to Dr. {doctor} for {rare}.",
    "Stop {drug} if {general} returns.",
]
SOCIAL = ["Never smoked.", "Former smoker.", "Lives alone.", "Lives with {relative}.", "Retired.", "Drinks rarely."]
FAMILY = ["Family history of {name}.", "{relative} had {name}.", "No family history of {name}."]
DIABETES_IN_FAMILY = ["Family history of diabetes.", "{relative} has type 2 diabetes.", "{relative} was diabetic."]
DIABETES_DENIED = ["No history of diabetes.", "Denies diabetes.", "Negative for diabetes mellitus.", "Not diabetic."]
DIABETES_SCREENING = ["Screening for diabetes with HbA1c.", "Fasting glucose ordered to rule out diabetes."]

SLOTS = {
    "course": _listed("stable, improving, worse, well controlled, poorly controlled, unchanged"),
    "schedule": _listed("daily, twice daily, b.i.d., at bedtime, as needed, weekly"),
    "severity": _listed("mild, moderate, severe, intermittent, slight"),
    "general": _listed("fever, chills, nausea, vomiting, rash, fatigue, headache, cough, diarrhea, back pain, falls"),
    "site": _listed("abdomen, chest, skin, neck, knee, shoulder, hip, liver, lung, heart, spine, foot, eye, thyroid"),
    "side": _listed("left, right, upper, lower"),
    "finding": _listed("normal, unremarkable, tender, clear, soft, swollen, not tender, intact"),
    "relative": _listed("mother, father, sister, brother, daughter, son"),
}
NOTE_TYPES = _listed("progress, progress, progress, consult, telephone, discharge")

SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstvz" for vowel in "aeiou"]
ENDINGS = _listed("itis, oma, plasty, gram, cyst, pathy, lith, mab, dex, phyll")
