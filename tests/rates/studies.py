"""Studies as one DataFrame of notes, fitted with no Spark."""

import numpy as np
import pandas as pd
from pandas.testing import assert_frame_equal

from notestat.rate_models.estimates import Model, estimate
from notestat.rate_models.rows import NO_AUTHOR, Rows, covariate_column
from notestat.rate_models.tables import ADJUSTED_RATE, CRUDE_RATE, Names, build_tables

KEYS = ["concept", "group", "adjusted"]


def read_study(folder):
    """The notes with their cohort's columns, a count for each concept, and the concepts."""
    notes = pd.read_csv(next(folder.glob("notes.csv*"))).merge(pd.read_csv(folder / "cohort.csv"))
    terms = pd.read_csv(folder / "terms.csv")
    for concept, own in terms.groupby("concept").term:
        notes[concept] = notes.text.str.count(rf"(?i)\b(?:{'|'.join(sorted(own, key=len, reverse=True))})\b")
    return notes.assign(n_words=notes.text.str.count(r"\w+"), period=notes.date.str[:4]), list(terms.concept.unique())


def draw_study(seed, n_patients=40, n_notes=300, n_authors=6):
    """Notes with a concept `y`. `shift` is a group that varies within a patient."""
    rng = np.random.default_rng(seed)
    patient = rng.choice(n_patients, n_notes, p=rng.dirichlet(np.ones(n_patients)))
    notes = pd.DataFrame(
        {
            "patient_id": patient,
            "author_id": rng.integers(n_authors, size=n_notes),
            "group": np.array(["A", "B", "C"])[patient % 3],
            "shift": rng.choice(["A", "B"], n_notes),
            "age": rng.normal(60, 10, n_patients)[patient],
            "site": rng.choice(["east", "north", "west"], n_patients)[patient],
            "note_type": rng.choice(["consult", "nursing", "progress"], n_notes),
            "pain": rng.integers(4, size=n_notes),
            "period": rng.choice(["2021", "2022"], n_notes),
            "n_words": rng.integers(20, 400, n_notes),
        }
    )
    return notes.assign(y=rng.poisson(0.25 * np.exp(rng.normal(0, 0.5, n_patients)[patient])))


def as_rows(notes, concepts=("y",), *, by="group", adjust=(), authors=True):
    def numbered(name):
        return pd.factorize(notes[name], sort=True)[0]

    columns = {
        "patient": numbered("patient_id"),
        "author": numbered("author_id") if authors else NO_AUTHOR,
        "group": numbered(by),
        "period": numbered("period"),
        "n_words": notes.n_words.to_numpy(),
    }
    for place, name in enumerate(adjust):
        columns[covariate_column(place)] = 1.0 * (numbered(name) if is_text(notes[name]) else notes[name].to_numpy())
    return Rows.of_notes(pd.DataFrame(columns), notes[list(concepts)].to_numpy())


def is_text(column):
    return not pd.api.types.is_numeric_dtype(column)


def fit(notes, concepts=("y",), *, by="group", unit="note", adjust=(), authors=True, by_period=False):
    """The tables, with the first group as the reference."""
    groups = sorted(notes[by].unique())
    model = Model(unit, len(groups), 0, tuple(is_text(notes[name]) for name in adjust), by_period)
    rows = as_rows(notes, concepts, by=by, adjust=adjust, authors=authors).summed()
    names = Names(concepts, groups, dict(enumerate(sorted(notes.period.unique()))))
    return build_tables(estimate(rows, model), model, names)


def long_rates(rates):
    """The crude and the standardised rates in rows of their own, as `estimate`, `ci_low` and `ci_high`."""
    standardised = rates[rates.period == "all"].drop(columns=CRUDE_RATE)
    standardised = standardised.rename(columns=dict(zip(ADJUSTED_RATE, CRUDE_RATE, strict=True)))
    both = pd.concat([rates.assign(adjusted=False), standardised.assign(adjusted=True)])
    return both.rename(columns={"rate": "estimate"})


def assert_has_rows(table, expected, keys, columns):
    assert len(expected)
    expected = expected.set_index(keys)[columns]
    ours = table.set_index(keys).loc[expected.index, columns]
    assert_frame_equal(ours.astype(float), expected.astype(float), rtol=1e-6, atol=1e-12)


def assert_has_rs_values(tables, expected):
    """`expected` are rows of tests/reference/rates/expected.csv, and `tables` a result or `RateTables`."""
    rows_of = dict(list(expected.groupby("table")))
    interval = ["estimate", "ci_low", "ci_high"]
    assert_has_rows(long_rates(tables.rates[tables.rates.period == "all"]), rows_of["rates"], KEYS, interval)
    assert_has_rows(tables.ratios, rows_of["ratios"], KEYS, [*interval, "p_value", "q_value"])
    assert_has_rows(tables.differences, rows_of["differences"], KEYS, interval)
    assert (tables.ratios.status == "tested").sum() == len(rows_of["ratios"])
