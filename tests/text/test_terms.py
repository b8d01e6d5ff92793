import pickle
import random
import re

import pyarrow as pa
import pytest

from notestat.text.markup import strip_notes
from notestat.text.terms.matcher import Status, TermMatcher, count_words
from notestat.text.terms.term_list import EVERY_CONCEPT, Term, TermList
from tests import literal_terms


def found(terms, text):
    matches = TermMatcher(TermList.of(terms)).find(pa.array([text]))
    return [text[start:end] for start, end in zip(matches.start, matches.end, strict=True)]


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("rude", "Rude, RUDE and prudent; rudely crude", ["Rude", "RUDE"]),
        ("agitat*", "agitated, Agitation, agitat, unagitated", ["agitated", "Agitation", "agitat"]),
        ("refus* med*", "refuses medication, refused a meal", ["refuses medication"]),
        ("r/o", "R/O MI, r/odd, for/o", ["R/O"]),
        ("C. diff", "c. diff, C.diff, C diff, C. difficile", ["c. diff", "C.diff"]),
        ("HbA1c", "hba1c 7; HbA1", ["hba1c"]),
        ("HIV+", "HIV+, HIV-, HIV +ve, HIV", ["HIV+", "HIV +"]),
        ("ER-", "ER-, ER-positive, seen in the ER - stable, ER-\nPR+", ["ER-", "ER-"]),
        ("no show", "No  show; no\r\n show", ["No  show", "no\r\n show"]),
        ("no show", "no\u00a0show; no-show", ["no\u00a0show", "no-show"]),
        ("no show", "no. Show; no, show; no\n \nshow; no - show; no [**Name 1**] show", []),
        ("drug-seeking", "drug seeking, drug-\nseeking, drugseeking", ["drug seeking", "drug-\nseeking"]),
        ("Crohn's", "CROHN’S, Crohn", ["CROHN’S"]),
        ("patient", "the patient's", ["patient"]),
        ("can", "can't, can’t, can", ["can"]),
        ("5 mg", "2.5 mg, 15 mg, then 5 mg", ["5 mg"]),
        ("Sjögren", "SJÖGREN, Sjo\u0308gren, Sjogren", ["SJÖGREN", "Sjo\u0308gren"]),
        ("cafe", "cafe\u0301, café", []),
        ("straße", "STRASSE", ["STRASSE"]),
        ("fibrosis", "\ufb01brosis, fi\u00adbrosis", ["\ufb01brosis", "fi\u00adbrosis"]),
        ("pain", "❤\ufe0fpain😀", ["pain"]),
        ("糖尿病", "患者有糖尿病史", ["糖尿病"]),
        ("hospital", "[**Hospital 12**] hospital", ["hospital"]),
        ("a.c", "abc a.c", ["a.c"]),
        (".*", "any text .*", [".*"]),
        ("(a|b)", "a b (a|b)", ["(a|b)"]),
        ("B*57", "B*57, B157, B 57", ["B*57"]),
        ("*", "any * text", ["*"]),
        ("x" * 70 + "*", f"{'x' * 69} {'x' * 65}yyyyyy {'x' * 72}", ["x" * 72]),
        ("\u00ad", "any \u00ad text", []),
    ],
)  # fmt: skip
def test_a_term_is_whole_words_of_text(term, text, expected):
    assert found([term], text) == expected


def test_an_abbreviation_is_held_to_its_case():
    assert found([Term("ms", "MS", match_case=True)], "Ms. Doe has MS; QRS 90 ms") == ["MS"]
    assert found([Term("uti", "UTI*", match_case=True)], "UTIs, utility") == ["UTIs"]


def test_overlaps_count_once_within_a_concept_and_apart_between_concepts():
    terms = [("drugs", "drug seeking"), ("drugs", "drug seeking constantly"), ("drugs", "seeking"), ("any", "seeking")]
    assert found(terms, "drug seeking constantly; seeking") == ["drug seeking constantly", *["seeking"] * 3]


def test_an_excluded_phrase_holds_for_its_concept_or_for_all():
    terms = [("hard", "difficult"), ("hard", "difficult airway drill"), ("airway", "airway")]
    text = "difficult airway, difficult man, difficult airway drill"
    of_one = found([*terms, Term("hard", "difficult airway", exclude=True)], text)
    assert of_one == ["airway", "difficult", "difficult airway drill", "airway"]
    of_all = found([*terms, Term(EVERY_CONCEPT, "difficult airway", exclude=True)], text)
    assert of_all == ["difficult", "difficult airway drill"]


def test_matches_that_are_no_mentions_say_why():
    terms = TermList.of([("a", "pain"), ("a", "chest pain"), Term("a", "pain free", exclude=True)])
    matches = TermMatcher(terms).find_all(pa.array(["chest pain; pain free"]))
    assert list(matches.status) == [Status.MENTION, Status.OVERLAPPED, Status.EXCLUDING, Status.EXCLUDED]


def test_no_phrase_runs_from_one_note_into_the_next():
    texts = pa.array(["left out", "chest", "pain", None, "", "é chest pain"])[1:]
    matches = TermMatcher(TermList.of(["chest pain"])).find(texts)
    assert (list(matches.note), list(matches.start), list(matches.byte_start)) == ([4], [2], [12])
    assert list(matches.n_words) == [1, 1, 0, 0, 3]


def test_words_are_counted_with_stop_words_and_numbers():
    texts = ["The patient's BP is 120/80.", "Can't - drug-seeking,2.5 mg", "[**Name 3**] ... 😀"]
    assert list(count_words(pa.array(texts))) == [6, 5, 0]


_WORDS = ["no", "No", "NO", "not", "pain", "Pain", "pains", "é", "e\u0301", "É", "él", "ß", "ss", "2", "5", "n", "t"]
_GAPS = [" "] * 8 + ["", "", "-", "\u2013", " - ", "\n", "\r\n", "\n\n", ". ", ".", "/", "+", "'", "’", "*", "\u00a0"]
_ODDITIES = [" 😀 ", "👩\u200d💻", " [**pain**] ", "pa\u00adin", "\t", "-\n"]


def _random_text(rng, n_words, gaps):
    return "".join(rng.choice(_WORDS) + rng.choice(gaps) for _ in range(n_words))


def _random_term(rng):
    text = " ".join(_random_text(rng, rng.choice([1, 1, 2, 2, 3]), [*_GAPS, "* ", "* "]).split())
    is_excluded = rng.random() < 0.15
    concept = rng.choice(["a", "b", EVERY_CONCEPT if is_excluded else "c"])
    return Term(concept, text, match_case=rng.random() < 0.2 and "ß" not in text, exclude=is_excluded)


@pytest.mark.parametrize("seed", range(10))
def test_the_matcher_agrees_with_a_literal_one(seed):
    rng = random.Random(seed)
    terms = [_random_term(rng) for _ in range(25)]
    texts = [_random_text(rng, rng.randrange(40), _GAPS + _ODDITIES).replace("ß", "SS") for _ in range(15)]
    matches = TermMatcher(TermList.of(terms)).find(pa.array(texts))
    assert len(matches) > 20
    for note, text in enumerate(texts):
        in_note = matches.keep(matches.note == note)
        spans = sorted(zip(in_note.start, in_note.end, in_note.term, strict=True))
        assert spans == literal_terms.find_mentions(terms, text)
        assert matches.n_words[note] == literal_terms.count_words(text)


@pytest.mark.parametrize("seed", range(3))
def test_offsets_cut_the_term_out_of_the_plain_text(seed):
    rng = random.Random(seed)
    fillers = ["naïve", "e\u0301", "😀", "👩\u200d💻", "患者", "&amp;", "&eacute;", "<b>bold</b>", "<br>", "İ", "\r\n"]
    terms = ["chest <i>pain</i>", "CHEST\npain", "Ménière’s", "Me\u0301nie\u0300re's"]
    planted = [rng.choices(fillers * 2 + terms, k=30) for _ in range(20)]
    texts, _ = strip_notes(pa.array([f"<html><body><p>{' '.join(parts)}</p></body></html>" for parts in planted]))
    matches = TermMatcher(TermList.of(["chest pain", "ménière's"])).find(texts)
    assert len(matches) == sum(part in terms for parts in planted for part in parts)
    all_bytes = "".join(texts.to_pylist()).encode()
    for at, note in enumerate(matches.note):
        cut = texts[note].as_py()[matches.start[at] : matches.end[at]]
        assert re.fullmatch(r"(?i)chest\s+pain|Ménière’s|Me\u0301nie\u0300re's", cut)
        assert all_bytes[matches.byte_start[at] : matches.byte_end[at]].decode() == cut


def test_a_list_of_100_000_terms_finds_each_of_them():
    texts = [f"finding w{number % 317} x{number}" for number in range(100_000)]
    terms = pickle.loads(pickle.dumps(TermList.of(texts)))
    matches = TermMatcher(terms).find(pa.array(texts))
    assert list(matches.term) == list(matches.note) == list(range(100_000))
