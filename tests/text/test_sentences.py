import re
import textwrap
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from notestat.schema import BREAK
from notestat.text.segments import Segments
from notestat.text.sentences import split_sentences
from notestat.text.tokenizer import Tokenizer, TokenRules

# A bar stands where a new sentence must start.
MARKED = {
    "marks": 'Fever. |Cough? |No! |He said "stop." |She did (twice). |Well... |fine',
    "any case": "no fever. |has cough. |NO RASH. |GOUT.",
    "decimals": "Gave 2.5 mg, then .25 mg. |K was 4.1. |Na 140.",
    "titles": "Seen by Dr. Lee, Mrs. Ray and Ms. Cho at St. Mary vs. Mercy, approx. 5 days ago.",
    "titles that are findings": "Mild MR. |The valve is fine. |Has MS. |Walks. |QRS 90 ms. |Normal.",
    "doses": "Take 5 mg. p.o. b.i.d. and 2 q.4-6h. as needed. |Takes it t.i.d. |Continue p.o. Lasix 20 mg. |Recheck.",
    "doses in capitals": "TAKE 5 MG. P.O. B.I.D. WITH FOOD. |TAKE IT T.I.D. |THE END.",
    "doses in lower case": "takes 500 mg. daily and 5 mg. |she is well.",
    "a comma after an abbreviation": "Takes it p.o., b.i.d., e.g. Lasix, says Jo Ray, M.D., Ph.D.",
    "single letters": "Grew E. coli. |Seen by J. Smith and Ann B. Lee. |Takes vitamin D. |Hepatitis C. |Stable.",
    "no.": "Used a No. 15 blade. |Smoker? |No. |Drinks.",
    "a doubt": "Has ? pneumonia or ?PE (?) today.",
    "glued": "Has pain.|She went to example.org today.",
    "numbered, in a line": "1. Infection. |2. Lasix b.i.d. |10. Gout.",
    "numbered, in lines": "Plan\n|1. rest\n|2) fluids\n|(3) ice\n|a) more",
    "bullets": "Has\n|- cough\n|* fever\n|• rash |• gout\n|[ ] asthma\n|[x] eczema",
    "MTSamples": "ANESTHESIA:  ,|General,|BLOOD LOSS: , |800 cc.,|1.No edema.,|2.Anemia,|3.  Gout. ,|Pain:  None.",
    "commas in numbers and lists": "Platelets 1,200. |Has CAD,HTN, and 3,4. |Next.",
    "a form": "Diabetes: no  Asthma: yes\n|Smoker: No\n|Past history: none",
    "headings": "HISTORY\n|feels well\n\n|Plan:\n|rest\n|# Allergies\n|none\n|-----\n|signed",
    "blank lines": "No cough\n \n|gout\r\n\r\n|rash\r\r|fever\n\u00a0\n|pain",
    "a wrapped line": "There is no sign of\npneumonia on the film. |Has type\n2 diabetes. |Denies chest\r\npain.",
    "wrapped before a name": "She was started last week on some intravenous\nLasix by Dr.\nLee and did well.",
    "wrapped capitals": "SHE WAS SEEN IN THE CLINIC TODAY AND SAID THAT\nTHE PAIN IS GONE.",
    "items": "No cough\n|Hypertension, on lisinopril\n|Vitamin A\n|Gout",
    "items in lower case": "Medications\n|aspirin 81 mg\n|metformin 500 mg\n|lisinopril",
    "long items": "Metformin 500 mg tablet, one by mouth twice daily\n|Lisinopril 10 mg\n|The patient is well.",
    "a wrapped item": "- Continue metformin and check his\n  glucose\n|- Rest",
    "placeholders": "Seen by [**Name. Of\n\n12**] today. |[**Name**] agreed.",
    "other scripts": "Fiebre alta.\u00a0|Él dijo “basta.” |Última vez\u2028\u2028|Жар. |痛い。|🙂 ok",
}


def split(*texts):
    return split_sentences(pa.array(texts, pa.string())).texts().to_pylist()


def marked_stems(text, rules):
    tokens = Tokenizer(rules).read_notes(pa.array([text]))
    return " ".join("|" if code == BREAK else tokens.words[code].stem for code in tokens.codes.values)


@pytest.mark.parametrize("marked", MARKED.values(), ids=MARKED)
def test_a_sentence_starts_where_a_reader_would_start_one(marked):
    assert "|".join(split(marked.replace("|", ""))) == marked


def test_the_examples_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/reference/tokens.md").read_text()
    section = page.partition("## Sentences")[2].partition("\n## ")[0]
    examples = [example.replace("⏎", "\n") for example in re.findall(r"(?m)\| `([^`]+)` \|$", section)]
    assert len(examples) > 5
    assert ["¦".join(split(example.replace("¦", ""))) for example in examples] == examples


@pytest.mark.parametrize("width", range(40, 100, 7))
def test_hard_wrapping_changes_no_sentence(width):
    sentences = [
        "The patient is a 64-year-old man with COPD and CHF who was brought to Mercy Hospital by EMS on Monday.",
        "His pressure was 150/90 and his HbA1c 7.5, so Dr. Lee started Lasix 20 mg p.o. daily and called Cardiology.",
        "He denies fever, chills, night sweats, joint pain, leg cramps, blurred vision or wheezing.",
    ]
    wrapped = textwrap.fill(" ".join(sentences), width, break_on_hyphens=False)
    assert [" ".join(sentence.split()) for sentence in split(wrapped)] == sentences


PIECES = st.sampled_from([*"aA1.,:?-#([\n\r é•", "Dr", "The", "b.i.d", "[**", "**]", " of", "AS", "\n\n"])
NOTES = st.lists(st.lists(PIECES, max_size=25).map("".join) | st.text(max_size=20), max_size=6)


@given(NOTES)
def test_sentences_tile_their_note_whatever_else_is_in_the_batch(texts):
    sentences = split_sentences(pa.array(["Left out. Of the slice", *texts], pa.string())[1:])
    sentences.texts().validate(full=True)
    assert sentences.note_texts().to_pylist() == texts
    assert sentences.texts().to_pylist() == [sentence for text in texts for sentence in split(text)]


@given(NOTES)
def test_splitting_changes_no_clinical_token(texts):
    texts = pa.array(texts, pa.string())
    split_up = Tokenizer(TokenRules(within_sentences=True)).read_notes(texts)
    assert split_up.stems() == Tokenizer(TokenRules()).read_notes(texts).stems()


def test_some_sentences_can_be_joined_again():
    sentences = split_sentences(pa.array(["One. Two. Three.", "", "Four."]))
    assert Segments.whole(sentences).joined([True, False, True, True, False]).to_pylist() == ["One. Three.", "", ""]


@pytest.mark.parametrize("preset", ["clinical", "paper"])
def test_no_window_crosses_a_list_or_a_glued_end(preset):
    rules = TokenRules(preset, stem=False, within_sentences=True)
    assert marked_stems("Plan:\n- rest\n- ice.,2.Gout", rules) == "plan | rest | ice | gout"


@pytest.mark.parametrize(
    ("preset", "released"), [("clinical", "plan rest ice | | gout |"), ("paper", "plan rest icegout |")]
)
def test_a_model_of_format_1_keeps_the_ends_that_it_was_trained_with(preset, released):
    saved = TokenRules(preset, stem=False, within_sentences=True).as_saved()
    assert TokenRules.from_saved(saved).splitter == "clinical"
    del saved["splitter"]
    assert marked_stems("Plan:\n- rest\n- ice.,2.Gout.", TokenRules.from_saved(saved)) == released
