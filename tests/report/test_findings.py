import numpy as np
import pandas as pd

from notestat.report.pmi.findings import Contrast, Speller


def contrast_of(rows, shift):
    table = pd.DataFrame(rows, columns=["word", "log_rate_ratio", "ci_low", "ci_high", "q_value"])
    table = table.assign(p_value=table.q_value / 10, status="tested")
    return Contrast("words", table, "cases", "controls", {"value": shift, "removed": True, "n_rows": len(table)})


def test_words_of_one_group_lead_and_then_the_large_and_sure():
    contrast = contrast_of(
        [
            ("unsure", np.inf, -0.1, np.inf, 0.4),
            ("surest", 0.3, 0.29, 0.31, 1e-90),
            ("wide", 5.0, 0.6, 9.4, 0.03),
            ("large", -2.0, -2.5, -1.5, 1e-4),
            ("alone", np.inf, 0.7, np.inf, 1e-3),
            ("unchanged", 0.2, 0.1, 0.3, 0.9),
        ],
        shift=0.2,
    )
    assert list(contrast.ranked.word) == ["alone", "large", "wide", "surest", "unsure", "unchanged"]
    assert [(name, list(rows.word)) for name, rows in contrast.headlines()] == [
        ("cases", ["alone", "surest"]),
        ("controls", ["large"]),
    ]


def test_the_direction_is_that_of_the_excess():
    ((name, _),) = contrast_of([("word", 0.05, 0.04, 0.06, 1e-9)], shift=0.2).headlines()
    assert name == "controls"


def test_stems_are_spelt_and_synonyms_are_labelled():
    record = {"anchor": {"token": "diabet"}, "settings": {"anchor": ["diabetes", "T2DM"]}}
    speller = Speller.of(record, {"spellings": pd.DataFrame({"word": ["famili"], "spelling": ["family"]})})
    rows = pd.DataFrame({"word": ["diabet", "famili"], "context": ["famili", "rare"]})
    assert speller.names(rows) == ["diabetes (or T2DM) + family", "family + rare"]
