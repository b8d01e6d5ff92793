"""The sentences and words that the synthetic notes are made of."""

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
    "course": ["stable", "improving", "worse", "well controlled", "poorly controlled", "unchanged"],
    "schedule": ["daily", "twice daily", "b.i.d.", "at bedtime", "as needed", "weekly"],
    "severity": ["mild", "moderate", "severe", "intermittent", "slight"],
    "general": [
        "fever", "chills", "nausea", "vomiting", "rash",
        "fatigue", "headache", "cough", "diarrhea", "back pain", "falls",
    ],
    "site": [
        "abdomen", "chest", "skin", "neck", "knee", "shoulder", "hip",
        "liver", "lung", "heart", "spine", "foot", "eye", "thyroid",
    ],
    "side": ["left", "right", "upper", "lower"],
    "finding": ["normal", "unremarkable", "tender", "clear", "soft", "swollen", "not tender", "intact"],
    "relative": ["mother", "father", "sister", "brother", "daughter", "son"],
}  # fmt: skip
# Half of the notes are progress notes.
NOTE_TYPES = ["progress", "progress", "progress", "consult", "telephone", "discharge"]

SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstvz" for vowel in "aeiou"]
ENDINGS = ["itis", "oma", "plasty", "gram", "cyst", "pathy", "lith", "mab", "dex", "phyll"]
