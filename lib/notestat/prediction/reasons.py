"""A patient's log odds as a sum: the baseline, and a contribution from each word, covariate and the number of notes.

The baseline is for a patient who has none of the words but average scores, a typical control's counts of notes and of
the anchor, and for each covariate the training mean or the reference level.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from notestat.prediction.logistic import INTERCEPT
from notestat.prediction.model import Model
from notestat.prediction.tfidf import weighted
from notestat.schema import AFFIRMED, SCORES, Bools, Floats, Ints
from notestat.text.marks import split_mark

BASELINE = "(baseline)"
NOTE_COUNT = "(number of notes)"
OTHER_WORDS = "(other words)"

_NEGLIGIBLE_CHANGE = 1e-8  # of a log score


@dataclass(frozen=True)
class WordContributions:
    """Arrays of one length, with an entry for each word in each patient's notes."""

    patients: Ints  # rows of the features
    words: Ints  # places in `word_names`
    n_tokens: Ints
    values: Floats  # on the log odds


def not_affirmed(anchor_token: str) -> str:
    """The word that stands for the anchor's mentions that are not affirmed. No stem has a space."""
    return f"{anchor_token} (not affirmed)"


def word_names(model: Model) -> list[str]:
    """The vocabulary, and last the anchor where it is not affirmed."""
    return [*model.extractor.words, not_affirmed(model.extractor.anchor.token)]


def spelt_names(model: Model, spellings: dict[str, str]) -> list[str]:
    """`word_names` as a reader knows them. A stem with no shareable spelling stays as it is."""
    anchor = model.extractor.anchor
    spellings = spellings | {anchor.token: anchor.terms[0], not_affirmed(anchor.token): not_affirmed(anchor.terms[0])}
    return [spellings.get(word, word) for word in word_names(model)]


def is_of_anchor(model: Model) -> Bools:
    """For each of `word_names`, whether it is the anchor, affirmed or not, or the anchor with a mark."""
    token = model.extractor.anchor.token
    return np.array([word == token or split_mark(word)[1] == token for word in model.extractor.words] + [True])


def word_contributions(
    model: Model, features: pd.DataFrame, counts: sparse.csr_array, shares: sparse.csr_array
) -> WordContributions:
    """What each word adds to each patient's log odds by `model.method`, through all the terms that it enters.

    `counts` and `shares` are (patients, words), with entries in the same places. A share is the word's mean share of a
    note, so that a score is `shares @ weights`. Every patient has a score.
    """
    coefficients = model.coefficients
    patients = np.repeat(np.arange(len(features)), np.diff(counts.indptr))
    words = counts.indices
    tfidf = weighted(counts, model.tfidf.idf).data * model.tfidf.coefficients[words]
    values = coefficients.get("tfidf", 0) * tfidf
    for place, score in enumerate(SCORES):
        if score in coefficients:
            average, slopes = _slopes_from_average(model, features, score)
            above_average = model.extractor.weights[words, place] - average
            values += coefficients[score] * slopes[patients] * shares.data * above_average
    return _with_anchor_terms(model, features, WordContributions(patients, words, counts.data, values))


def other_contributions(model: Model, features: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
    """A row a patient, and a column for the baseline and for each other term that is no word of their notes.

    The anchor's absence is such a term where a typical control names it. It is NaN for the patients who do.
    """
    coefficients = model.coefficients
    centres = model.terms.centres
    baseline = coefficients[INTERCEPT] + coefficients.get("tfidf", 0) * model.tfidf.intercept
    baseline += sum(coefficients.get(term, 0) * centres[term] for term in centres)

    columns = {}
    if of_typical_mentions := _of_typical_mentions(model):
        absence = pd.Series(-of_typical_mentions, features.index).where(features.keyword == 0)
        columns[f"{model.extractor.anchor.terms[0]} (not mentioned)"] = absence
    if "note_count" in coefficients:
        columns[NOTE_COUNT] = coefficients["note_count"] * (np.log(features.note_count) - centres.get("note_count", 0))
    for encoding in model.terms.encodings:
        if encoding.name in model.regressions[model.method].covariates:
            terms = encoding.terms(covariates[encoding.name])
            at_mean = coefficients.get(encoding.name, 0) * encoding.fill  # a category has no term of that name
            baseline += at_mean
            columns[encoding.name] = sum(coefficients.get(name, 0) * term for name, term in terms.items()) - at_mean
    return pd.DataFrame({BASELINE: baseline, **columns}, index=features.index)


def word_reasons(
    model: Model, patient_ids: pd.Index, contributions: WordContributions, spellings: dict[str, str], n_words: int
) -> pd.DataFrame:
    """A row for each patient's `n_words` largest contributions, up or down, for the anchor, and for all the others."""
    names = np.array(word_names(model), object)
    terms = np.array(spelt_names(model, spellings), object)
    order = np.lexsort((contributions.words, -np.abs(contributions.values), contributions.patients))
    patients = contributions.patients[order]
    words = contributions.words[order]
    values = contributions.values[order]
    ranks = np.arange(len(order)) - np.searchsorted(patients, patients)
    is_listed = is_of_anchor(model)[words] | ((ranks < n_words) & (values != 0))

    listed = {
        "patient_id": patient_ids[patients[is_listed]],
        "term": terms[words[is_listed]],
        "contribution": values[is_listed],
        "word": names[words[is_listed]],
        "n_tokens": pd.array(contributions.n_tokens[order[is_listed]], "Int64"),
    }
    rest = pd.Series(values[~is_listed]).groupby(patients[~is_listed]).sum()
    rest = rest[rest != 0]
    others = {"patient_id": patient_ids[rest.index], "term": OTHER_WORDS, "contribution": rest.to_numpy()}
    return pd.DataFrame(listed) if rest.empty else pd.concat([pd.DataFrame(listed), pd.DataFrame(others)])


def mean_contributions(model: Model, parts: Iterable[tuple[pd.DataFrame, sparse.csr_array]]) -> pd.DataFrame:
    """For each `word`, its mean `contribution` among the `n_patients` whose notes contain it.

    `parts` are some patients' features and counts at a time. Each record is taken as one note.
    """
    names = word_names(model)
    totals = np.zeros(len(names))
    n_patients = np.zeros(len(names), int)
    for features, counts in parts:
        shares = counts.astype(float)
        shares.data /= np.repeat(features.n_tokens.to_numpy(), np.diff(counts.indptr))
        contributions = word_contributions(model, features, counts, shares)
        totals += np.bincount(contributions.words, contributions.values, len(names))
        n_patients += np.bincount(contributions.words, minlength=len(names))
    return pd.DataFrame({"word": names, "contribution": totals / np.maximum(n_patients, 1), "n_patients": n_patients})


def _slopes_from_average(model: Model, features: pd.DataFrame, score: str) -> tuple[float, Floats]:
    """The average score, and for each patient the change of its term for a unit of the score's change from there.

    A score is linear in the words and its log is not, so each word gets its share of the whole change.
    """
    centre = model.terms.centres.get(score, 0)
    if model.terms.floors is None:
        return centre, np.ones(len(features))
    average = np.exp(centre)
    scores = features[score].to_numpy()
    term_changes = np.log(np.where(scores > 0, scores, model.terms.floors[score])) - centre
    slopes = np.full(len(features), 1 / average)  # the limit at the average
    np.divide(term_changes, scores - average, out=slopes, where=np.abs(scores / average - 1) > _NEGLIGIBLE_CHANGE)
    return average, slopes


def _of_typical_mentions(model: Model) -> float:
    """What the two counts of the anchor add for a typical control, who is part of the baseline. Mostly it is 0."""
    return sum(model.coefficients.get(term, 0) * model.terms.centres.get(term, 0) for term in ("keyword", AFFIRMED))


def _with_anchor_terms(model: Model, features: pd.DataFrame, of_words: WordContributions) -> WordContributions:
    """`of_words` with the two counts of the anchor added, and its mentions that are not affirmed as a word apart.

    The affirmed mentions get what the counts would add if there were no others.
    """
    coefficients = model.coefficients
    is_anchor = of_words.words == model.extractor.anchor_place
    patients = of_words.patients[is_anchor]
    n_mentions = of_words.n_tokens[is_anchor]
    n_affirmed = features[AFFIRMED].to_numpy()[patients] if model.counts_affirmed else n_mentions

    as_word = of_words.values[is_anchor]
    of_keyword = coefficients.get("keyword", 0)
    of_affirmed = coefficients.get(AFFIRMED, 0)
    typical = _of_typical_mentions(model)
    total = as_word + of_keyword * np.log1p(n_mentions) + of_affirmed * np.log1p(n_affirmed) - typical
    affirmed = as_word * n_affirmed / n_mentions + (of_keyword + of_affirmed) * np.log1p(n_affirmed) - typical
    affirmed[n_affirmed == 0] = 0

    others = ~is_anchor
    last_word = np.full(len(patients), len(model.extractor.words))
    n_tokens = np.concatenate([of_words.n_tokens[others], n_affirmed, n_mentions - n_affirmed])
    occurs = n_tokens > 0
    return WordContributions(
        patients=np.concatenate([of_words.patients[others], patients, patients])[occurs],
        words=np.concatenate([of_words.words[others], of_words.words[is_anchor], last_word])[occurs],
        n_tokens=n_tokens[occurs],
        values=np.concatenate([of_words.values[others], affirmed, total - affirmed])[occurs],
    )
