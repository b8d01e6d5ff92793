import re
from pathlib import Path

import pytest

from notestat.text.assertions import Assertion
from tests.text.assertions.reading import DOCS, LETTERS, flags_of, said_of

LINES = Path(__file__).with_name("labelled.txt").read_text(encoding="utf-8").splitlines()
LABELLED = [
    (line[:3].strip(), line[6:].replace("⏎", "\n")) for line in LINES if line.strip() and not line.startswith("#")
]


@pytest.mark.parametrize("spelled", [str, str.upper], ids=["as written", "in capitals"])
def test_labelled_sentences(spelled):
    assert len(LABELLED) > 300
    found = [(flags_of(spelled(marked)), marked) for _, marked in LABELLED]
    assert found == LABELLED


@pytest.mark.parametrize("space", ["   ", "\t", "\u00a0"])
def test_the_kind_of_space_does_not_matter(space):
    plain = [(flags, marked) for flags, marked in LABELLED if ":" not in marked and "\n" not in marked]
    assert len(plain) > 200
    assert [(flags_of(marked.replace(" ", space)), marked) for _, marked in plain] == plain


@pytest.mark.parametrize(
    "marked",
    [
        "\ufeffNo {rash}.",
        "De\u00adnies {rash}.",
        "She doesn’t have a {rash}.",
        "Café au lait spots 🙂 but no {rash}.",
        "Rash? Yes.\r\nNo sign of\r\n{rash} today.",
        "No [**Name (No. 2) 12**] {rash}.",
    ],
)
def test_unusual_characters_hide_no_cue(marked):
    assert flags_of(marked) == "N"


@pytest.mark.parametrize(
    ("marked", "cues"),
    [
        ("No family history of {melanoma}.", {"N": "No", "H": "history of", "F": "family history"}),
        ("Él denies cough, no {fever}.", {"N": "no"}),
        ("The {rash} has resolved.", {"N": "has resolved", "H": "has resolved"}),
        ("Family History: possible {gout}", {"U": "possible", "H": "Family History", "F": "Family History"}),
        ("Has a {cough}.", {}),
    ],
)
def test_each_flag_names_its_cue(marked, cues):
    said = said_of(marked)
    text = marked.replace("{", "").replace("}", "").encode()
    spans = zip(LETTERS, said.cue_starts[0], said.cue_ends[0], strict=True)
    assert {letter: text[start:end].decode() for letter, start, end in spans if start >= 0} == cues


@pytest.mark.parametrize(
    ("marked", "flags"),
    [
        ("He has {no fixed address}.", "-"),
        ("Denies {no fixed address}.", "N"),
        ("{Pain free} today.", "-"),
        ("{Possible sepsis} protocol.", "-"),
        ("PAST MEDICAL HISTORY: {history of falls}", "H"),
        ("{Mother and baby} unit.", "-"),
    ],
)
def test_a_cue_within_a_term_does_not_flag_it(marked, flags):
    assert flags_of(marked) == flags


def test_a_list_may_be_of_any_length():
    assert flags_of("Denies " + "fever, chills, " * 20_000 + "or {wheezing}") == "N"


def test_the_examples_in_the_docs():
    page = DOCS.read_text(encoding="utf-8")
    examples = re.findall(r"(?m)^\| `(\w+)` \| .+ \| (.*\*\*.*) \|$", page)
    examples += [row[::-1] for row in re.findall(r"(?m)^\| [a-z].+ \| (.*\*\*.*) \| ([a-z, ]+) \|$", page)]
    assert len(examples) > 15
    for names, example in examples:
        (flags,) = said_of(example.replace("**", "{", 1).replace("**", "}")).flags
        assert (", ".join(flag.name.lower() for flag in Assertion(int(flags))) or "none") == names, example
