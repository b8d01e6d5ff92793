"""A synthetic cohort in which every patient's notes name the diagnosis, and only the cases have it.

Every patient has, denies, or has in the family each of some illnesses, in the same phrases. So the counts of words
say almost nothing of which illness is whose.
"""

import random

import pandas as pd

AFFIRMING = [
    "She has had {} for ten years.",
    "Known {}, followed by her own doctor.",
    "PAST MEDICAL HISTORY: {}, appendectomy.\n\nPLAN: Routine labs.",
    "His {} is not well controlled.",
    "No change in her {} since the last visit.",
    "Denies chest pain, but has {}.",
    "Assessment: {}, stable on current therapy.",
    "His wife says that he was diagnosed with {} in 2015.",
    "A 58-year-old man with {} presents for follow-up.",
    "{}: yes",
]
NOT_AFFIRMING = [
    "He denies {}.",
    "Denies fever, weight loss, palpitations or {}.",
    "No history of {}.",
    "She has never had {}.",
    "Negative for {}.",
    "There is no evidence of {} on the labs.",
    "{} was ruled out.",
    "{}: no",
    "Mother had {}.",
    "Her father and a sister have {}.",
    "FAMILY HISTORY: {}, stroke.\n\nPLAN: Routine labs.",
    "Family history is significant for {} in his brother.",
    "Will screen for {} if the symptoms persist.",
]
FILLERS = [
    "Lungs are clear to auscultation.",
    "Abdomen is soft and nontender.",
    "Walks two miles a day.",
    "Blood pressure is 128/82.",
    "Return in three months.",
    "Medications were reviewed.",
    "Sleeps well, and the appetite is good.",
]
OTHER_ILLNESSES = ["asthma", "gout", "hypertension", "migraine"]


def cohort_with_denials(n_cases, n_controls, seed=0):
    """The notes, with one to three for each patient, and the cohort."""
    draw = random.Random(seed)
    notes, cohort = [], []
    for number in range(n_cases + n_controls):
        patient, is_case = f"P{number:04}", number < n_cases
        others = draw.sample(OTHER_ILLNESSES, 2)
        has = {"diabetes": is_case, others[0]: not is_case, others[1]: draw.random() < 0.5}
        for visit in range(draw.randint(1, 3)):
            phrases = [draw.choice(AFFIRMING if is_had else NOT_AFFIRMING).format(name) for name, is_had in has.items()]
            phrases += draw.sample(FILLERS, 2)
            draw.shuffle(phrases)
            text = "\n".join(phrase[0].upper() + phrase[1:] for phrase in phrases)
            notes.append((patient, f"N{number}-{visit}", text))
        cohort.append((patient, int(is_case), draw.randrange(40, 80), draw.choice("FM")))
    return (
        pd.DataFrame(notes, columns=["patient_id", "note_id", "text"]),
        pd.DataFrame(cohort, columns=["patient_id", "label", "age", "sex"]),
    )
