"""What the synthetic patients can have. The prevalences are plausible, not measured."""

from typing import NamedTuple


class Condition(NamedTuple):
    code: str  # ICD-10-CM
    names: list[str]
    drugs: list[str]
    symptoms: list[str]
    tests: list[str]
    in_controls: float = 0.0  # its prevalence
    in_cases: float = 0.0


_DIABETES_SYMPTOMS = ["polyuria", "thirst", "numb feet", "blurred vision"]
_DIABETES_TESTS = ["HbA1c", "fasting glucose", "foot exam", "urine albumin"]

TYPE_2 = Condition(
    code="E11.9",
    names=["type 2 diabetes", "diabetes mellitus", "diabetes", "T2DM"],
    drugs=["metformin", "glipizide", "insulin glargine"],
    symptoms=_DIABETES_SYMPTOMS,
    tests=_DIABETES_TESTS,
)
# Treated, but never named.
UNNAMED_TYPE_2 = Condition(
    code="E11.9",
    names=["high blood sugar", "elevated glucose"],
    drugs=["metformin", "glipizide"],
    symptoms=_DIABETES_SYMPTOMS,
    tests=_DIABETES_TESTS,
)
TYPE_1 = Condition(
    code="E10.9",
    names=["type 1 diabetes", "diabetes mellitus", "T1DM"],
    drugs=["insulin lispro", "insulin glargine"],
    symptoms=_DIABETES_SYMPTOMS,
    tests=_DIABETES_TESTS,
)
# It is no comorbidity, since those can come up in anyone's notes, and it would name diabetes where none must.
PREDIABETES = Condition(
    code="R73.03",
    names=["prediabetes", "elevated glucose"],
    drugs=["metformin"],
    symptoms=["weight gain"],
    tests=["HbA1c", "fasting glucose"],
    in_controls=0.08,
    in_cases=0.00,
)

COMORBIDITIES = [
    Condition(
        code="I10",
        names=["hypertension", "HTN"],
        drugs=["lisinopril", "amlodipine"],
        symptoms=["headache", "dizziness"],
        tests=["blood pressure", "ECG"],
        in_controls=0.40,
        in_cases=0.70,
    ),
    Condition(
        code="E78.5",
        names=["hyperlipidemia", "high cholesterol"],
        drugs=["atorvastatin", "ezetimibe"],
        symptoms=["muscle aches"],
        tests=["lipid panel"],
        in_controls=0.30,
        in_cases=0.60,
    ),
    Condition(
        code="N18.9",
        names=["chronic kidney disease", "CKD"],
        drugs=["losartan"],
        symptoms=["ankle swelling", "itching"],
        tests=["creatinine", "urine albumin"],
        in_controls=0.08,
        in_cases=0.22,
    ),
    Condition(
        code="I50.9",
        names=["heart failure", "CHF"],
        drugs=["furosemide", "carvedilol"],
        symptoms=["dyspnea", "ankle swelling"],
        tests=["echocardiogram", "BNP"],
        in_controls=0.08,
        in_cases=0.16,
    ),
    Condition(
        code="I25.10",
        names=["coronary artery disease", "CAD"],
        drugs=["aspirin", "metoprolol"],
        symptoms=["chest pain"],
        tests=["stress test", "ECG"],
        in_controls=0.12,
        in_cases=0.24,
    ),
    Condition(
        code="I35.0",
        names=["aortic stenosis", "AS"],
        drugs=["furosemide"],
        symptoms=["syncope", "dyspnea"],
        tests=["echocardiogram"],
        in_controls=0.04,
        in_cases=0.04,
    ),
    Condition(
        code="I48.91",
        names=["atrial fibrillation"],
        drugs=["apixaban", "diltiazem"],
        symptoms=["palpitations", "fatigue"],
        tests=["ECG", "Holter monitor"],
        in_controls=0.09,
        in_cases=0.11,
    ),
    Condition(
        code="J44.9",
        names=["COPD", "emphysema"],
        drugs=["tiotropium", "albuterol"],
        symptoms=["cough", "wheezing"],
        tests=["spirometry", "chest film"],
        in_controls=0.12,
        in_cases=0.12,
    ),
    Condition(
        code="J45.909",
        names=["asthma"],
        drugs=["albuterol", "budesonide"],
        symptoms=["wheezing", "chest tightness"],
        tests=["peak flow"],
        in_controls=0.10,
        in_cases=0.10,
    ),
    Condition(
        code="F32.9",
        names=["depression", "low mood"],
        drugs=["sertraline", "bupropion"],
        symptoms=["insomnia", "fatigue"],
        tests=["mood questionnaire"],
        in_controls=0.18,
        in_cases=0.22,
    ),
    Condition(
        code="M19.90",
        names=["osteoarthritis"],
        drugs=["naproxen", "acetaminophen"],
        symptoms=["knee pain", "stiffness"],
        tests=["knee film"],
        in_controls=0.25,
        in_cases=0.28,
    ),
    Condition(
        code="K21.9",
        names=["reflux", "GERD"],
        drugs=["omeprazole", "famotidine"],
        symptoms=["heartburn", "nausea"],
        tests=["endoscopy"],
        in_controls=0.22,
        in_cases=0.22,
    ),
    Condition(
        code="E03.9",
        names=["hypothyroidism"],
        drugs=["levothyroxine"],
        symptoms=["fatigue", "weight gain"],
        tests=["TSH"],
        in_controls=0.10,
        in_cases=0.11,
    ),
    Condition(
        code="C34.90",
        names=["lung cancer"],
        drugs=["carboplatin", "pembrolizumab"],
        symptoms=["cough", "weight loss"],
        tests=["chest CT", "biopsy"],
        in_controls=0.10,
        in_cases=0.10,
    ),
    Condition(
        code="C18.9",
        names=["colon cancer"],
        drugs=["oxaliplatin", "capecitabine"],
        symptoms=["abdominal pain", "numb feet"],
        tests=["colonoscopy", "CEA"],
        in_controls=0.10,
        in_cases=0.11,
    ),
]
