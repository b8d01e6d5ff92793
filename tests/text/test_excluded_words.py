import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat.schema import BREAK
from notestat.text.tokenizer import Tokenizer, TokenRules

each_preset = pytest.mark.parametrize("preset", ["clinical", "paper"])


def stems(text, entries, preset, **rules):
    tokenizer = Tokenizer(TokenRules(preset, **rules).excluding(entries))
    return tokenizer.read_notes(pa.array([text])).stems()[0]


@each_preset
@pytest.mark.parametrize("stem", [True, False])
@pytest.mark.parametrize("entry", ["Quorvax", "QUORVAX", "Quorvax, Ann", "Smith-Quorvax", "O'Quorvax", "Dr.Quorvax's"])
def test_a_name_is_dropped_beside_any_mark(entry, preset, stem):
    written = [
        "Dr.Quorvax", "Quorvax,MD", "Quorvax's", "QUORVAX’S", "Quorvax\u02bcs", "Quorvax2", "2Quorvax", "Quorvax2.5",
        "Smith-Quorvax", "O'Quorvax", "O’Quorvax", "A.J.Quorvax", "w/Quorvax", "a_quorvax@example.org", "Quorvax²",
        "Quor\u00advax", "\uff31uorvax", "(Quorvax)pain",
    ]  # fmt: skip
    tokens = stems(f"fever {' '.join(written)} cough", [entry], preset, stem=stem)
    assert [token for token in tokens if "uor" in token or "vax" in token] == []
    assert (tokens[0], tokens[-1]) == ("fever", "cough")


@each_preset
@pytest.mark.parametrize(
    ("entry", "written"),
    [
        ("Müller", unicodedata.normalize("NFD", "MÜLLER2")),
        (unicodedata.normalize("NFD", "Müller"), "Müller's"),
        ("Strauß", "STRAUSS"),
        ("STRAUSS", "Strauß"),
        ("Y\u0131ld\u0131z", "YILDIZ"),
        ("Ince", "\u0130NCE"),
        ("Griffin", "Gri\ufb03n"),
        ("OBrien", "O'Brien"),
        ("O'Brien", "OBrien"),
        ("Smith-Jones", "Smith Jones SmithJones"),
    ],
)
def test_a_name_is_dropped_in_any_case_and_unicode_form(entry, written, preset):
    assert stems(f"fever {written} cough", [entry], preset) == ["fever", "cough"]


@each_preset
def test_excluded_words_go_in_every_spelling(preset):
    entries = ["Julio O'Brien", "smoking", "Dr. No"]
    assert stems("JULIO smokes, o'brien's no cough", entries, preset) == ["no", "cough"]


@each_preset
def test_other_words_stay(preset):
    text = "planning y/o s/p don't patient's DM no fever Muller"
    entries = ["Ann", "O'Brien", "Quorvax's", "Don", "T2DM", "No", "Müller"]
    assert stems(text, entries, preset) == stems(text, [], preset)


def test_a_short_name_takes_no_abbreviation_with_it():
    assert stems("Ho h/o w/o", ["Ho", "Wo"], "clinical") == ["h/o", "w/o"]


def test_a_dash_still_separates_words_for_the_paper():
    assert stems("Dr.Quorvax—fever", ["Quorvax"], "paper") == ["fever"]


@each_preset
def test_a_sentence_still_ends_after_a_name(preset):
    rules = TokenRules(preset, within_sentences=True).excluding(["Quorvax"])
    tokens = Tokenizer(rules).read_notes(pa.array(["saw Quorvax2. Fever"]))
    assert list(tokens.codes.values) == [0, BREAK, 1]


@given(
    st.lists(st.sampled_from(["Quorvax", "fever", *".,'-/2_ ’—"]), max_size=8), st.sampled_from(["clinical", "paper"])
)
def test_a_list_only_removes_tokens_and_leaves_no_name(pieces, preset):
    text = "".join(f"{piece}." if piece.isalpha() else piece for piece in pieces)
    assert stems(text, ["Quorvax"], preset) == [stem for stem in stems(text, [], preset) if "quorvax" not in stem]


@each_preset
def test_each_batch_tells_its_own_matches(preset):
    tokenizer = Tokenizer(TokenRules(preset).excluding(["Quorvax", "Zed"]))
    batches = ["Dr.Quorvax", "fever", "Dr.Quorvax Zed"]
    matches = [tokenizer.read_notes(pa.array([text])).excluded_stems for text in batches]
    assert matches == [{"quorvax"}, set(), {"quorvax", "zed"}]


def test_no_name_is_printed_or_saved():
    rules = TokenRules().excluding(["Quorvax"])
    assert rules.n_excluded_entries == 1
    assert "quorvax" not in f"{rules} {rules.as_saved()}".lower()
