"""A study with every command that uses Spark, to run on another Spark and compare with the tests' own."""

import pandas as pd

import notestat
from tests.processes import assert_same_tables

_STUDY = """
[defaults]
notes = "{folder}/note_text.csv"
vocab_size = 120
anchor = "diabetes"
cohort = "@cohort"
[steps]
cohort = {{ command = "cohort", diagnoses = "{folder}/diagnoses.csv", codes = "E11", since = 2000-01-01 }}
mentions = {{ command = "mentions", term = ["diabet*", "cough"], copies = "once" }}
rates = {{ command = "rates", term = ["diabet*", "cough"], by = "label", review = 20 }}
tokenize = {{ command = "tokenize", pairs = true, drop_duplicates = true }}
pmi = {{ command = "pmi" }}
predict = {{ command = "predict", index_dates = false, explain = true }}
score = {{ command = "score", model = "@predict" }}
word2vec = {{ command = "embed", dim = 5 }}
glove = {{ command = "embed", method = "glove", dim = 5 }}
code = {{ command = "code", diagnoses = "{folder}/diagnoses.csv" }}
"""


def write_study(file, exported):
    file.write_text(_STUDY.format(folder=exported))
    return file


def assert_same_study(folder, expected):
    for step, own_folder in expected.steps.items():
        assert_same_tables(folder / step, notestat.load(own_folder))
    for step in ("word2vec", "glove"):
        pd.testing.assert_frame_equal(notestat.load(folder / step).vectors, notestat.load(expected.steps[step]).vectors)
