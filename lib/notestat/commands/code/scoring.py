"""Applying each kind of coder. torch is imported only by those that need it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from notestat.coding.linear import Linear, count_words
from notestat.coding.model import Coder
from notestat.coding.phrases import NetworkPhrases
from notestat.coding.scores import Scores
from notestat.coding.stacking import mixed
from notestat.coding.words import RecordWords
from notestat.prediction.tfidf import weighted
from notestat.schema import Ints, Singles

if TYPE_CHECKING:
    from notestat.neural.coders import Network
    from notestat.neural.encoder import Encoder

# From records, as their words' numbers or for an encoder as text, to their log odds of each learnt code.
Scorer = Callable[[list[Any]], Singles]
# From one record's words and some codes to what each word adds to each code's log odds, as (codes, words).
Explainer = Callable[[Ints, Ints], Singles]


def scorer_of(coder: Coder, device: str, encoder: "Encoder | None" = None) -> Scorer:
    weights = coder.weights
    if coder.method == "ensemble":
        by_linear, by_network = (scorer_of(member, device) for member in coder.members())
        return lambda records: mixed(by_linear(records), by_network(records), coder.settings["shares"])
    if coder.network:
        from notestat.neural.coders import log_odds

        network = _network_of(coder, device)
        phrases = NetworkPhrases.saved_in(weights, network.shape.n_words)
        return lambda records: log_odds(network, phrases.read(records))
    linear = Linear(weights["coefficients"], weights["intercepts"])
    if coder.reads_raw_text:
        assert encoder
        encoder.check_is(weights["probe"])
        return lambda texts: linear.log_odds(encoder.encode(first_words(texts, coder.max_tokens)))
    idf = weights["idf"]
    return lambda records: linear.log_odds(weighted(count_words(records, len(idf)), idf))


def with_evidence(coder: Coder, log_odds: Singles, records: Sequence[RecordWords]) -> Scores:
    """A scorer's `log_odds`, with the evidence of any descriptions."""
    if coder.evidence is None:
        return Scores.of_learnt(log_odds)
    return coder.evidence.scores(log_odds, [record.stems for record in records])


def explainer_of(coder: Coder, device: str) -> Explainer:
    if coder.method == "ensemble":
        by_linear, by_network = (explainer_of(member, device) for member in coder.members())
        shares = coder.settings["shares"] | {"shift": 0}
        return lambda words, codes: mixed(by_linear(words, codes), by_network(words, codes), shares)
    if coder.network:
        from notestat.neural.coders import word_effects

        network = _network_of(coder, device)
        phrases = NetworkPhrases.saved_in(coder.weights, network.shape.n_words)
        return lambda words, codes: word_effects(network, phrases.read([words])[0], codes)

    def linear_effects(words: Ints, codes: Ints) -> Singles:
        """A word's term of the linear model, in equal parts for each time that it occurs."""
        idf = coder.weights["idf"]
        counts = count_words([words], len(idf))
        by_use = weighted(counts, idf).data / counts.data
        return coder.weights["coefficients"][np.ix_(words, codes)].T * by_use[np.searchsorted(counts.indices, words)]

    return linear_effects


def count_cut(coder: Coder, records: Sequence[Ints | str]) -> int:
    """How many of the records the coder's network or encoder does not read to the end."""
    if coder.max_tokens is None:
        return 0
    lengths = [len(record.split() if isinstance(record, str) else record) for record in records]
    return sum(length > coder.max_tokens for length in lengths)


def first_words(texts: list[str], n_words: int | None) -> list[str]:
    return [" ".join(text.split()[:n_words]) for text in texts]


def _network_of(coder: Coder, device: str) -> "Network":
    from notestat.neural import coders, layers

    network = coders.NETWORKS[coder.method](coders.Shape(**coder.settings))
    layers.set_weights(network, coder.weights)
    return network.to(device).eval()
