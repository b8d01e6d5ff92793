import unicodedata
from collections import Counter

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat.schema import BREAK
from notestat.text.stop_words import default_stop_words
from notestat.text.tokenizer import Tokenizer, TokenRules


def read(*texts, **rules):
    return Tokenizer(TokenRules(**rules)).read_notes(pa.array(texts, pa.string())).stems()


def words(text, **rules):
    return " ".join(read(text, **{"stem": False} | rules)[0])


def test_the_paper_preset_gives_rs_stems(shared):
    texts = pd.read_csv(shared / "data/mtsamples/mtsamples_dedup.csv.gz").text
    expected = pd.read_csv(shared / "reference/mtsamples-stems.csv", keep_default_na=False)
    stems = read(*filter(str.isascii, texts), preset="paper")
    assert Counter(stem for note in stems for stem in note) == dict(zip(expected.stem, expected.n, strict=True))


def test_the_stop_list_is_rs(shared):
    assert default_stop_words("english") == set((shared / "reference/snowball-stop-words.txt").read_text().split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HbA1c of 7.5%", "hbac"),
        ("diabetes,hypertension", "diabeteshypertens"),
        ("No fever, nor is he not well", "no fever nor not well"),
        ("doesn't", "doesnt"),
        # Stems that the paper's Table 2 prints.
        (
            "diabetes bilateral paternal interval value musculoskeletal",
            "diabet bilater patern interv valu musculoskelet",
        ),
        ("“pain”—fever\u00a0café", "pain fever café"),
    ],
)
def test_the_paper_preset(text, expected):
    assert words(text, preset="paper", stem=True) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("diabetes,hypertension and/or follow-up", "diabetes hypertension follow"),
        ("HbA1c, B12 and T2DM", "hba1c b12 t2dm"),
        ("type 1, Type-2, type\nII or type I diabetes", "type1 type2 type2 type1 diabetes"),
        ("this type is rare; subtype 2, blood type. 2 units", "type rare subtype blood type units"),
        ("unknown type\n\n1. Start; blood type\n2. Gout", "unknown type start blood type gout"),
        ("type 1.5 diabetes, E11.9", "type1.5 diabetes e11.9"),
        ("pt with CNS ALL, can\u00b4t eat", "pt cns all not eat"),
        ("s/p CABG, H/O MI w/o n/v/d, 5 mg/dL", "s/p cabg h/o mi w/o n/v/d mg dl"),
        ("no pain, not here, without fever", "no pain not without fever"),
        ("doesn't smoke, CAN’T walk, cannot eat", "not smoke not walk not eat"),
        ("NO EDEMA AND NOT TENDER", "no edema not tender"),
        ("severe AS, as we thought; all have ALL", "severe as thought all"),
        ("PMH: CAD, AS, HTN. Doing well", "pmh cad as htn well"),
        ("Problems\nCAD\r\nALL\rHTN", "problems cad all htn"),
        ("HISTORY OF PRESENT ILLNESS: stable. THE END", "history present illness stable end"),
        ("SEVERE, AS, WE THOUGHT", "severe thought"),
        ("A man lacks vitamin A. I think so", "man lacks vitamin a think"),
        ("BP 120/80 on 2019-03-04, 1,000 or 7.5% in the 1990's", "bp"),
        ("2.5mg b.i.d. per Dr. Who", "2.5mg bid per dr"),
        ("seen by [**First Name 12**] and ___ at [**2101-1-1**]today", "seen today"),
        ("an unclosed [** marker loses nothing [**Name**]", "unclosed marker loses nothing"),
        ("Crohn's and the patient’s; he's", "crohn patient"),
        ("Ménière " + unicodedata.normalize("NFD", "Ménière"), "ménière ménière"),
        ("ﬁbrosis hyper\u00adtension chest\u00a0pain", "fibrosis hypertension chest pain"),
        ("null NA nan", "null na nan"),
    ],
)
def test_the_clinical_preset(text, expected):
    assert words(text) == expected


def test_an_abbreviation_is_judged_within_its_own_note():
    assert read("mild", "AS CAD ok", "ok CAD", "AS, ok", stem=False) == [
        ["mild"],
        ["cad", "ok"],
        ["ok", "cad"],
        ["as", "ok"],
    ]


def test_no_stop_list_removes_a_negation():
    assert words("no pain without the fever", stop_words=frozenset({"no", "without", "pain"})) == "no without the fever"


def test_another_language_has_its_stemmer_and_no_english_stop_list():
    assert read("los pacientes he", language="spanish") == [["los", "pacient", "he"]]


@pytest.mark.parametrize("preset", ["clinical", "paper"])
def test_sentence_ends_are_marked_on_request(preset):
    text = "Dr. Lee gave 2.5 mg b.i.d. today. Fever? Cough\nagain\r\n\r\nrash"
    tokens = Tokenizer(TokenRules(preset, stem=False, within_sentences=True)).read_notes(pa.array([text]))
    marked = ["|" if code == BREAK else tokens.words[code].stem for code in tokens.codes.values]
    assert " ".join(marked) == "dr lee gave mg bid today | fever | cough | rash"


@given(
    st.lists(st.none() | st.text("aAS'/. \n1é", max_size=20) | st.text(max_size=20)),
    st.sampled_from(["clinical", "paper"]),
)
def test_a_note_reads_the_same_alone_as_in_a_batch(texts, preset):
    assert read(*texts, preset=preset) == [read(text, preset=preset)[0] for text in texts]
