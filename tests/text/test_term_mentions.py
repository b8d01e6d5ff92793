import numpy as np
import pyarrow as pa

from notestat.attrition import Exclusion
from notestat.spark.stages.mentions import COPY_RULES
from notestat.text.copies import NoteReader, template_candidates
from notestat.text.reading import TextChoice
from notestat.text.terms.assertion import ASSERTIONS
from notestat.text.terms.matcher import TermMatcher
from notestat.text.terms.mentions import REASONS, read_mentions
from notestat.text.terms.term_list import TermList
from notestat.text.tokenizer import Tokenizer

TEMPLATE = "The leaflet about living well with gout was handed over at the front desk."


def read(texts, choice, **options):
    reader = NoteReader(Tokenizer(COPY_RULES), choice, **options)
    notes = reader.read(pa.array(texts), pa.array(["one patient"] * len(texts)))
    return read_mentions(TermMatcher(TermList.of(["gout", "no show"])), notes)


def assertions_of(found):
    return [ASSERTIONS[place] for place in found.mentions.values["assertion"]]


def test_a_copy_says_the_same_as_an_earlier_sentence():
    texts = ["FAMILY HISTORY:\nGout.", "ASSESSMENT:\nGout.", "ASSESSMENT:\nGout."]
    found = read(texts, TextChoice(), finds_copies=True)
    assert assertions_of(found) == ["family", "affirmed", "affirmed"]
    assert list(found.mentions.values["is_copy"]) == [False, False, True]
    assert assertions_of(read(texts, TextChoice(once=True))) == ["family", "affirmed"]


def test_a_cue_within_a_term_does_not_flag_it():
    found = read(["She was a no show.", "", "There is no\nevidence of gout."], TextChoice())
    assert assertions_of(found) == ["affirmed", "negated"]
    assert list(map(len, found.cues.to_pylist())) == [0, 0, 1]
    assert "\n" not in found.cues.flatten()[0].as_py()


def test_a_template_takes_its_mentions_and_its_words():
    _, templates = template_candidates(Tokenizer(COPY_RULES), pa.array([TEMPLATE]))
    found = read([f"{TEMPLATE} Her gout is worse."], TextChoice(templates=np.sort(templates)))
    assert list(found.mentions.values["start"]) == [len(TEMPLATE) + 5]
    assert [REASONS[place] for place in found.uncounted.values["reason"]] == [Exclusion.TEMPLATE]
    assert (found.n_words_read[0], found.n_words[0]) == (14 + 4, 4)
