import pickle
import re

import pytest

from notestat.errors import InputError
from notestat.text.assertions import NO_SECTION, OTHER_SECTION, CueRules
from tests.text.assertions.reading import DOCS, flags_of, section_of

OWN = """
# Our ward's habits
[negated: forward]
nil acute | C++ (a.*b)
[list: relative]
step-father
[remove: relative]
cousin
[remove]
denies | hpi
[false cues]
no appetite | possible
[section: nursing, hypothetical]
Care Goals
[section: family_history]
pedigree
"""


@pytest.fixture(scope="module")
def own():
    return CueRules.from_user(OWN, "ward.txt")


@pytest.mark.parametrize(
    ("marked", "by_default", "by_own"),
    [
        ("Without {rash}", "N", "N"),
        ("C++ (a.*b) {rash}", "-", "N"),
        ("C (aab) {rash}", "-", "-"),
        ("{Gout} in her step-father", "-", "F"),
        ("A cousin had {gout}", "F", "-"),
        ("Denies {rash}", "N", "-"),
        ("No appetite, {nausea}", "N", "-"),
        ("Possible {gout}", "U", "-"),
        ("Care goals: less {pain}", "-", "Y"),
        ("Pedigree: {gout}", "-", "HF"),
    ],
)
def test_a_file_extends_the_default(own, marked, by_default, by_own):
    assert (flags_of(marked), flags_of(marked, own)) == (by_default, by_own)


def test_a_file_adds_and_removes_headings(own):
    assert own.sections == (*CueRules.default().sections, "nursing")
    assert section_of("HPI: {cough}", own) == OTHER_SECTION


def test_a_file_replaces_the_default_in_any_language():
    text = "[replace]\n[negated: forward]\nsin | negó | нет | नहीं\n[all: end]\npero\n"
    text += "[section: historia, historical]\nAntecedentes"
    rules = CueRules.from_user(text, "es.txt")
    assert rules.sections == (NO_SECTION, OTHER_SECTION, "historia")
    for marked in ["Sin {tos}", "NEGÓ {TOS}", "nego\u0301 {tos}", "Нет {кашля}", "नहीं {खांसी}"]:
        assert flags_of(marked, rules) == "N"
    for marked in ["No {rash}", "Sin tos pero con {fiebre}", "negá {tos}", "нос {болит}"]:
        assert flags_of(marked, rules) == "-"
    assert flags_of("ANTECEDENTES: {gota}", rules) == "H"


def test_what_is_deleted_from_a_copy_of_the_default_is_gone():
    rules = CueRules.from_user(CueRules.default().text.replace(" sans |", ""), "copy.txt")
    assert (flags_of("Sans {rash}"), flags_of("Sans {rash}", rules)) == ("N", "-")


def test_the_text_is_all_that_the_rules_need(own):
    for again in [CueRules(own.text), CueRules.from_user(own.text, "saved.txt"), pickle.loads(pickle.dumps(own))]:
        assert again == own != CueRules.default()
        assert hash(again) == hash(own)


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + OWN, OWN.replace("\n", "\r\n"), OWN.replace("\n", "\r"), OWN.upper(), OWN.replace("\n", " \t\n ")],
)
def test_the_way_that_a_file_was_saved_does_not_matter(own, saved):
    assert CueRules.from_user(saved, "ward.txt").lexicon == own.lexicon


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ndenies", "Line 2 of ward.txt has a phrase before any header"),
        ("# nothing\n[negated: forward]", "There is no cue or heading in ward.txt"),
        ("[negated: forward\nnil", "Line 1 .* does not end with its ]"),
        ("[negated: forward] nil\nnil", "Line 1 .* does not end with its ]"),
        ("[negative: forward]\nnil", "Line 1 .* unknown header.*negated, uncertain"),
        ("[negated, past: forward]\nnil", "Line 1 .* flag 'past'.*historical"),
        ("[negated]\nnil", "Line 1 .* does not say what its phrases do"),
        ("[negated: ahead]\nnil", "Line 1 .* role 'ahead'.*forward, next phrase"),
        ("[negated: forward]\nnil # none", "Line 2 .* has a # after a phrase"),
        ("[negated: forward]\nnil, nowt, none at all", "Line 2 .* commas"),
        ("[negated: forward]\n\nnil <thing>", "Line 3 .* list 'thing'"),
        ("[negated: forward]\n" + "a " * 13, "Line 2 .* more than 12 words"),
        ("[negated: forward]\n<seen> <seen> <seen> <seen>", "Line 2 .* more than 100,000 phrases"),
        ("[list: relatives]\nniece", "Line 1 .* no phrase names.*relative"),
        ("[remove]\ndenies\ndenys", "Line 3 .* removes 'denys', which is no cue"),
        ("[remove: relative]\nnobody", "Line 2 .* word 'nobody'"),
        ("[section: care plan]\ngoals", "Line 1 .* needs a section's name"),
        ("[section: none]\ngoals", "Line 1 .* needs a section's name"),
        ("[subheadings: wards]\ngoals", "Line 1 .* section 'wards'"),
        ("[false cues: negated]\nno way", "Line 1 .* takes nothing after"),
        ("[replace]\nnil", "Line 2 .* takes none"),
        ("[format: 2]\n[negated: forward]\nnil", "Line 1 .* Upgrade notestat"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        CueRules.from_user(text, "ward.txt")


def test_the_docs_list_every_section_and_their_file_works():
    page = DOCS.read_text(encoding="utf-8")
    assert [name for name in CueRules.default().sections if f"`{name}`" not in page] == []
    (example,) = re.findall(r"```ini\n(.*?)```", page, re.DOTALL)
    assert flags_of("Her stepfather has {gout}", CueRules.from_user(example, "ward.txt")) == "F"
