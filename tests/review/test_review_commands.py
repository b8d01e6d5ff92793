"""--review and --reviewed, from the notes to the PPV."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import notestat
from notestat import InputError

TERMS = {"fever": ["fever"], "cold": ["cold"], "rare": ["scurvy"]}
SENTENCES = [
    "<p>Él 😀 has <b>fever</b> today.</p>",
    "He denies fever.",
    "His mother had fever.",
    "He has a cold.",
    "The room is cold.",
]
NOTES = pd.DataFrame(
    [(f"secret{patient}", f"Visit {patient}. {sentence}") for patient in range(60) for sentence in SENTENCES]
    + [("secret0", "Zorblat has scurvy.")] * 2,
    columns=["patient_id", "text"],
)
COHORT = pd.DataFrame({"patient_id": NOTES.patient_id.unique(), "label": [0, 1] * 30})


def with_true_answers(folder):
    rows = pd.read_csv(Path(folder, "private/review.csv"))
    return rows.assign(answer=np.where(rows.passage.str.contains(r"has (?:a )?\[\["), "yes", "no"))


@pytest.fixture(scope="module")
def drawn(spark, tmp_path_factory):
    return notestat.mentions(NOTES, tmp_path_factory.mktemp("drawn"), terms=TERMS, review=48, seed=3, quiet=True)


@pytest.fixture
def answers(drawn, tmp_path):
    with_true_answers(drawn.folder).to_csv(tmp_path / "answers.csv", index=False)
    return tmp_path / "answers.csv"


def test_the_sample_is_stratified_shuffled_and_blind(drawn):
    key = pd.read_csv(Path(drawn.folder, "private/review_key.csv"))
    assert key.groupby(["concept", "assertion"]).size().to_dict() == {
        ("cold", "affirmed"): 48,
        ("fever", "affirmed"): 24,
        ("fever", "family"): 12,
        ("fever", "negated"): 12,
        ("rare", "affirmed"): 2,
    }
    assert (key.concept != key.concept.shift()).sum() > 20
    rows = with_true_answers(drawn.folder).merge(key)
    assert list(rows.passage.str.extract(r"\[\[(.*)]]")[0]) == [TERMS[concept][0] for concept in rows.concept]
    assert list(rows.passage.str.extract(r"Visit (\d+)")[0].fillna("0")) == list(rows.patient_id.str[6:])
    for name in ("review.csv", "review.html"):
        assert not re.search("affirmed|negated|secret", Path(drawn.folder, "private", name).read_text())


def test_answers_typed_into_the_sheet_are_read_and_kept_whatever_the_order_of_the_notes(drawn, tmp_path):
    folder = shutil.copytree(drawn.folder, tmp_path / "run")
    sheet = folder / "private/review.csv"
    first = with_true_answers(folder)
    first.to_csv(sheet, index=False)
    typed = sheet.read_bytes()
    second = first[first.concept != "rare"].copy()
    second.iloc[:6, second.columns.get_loc("answer")] = "yes"
    second.to_excel(tmp_path / "second.xlsx", index=False)

    options = {"terms": dict(reversed(TERMS.items())), "seed": 3, "overwrite": True, "quiet": True}
    files = [sheet, tmp_path / "second.xlsx"]
    result = notestat.mentions(NOTES[::-1], folder, review=48, reviewed=files, cohort=COHORT, **options)
    assert sheet.read_bytes() == typed
    assert (folder / "private/review.html").read_text() == Path(drawn.folder, "private/review.html").read_text()

    both = first.merge(second[["item", "answer"]], on="item")
    (agreement,) = result.record["review"]["answers"]["agreement"]
    assert agreement["kappa"] == pytest.approx(cohen_kappa_score(both.answer_x, both.answer_y))
    cold = (both.loc[both.concept == "cold", ["answer_x", "answer_y"]] == "yes").mean(axis=None)
    ppv = result.ppv.query("assertion == 'affirmed'").set_index(["group", "concept"]).share_yes
    assert ppv["(all)"].to_dict() == pytest.approx({"(all)": (60 + 120 * cold) / 180, "cold": cold, "fever": 1})
    assert set(result.ppv.group) == {"(all)", "case", "control"}
    assert "rare" in set(pd.read_csv(folder / "private/ppv.csv").concept)

    shared = [
        path
        for path in folder.rglob("*")
        if path.suffix in (".csv", ".html", ".json") and path.parent.name != "private"
    ]
    texts = [result.summary(), *(path.read_text() for path in shared)]
    assert not re.search("secret|Zorblat|m[0-9a-f]{16}", " ".join(texts))
    assert "The file of reviewer 2 lacks some" in result.summary()
    assert "Cohen&#39;s kappa was" in (folder / "report.html").read_text()
    assert notestat.load(folder).plot("ppv").axes

    with pytest.raises(InputError, match="may hold a reviewer's answers"):
        notestat.mentions(NOTES, folder, review=10, **options)
    assert sheet.read_bytes() == typed


def test_a_review_by_mentions_serves_rates_on_some_of_the_patients(drawn, answers):
    cohort = COHORT[:50].assign(site=["north", "south"] * 25).drop(columns="label")
    result = notestat.rates(NOTES, terms=TERMS, cohort=cohort, by="site", reviewed=answers, quiet=True)
    reviewed = pd.read_csv(answers).merge(pd.read_csv(Path(drawn.folder, "private/review_key.csv"))).merge(cohort)
    is_true = reviewed.query("concept == 'cold'").answer == "yes"
    cold = result.ppv.query("concept == 'cold' and group == '(all)'").iloc[0]
    assert [cold.n_mentions, cold.n_answers, cold.share_yes] == pytest.approx([100, len(is_true), is_true.mean()])
    for shown in (result.summary(), Path(result.folder, "report.html").read_text()):
        assert "The PPV of an affirmed mention was" in shown


def test_a_review_of_other_notes_is_refused(answers):
    changed = NOTES.replace("Visit 7. He denies fever.", "Visit 7. He denies fever!")
    with pytest.raises(InputError, match="the notes have changed since"):
        notestat.mentions(changed, terms=TERMS, reviewed=answers, quiet=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"terms": TERMS | {"cold": ["cold", "chill"]}}, "another list of terms"),
        ({"terms": TERMS, "review": 48}, "drawn with --review 48 --seed 3"),
        ({"terms": TERMS, "review": 40, "seed": 3}, "drawn with --review 48 --seed 3"),
    ],
)
def test_other_terms_or_another_draw_are_refused(answers, options, message):
    with pytest.raises(InputError, match=message):
        notestat.mentions(NOTES, reviewed=answers, **options)


def test_files_of_two_samples_are_refused_and_so_is_one_file_twice(answers):
    other = answers.with_name("other.csv")
    other.write_text(answers.read_text().replace("r1-3-", "r1-4-"))
    with pytest.raises(InputError, match="are of different samples"):
        notestat.mentions(NOTES, terms=TERMS, reviewed=[answers, other])
    with pytest.raises(InputError, match="names one file twice"):
        notestat.mentions(NOTES, terms=TERMS, reviewed=[answers, answers])
