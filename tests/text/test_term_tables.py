import numpy as np
import pandas as pd
import pytest

from notestat.disclosure import MinCellSize
from notestat.text.assertions import Assertion
from notestat.text.terms.assertion import ASSERTIONS, assertion_of
from notestat.text.terms.tables import CountTables
from notestat.text.terms.tallies import BREAKDOWNS, COUNTS, added, tally
from notestat.text.terms.term_list import TermList

TERMS = TermList.of([(f"c{number // 4}", f"t{number}") for number in range(16)])
SECTIONS = ["none", "plan", "exam"]
GROUPS = ["A", "B", "C"]


def random_mentions(seed, n=900):
    """In order of patient and note, with cells of all sizes. The last term has none."""
    rng = np.random.default_rng(seed)
    note = np.sort(rng.integers(0, 600, n))
    term = rng.choice(15, n, p=rng.dirichlet(np.full(15, 0.6)))
    columns = {"note": note, "patient": note // 3, "group": note // 3 % 7 // 3, "term": term, "concept": term // 4}
    columns["assertion"] = rng.choice(5, n, p=[0.7, 0.2, 0.06, 0.03, 0.01])
    columns["section"] = rng.choice(3, n, p=[0.6, 0.37, 0.03])
    return pd.DataFrame(columns | {"historical": rng.random(n) < 0.15, "is_copy": rng.random(n) < 0.3})


def tables_of(mentions, min_patients):
    uncounted = mentions[:0].assign(reason=0)
    tallies = {}
    for name, (kind, keys) in BREAKDOWNS.items():
        rows = mentions if kind == "mentions" else uncounted
        halves = [rows[rows.patient < 100], rows[rows.patient >= 100]]
        tallies[name] = added([tally({key: half[key].to_numpy() for key in half}, keys) for half in halves]).to_pandas()
    return CountTables(tallies, TERMS, MinCellSize(min_patients))


def by_pandas(mentions, keys):
    names = {"concept": [f"c{n}" for n in range(4)], "term": [f"t{n}" for n in range(16)]}
    names |= {"assertion": ASSERTIONS, "section": SECTIONS, "group": GROUPS}
    named = mentions.assign(**{key: np.array(values, object)[mentions[key]] for key, values in names.items()})
    counts = {"n_mentions": ("note", "size"), "n_notes": ("note", "nunique"), "n_patients": ("patient", "nunique")}
    return named.groupby(keys).agg(**counts, n_historical=("historical", "sum"))


def parts_of(tables):
    return {"term": tables.by_term(), "section": tables.by_section(SECTIONS), "group": tables.by_group(GROUPS)}


def test_with_nothing_hidden_the_tables_are_pandas_own():
    mentions = random_mentions(0)
    tables = tables_of(mentions, 1)
    for part, table in {"": tables.concepts(), **parts_of(tables)}.items():
        keys = ["concept", *([part] if part else []), "assertion"]
        filled = table[table.n_mentions > 0].set_index(keys).sort_index().astype("int64")
        pd.testing.assert_frame_equal(filled, by_pandas(mentions, keys)[filled.columns])
    assert len(tables.concepts()) == 4 * len(ASSERTIONS)
    assert set(tables.unmatched().term) == {f"t{number}" for number in set(range(16)) - set(mentions.term)}
    assert tables.copied_share() == round(mentions.is_copy[mentions.assertion == 0].mean(), 3)


@pytest.mark.parametrize("seed", range(6))
def test_no_small_cell_is_shown_or_follows_from_a_total(seed):
    mentions = random_mentions(seed)
    tables = tables_of(mentions, 11)
    cell = ["concept", "assertion"]
    totals = tables.concepts().set_index(cell)
    truth = by_pandas(mentions, cell).reindex(totals.index, fill_value=0)
    assert totals.n_mentions.isna().equals(truth.n_patients.between(1, 10))
    for is_historical in (True, False):
        part = by_pandas(mentions[mentions.historical == is_historical], cell)
        assert totals.n_historical[part.index[part.n_patients < 11]].isna().all()

    for part, table in parts_of(tables).items():
        shown = table.set_index([*cell, part])[COUNTS].dropna()
        exact = by_pandas(mentions, [*cell, part])
        assert shown.n_patients.gt(0).any()
        assert not shown.n_patients.between(1, 10).any()
        assert (shown == exact[COUNTS].reindex(shown.index, fill_value=0)).all(axis=None)
        for key, hidden in exact.drop(shown.index, errors="ignore").groupby(cell):
            if pd.notna(totals.n_mentions[key]) and len(hidden) < len(exact.loc[key]):
                assert len(hidden) > 1
                assert hidden.n_patients.sum() > 11


def test_a_rare_term_is_named_only_in_the_exact_table():
    mentions = random_mentions(1).assign(concept=0, assertion=0, term=lambda rows: (rows.patient < 3).astype(int))
    tables = tables_of(mentions, 11)
    assert "t1" not in {*tables.by_term().term, *tables.unmatched().term}
    assert tables.by_term().set_index("term").n_mentions.isna()["t0"]
    assert tables.exact_by_term().set_index("term").n_mentions["t1"] == (mentions.patient < 3).sum()


def test_a_share_of_copies_that_few_patients_gave_is_hidden():
    mentions = random_mentions(2).assign(is_copy=lambda rows: rows.patient < 5)
    assert tables_of(mentions, 11).copied_share() is None
    assert tables_of(mentions.assign(is_copy=False), 11).copied_share() == 0


def test_a_mention_has_one_assertion():
    expected = {
        Assertion(0): "affirmed",
        Assertion.HISTORICAL: "affirmed",
        Assertion.UNCERTAIN: "uncertain",
        Assertion.UNCERTAIN | Assertion.HYPOTHETICAL: "hypothetical",
        Assertion.NEGATED | Assertion.HYPOTHETICAL | Assertion.HISTORICAL: "negated",
        Assertion.NEGATED | Assertion.FAMILY: "family",
    }
    assert [ASSERTIONS[place] for place in assertion_of(np.array(list(expected), np.uint8))] == list(expected.values())
