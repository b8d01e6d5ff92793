import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from notestat.note_selection import NoteSelection
from notestat.prediction import reasons
from notestat.prediction.covariates import CovariateEncoding
from notestat.prediction.model import FeatureExtractor, Model, Regression, Terms
from notestat.prediction.scores import score_patients, word_shares
from notestat.prediction.tfidf import Tfidf
from notestat.schema import AFFIRMED, BASELINES, SCORES
from notestat.text.anchors import Anchor
from notestat.text.tokenizer import TokenRules
from notestat.text.tokens import RaggedArray

WORDS = ["diabet", *"abcdefghijk"]
N_PATIENTS = 15
ENCODINGS = [
    CovariateEncoding(name="bmi", kind="number", fill=27, levels=["(missing)"]),
    CovariateEncoding(name="site", kind="category", reference="a", levels=["b", "(rare levels)"]),
]
COVARIATE_TERMS = ["bmi", "bmi=(missing)", "site=b", "site=(rare levels)"]


def random_patients(seed, terms, average, is_older=False):
    """A model with `terms`, and features, counts, shares and covariates. Some notes are empty, and some scores 0."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(0, 7, 3 * N_PATIENTS)
    lengths[::3] += 1
    notes = RaggedArray(rng.integers(0, len(WORDS), lengths.sum()), np.append(0, np.cumsum(lengths)))
    first_notes = np.arange(0, 3 * N_PATIENTS + 1, 3)
    patient_of_token = np.repeat(np.arange(3 * N_PATIENTS) // 3, lengths)
    counts = sparse.csr_array((np.ones(lengths.sum(), int), (patient_of_token, notes.values)), (N_PATIENTS, len(WORDS)))
    weights = rng.exponential(size=(len(WORDS), 4)) * (rng.random((len(WORDS), 4)) < [0.2, 0.5, 1, 1])
    tfidf = Tfidf(1 + rng.random(len(WORDS)), rng.normal(size=len(WORDS)), rng.normal(), 1)

    scores = score_patients(notes.closed(), first_notes, weights[np.newaxis], np.zeros(N_PATIENTS, int))
    features = pd.DataFrame(scores, columns=SCORES).rename(index=str)
    features = features.assign(keyword=counts.toarray()[:, 0], tfidf=tfidf.log_odds(counts))
    features = features.assign(note_count=rng.integers(1, 9, N_PATIENTS), n_tokens=counts.sum(axis=1))
    features[AFFIRMED] = rng.integers(0, features.keyword + 1)
    covariates = features[[]].assign(
        bmi=rng.choice([np.nan, 20, 35], N_PATIENTS), site=rng.choice([*"abc"], N_PATIENTS)
    )

    learnt = Terms.learn(features, ENCODINGS, average).centred(features, np.arange(N_PATIENTS) < 4)
    needed = [name for name in covariates if any(term.startswith(name) for term in terms)]
    regression = Regression({term: rng.normal() for term in ["intercept", *terms]}, 0, needed)
    regressions = {"chosen": regression} if is_older else {"chosen": regression, AFFIRMED: regression}
    anchor = Anchor(("diabetes",), (("diabet",),))
    extractor = FeatureExtractor(NoteSelection(), TokenRules(), anchor, WORDS, weights, 1)
    model = Model(
        extractor, tfidf, Terms(learnt.floors, ENCODINGS) if is_older else learnt, regressions, 0.5, "chosen", None
    )
    return model, features, counts, word_shares(notes.closed(), first_notes, len(WORDS)), covariates


@given(
    st.integers(0, 1000),
    st.sets(st.sampled_from([*SCORES, *BASELINES, *COVARIATE_TERMS])),
    st.sampled_from(["ratio", "pmi"]),
    st.booleans(),
    st.integers(1, 15),
)
def test_the_reasons_add_up_to_the_log_odds(seed, terms, average, is_older, n_words):
    terms = sorted(terms - {AFFIRMED} if is_older else terms)
    model, features, counts, shares, covariates = random_patients(seed, terms, average, is_older)
    contributions = reasons.word_contributions(model, features, counts, shares)
    rows = reasons.word_reasons(model, features.index, contributions, {}, n_words)
    of_words = rows.groupby("patient_id").contribution.sum().reindex(features.index, fill_value=0)
    totals = of_words + reasons.other_contributions(model, features, covariates).sum(axis=1)
    np.testing.assert_allclose(totals, model.log_odds(features, covariates).chosen, atol=1e-9)


def test_a_word_adds_what_the_score_would_lose_without_its_weight():
    model, features, counts, shares, _ = random_patients(0, ["all_case"], "pmi", is_older=True)
    found = reasons.word_contributions(model, features, counts, shares)
    is_word = found.words == 3
    expected = model.coefficients["all_case"] * shares.toarray()[:, 3] * model.extractor.weights[3, 2]
    np.testing.assert_allclose(np.bincount(found.patients[is_word], found.values[is_word], N_PATIENTS), expected)


def test_the_largest_words_are_listed_and_the_anchor_always():
    model, features, counts, shares, _ = random_patients(1, ["tfidf", "keyword", AFFIRMED], "ratio")
    contributions = reasons.word_contributions(model, features, counts, shares)
    every_word, two_words = (reasons.word_reasons(model, features.index, contributions, {"a": "A"}, n) for n in (99, 2))
    is_anchor = every_word.term.isin(["diabetes", "diabetes (not affirmed)"])
    ranks = every_word.contribution.abs().groupby(every_word.patient_id).rank(ascending=False)
    listed = two_words.dropna()
    assert listed.to_numpy().tolist() == every_word[is_anchor | (ranks <= 2)].to_numpy().tolist()
    assert set(every_word.term[every_word.word == "a"]) == {"A"}

    mentions = listed.pivot(index="patient_id", columns="term", values="n_tokens").reindex(features.index).fillna(0)
    assert list(mentions["diabetes"]) == list(features[AFFIRMED])
    assert list(mentions["diabetes (not affirmed)"]) == list(features.keyword - features[AFFIRMED])


def test_mentions_that_are_not_affirmed_add_nothing_to_the_affirmed_count():
    model, features, counts, _, _ = random_patients(2, [AFFIRMED], "ratio")
    assert model.terms.centres[AFFIRMED] == 0
    means = reasons.mean_contributions(model, [(features[:7], counts[:7]), (features[7:], counts[7:])]).set_index(
        "word"
    )
    affirmed = features[AFFIRMED][features[AFFIRMED] > 0]
    assert means.n_patients["diabet"] == len(affirmed)
    assert means.contribution["diabet"] == pytest.approx(model.coefficients[AFFIRMED] * np.log1p(affirmed).mean())
    assert not means.contribution.drop("diabet").any()
