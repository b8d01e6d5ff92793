import pytest

from notestat.text.assertions import NO_SECTION, OTHER_SECTION, CueRules
from tests.text.assertions.reading import cut, read, section_of

SECTIONS = {
    "before any heading": ("Seen {today}.\nPlan: rest", NO_SECTION),
    "an unlisted heading": ("PLAN: Rest.\nCODE STATUS: {Full}.", OTHER_SECTION),
    "a line to itself": ("Medications\n{aspirin}", "medications"),
    "markdown": ("Well.\n\n## **Social History**\n{Married}.", "social_history"),
    "in mid-line": ("ALLERGIES: No known allergies,ASSESSMENT:,{Gout}.", "assessment"),
    "with no mark before it": ("Allergies: none known Family History: {gout}", "family_history"),
    "in lower case": ("hpi: cough.\nreview of systems: {fever}", "review_of_systems"),
    "a comma for the colon": ("Well.,PHYSICAL EXAMINATION,The {lungs} are clear.", "physical_exam"),
    "an empty section before it": ("FAMILY HISTORY:,SOCIAL HISTORY:,Ongoing {alcoholism}.", "social_history"),
    "family and social together": ("FHX/SHX: {smokes}", "social_history"),
    "more words around it": ("PERTINENT FAMILY HISTORY: {gout}", "family_history"),
    "the noun of a compound": ("POST-PROCEDURE DIAGNOSIS: {gout}", "diagnosis"),
    "the first of two": ("FINDINGS AT OPERATION: {pus}", "findings"),
    "a word that must be the whole heading": ("VEHICLE HISTORY: {none}", OTHER_SECTION),
    "a subheading": ("REVIEW OF SYSTEMS:\nLUNGS: cough\nHEART: {palpitations}", "review_of_systems"),
    "a subheading with no heading": ("HPI: Cough.\nHEENT: {normal}", "physical_exam"),
    "an unlisted subheading": ("EXAM:\nLUNGS: clear\nTOES: {warm}", "physical_exam"),
    "a label below capitals": ("FAMILY HISTORY: As follows. Cancer: {aunt}", "family_history"),
    "a pulse": ("EXAM: BP: 120/80 P: {72}", "physical_exam"),
    "a SOAP note": ("S: cough\nO: clear\nA: cold\nP: {rest}", "plan"),
    "an article": ("PROCEDURE: Prepped. A Foley {catheter} was placed.", "procedure"),
    "a heading's words in prose": ("HPI: Her family history and medications were {reviewed}.", "present_illness"),
    "a time": ("HPI: Woke at 10:30 with {pain}.", "present_illness"),
}


@pytest.mark.parametrize(("marked", "section"), SECTIONS.values(), ids=SECTIONS)
def test_sections(marked, section):
    assert section_of(marked) == section


def test_headings_are_listed_with_their_notes():
    reading = read("Señor. HPI: cough\nZODIAC SIGN: Leo", "", "No heading.", "# Plan\nrest")
    headings = reading.headings()
    assert cut(reading, headings.starts, headings.ends) == ["HPI", "ZODIAC SIGN", "Plan"]
    assert [CueRules.default().sections[n] for n in headings.sections] == ["present_illness", OTHER_SECTION, "plan"]
    assert headings.notes.tolist() == [0, 0, 3]
