import random
import re

import numpy as np
import pyarrow as pa

from notestat.report.reasons import Card, Passage, Reason, reasons_page
from notestat.text.chunks import as_bytes
from notestat.text.passages import cut_passages


def passages_of(notes, word, reach):
    text, bounds = as_bytes(pa.array(notes))
    starts = np.array([match.start() for match in re.finditer(word.encode(), text.tobytes())], int)
    return cut_passages(text, bounds, starts, starts + len(word.encode()), reach).to_pylist()


def test_a_passage_is_cut_between_words_and_stays_within_its_note():
    notes = ["first note", "", "She has long had\r\n gout in the left foot.", "gout"]
    assert passages_of(notes, "gout", reach=13) == [
        {"before": "… long had ", "match": "gout", "after": " in the left …"},
        {"before": "", "match": "gout", "after": ""},
    ]
    assert passages_of(notes, "absent", reach=13) == []


def test_a_passage_is_a_stretch_of_its_note_whatever_the_characters():
    draw = random.Random(0)
    for reach in range(1, 40):
        notes = ["".join(draw.choices("é😀糖 a\n", k=draw.randrange(30))) for _ in range(6)]
        notes = [f"{note[::2]}gout{note[1::2]}" for note in notes]
        for note, row in zip(notes, passages_of(notes, "gout", reach), strict=True):
            passage = row["before"].removeprefix("… ") + row["match"] + row["after"].removesuffix(" …")
            assert row["match"] == "gout"
            assert passage in re.sub(r"\s+", " ", note)


def test_note_text_stays_text_in_the_page():
    markup = '<img src="x">'
    reason = Reason(markup, -1.5, [Passage(markup, markup, markup, markup, markup)], markup)
    page = reasons_page("score", markup, [markup], [Card(markup, markup, [reason])])
    assert "<img" not in page
    assert page.count("&lt;img") == 11
