"""The terms as a tree of units, and the search of a batch's units for them. Its time does not grow with the list.

A node is known by a hash of the path to it. A hash only proposes a term: the spellings are then compared in full.
"""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from notestat.compiled import compiled
from notestat.schema import Bools, Ints
from notestat.text.chunks import bytes_from_zero
from notestat.text.terms.term_list import TermList
from notestat.text.terms.units import Units, read_units

Keys = NDArray[np.uint64]

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ROOT = np.uint64(1)
# What closes a unit in a hash. No byte has these values.
_WHOLE, _PREFIX = np.uint64(256), np.uint64(257)
_MAX_PREFIX_BYTES = 62  # a longer prefix is hashed by its start, so that a node's prefix lengths fit one integer
_BUCKETS_A_NODE = 8  # so that most words are turned away by an empty bucket
_MIN_BUCKET_BITS = 14


class Spellings(NamedTuple):
    """The units of all terms, without the stars that stand for endings. Term t has `first_units[t:t + 2]`."""

    units: Units
    kept: Ints  # places in `units`
    is_prefix: Bools  # for each of `kept`
    first_units: Ints  # places in `kept`
    matches_case: Bools  # for each term


class TermIndex(NamedTuple):
    """The nodes are in the order of their `keys`."""

    spellings: Spellings
    keys: Keys
    prefix_lengths: Ints  # for each node, bit n is set if a prefix of n bytes leads on from it
    first_terms: Ints  # the terms that end at node k are terms[first_terms[k]:first_terms[k + 1]]
    terms: Ints
    buckets: Ints  # the nodes whose key, shifted, is b are buckets[b]:buckets[b + 1]
    shift: np.uint64
    root: int


def spell_terms(terms: TermList) -> Spellings:
    """The terms' units. A star is an ending only where it follows a word, and a space or nothing follows it."""
    texts = pc.replace_substring_regex(terms.texts(), r"\s+", " ")
    text, text_bounds = bytes_from_zero(texts)
    units = read_units(text, text_bounds)
    is_last = np.zeros(len(units.starts) + 1, bool)
    is_last[units.first_units[1:] - 1] = True
    is_last = is_last[:-1]

    touches_next = ~is_last & (units.ends == np.roll(units.starts, -1))
    is_final_star = (text[units.starts] == ord("*")) & ~touches_next
    is_prefix = units.is_word & touches_next & np.roll(is_final_star, -1)
    kept = np.flatnonzero(~np.roll(is_prefix, 1))
    return Spellings(units, kept, is_prefix[kept], np.searchsorted(kept, units.first_units), terms.matches_case())


def index_terms(terms: TermList) -> TermIndex:
    spellings = spell_terms(terms)
    parents, children, lengths = _paths(spellings)
    keys = np.unique(np.append(children, _ROOT))

    prefix_lengths = np.zeros(len(keys), np.int64)
    is_prefix = spellings.is_prefix
    np.bitwise_or.at(prefix_lengths, np.searchsorted(keys, parents[is_prefix]), 1 << lengths[is_prefix])

    with_units = np.flatnonzero(np.diff(spellings.first_units))
    last_nodes = np.searchsorted(keys, children[spellings.first_units[with_units + 1] - 1])
    by_node = np.argsort(last_nodes, kind="stable")

    n_bits = max(_MIN_BUCKET_BITS, (_BUCKETS_A_NODE * len(keys)).bit_length() - 1)
    shift = np.uint64(64 - n_bits)
    return TermIndex(
        spellings=spellings,
        keys=keys,
        prefix_lengths=prefix_lengths,
        first_terms=_bounds_of(last_nodes, len(keys)),
        terms=with_units[by_node],
        buckets=_bounds_of((keys >> shift).astype(np.int64), 1 << n_bits),
        shift=shift,
        root=int(np.searchsorted(keys, _ROOT)),
    )


def term_keys(terms: TermList) -> Keys:
    """A number for each term. Those that read alike, apart from their letter case, have the same."""
    spellings = spell_terms(terms)
    _, children, _ = _paths(spellings)
    keys = np.append(_ROOT, children)[spellings.first_units[1:]]
    return np.where(np.diff(spellings.first_units) > 0, keys, _ROOT)


def search(index: TermIndex, units: Units) -> Ints:
    """Every match, as a row of the term, its first unit and the unit past its last, in the order of first units."""
    found = np.empty((len(units.starts) // 4, 3), np.int64)
    n_found = _search(index, units, found)
    if n_found > len(found):
        found = np.empty((n_found, 3), np.int64)
        _search(index, units, found)
    found = found[:n_found]
    return found[_are_spelled(index.spellings, units, found)]


def _bounds_of(groups: Ints, n_groups: int) -> Ints:
    """Where each group starts once `groups` are sorted, and where the last ends."""
    bounds = np.zeros(n_groups + 1, np.int32)
    np.cumsum(np.bincount(groups, minlength=n_groups), out=bounds[1:])
    return bounds


@compiled
def _extend(key: np.uint64, byte: np.uint64) -> np.uint64:
    return (key ^ np.uint64(byte)) * _MULTIPLIER


@compiled
def _paths(spellings: Spellings) -> tuple[Keys, Keys, Ints]:
    """For each unit of each term: the keys of the nodes that it leads from and to, and how many bytes are hashed."""
    units = spellings.units
    parents = np.empty(len(spellings.kept), np.uint64)
    children = np.empty(len(spellings.kept), np.uint64)
    lengths = np.empty(len(spellings.kept), np.int64)
    for term in range(len(spellings.first_units) - 1):
        key = _ROOT
        for place in range(spellings.first_units[term], spellings.first_units[term + 1]):
            start = units.bounds[spellings.kept[place]]
            lengths[place] = units.bounds[spellings.kept[place] + 1] - start
            if spellings.is_prefix[place]:
                lengths[place] = min(lengths[place], _MAX_PREFIX_BYTES)
            parents[place] = key
            for at in range(start, start + lengths[place]):
                key = _extend(key, units.letters[at])
            key = _extend(key, _PREFIX if spellings.is_prefix[place] else _WHOLE)
            children[place] = key
    return parents, children, lengths


@compiled
def _search(index: TermIndex, units: Units, found: Ints) -> int:
    """The number of matches that the hashes propose. As many as fit are put in `found`.

    Indices are unsigned, so that numba adds no test for a negative one.
    """
    spellings, keys, prefix_lengths_of, first_terms, terms, buckets, shift, root = index
    letters = units.letters
    bounds = units.bounds
    # A word can lead on from a node as a whole and by several prefixes, so paths wait on a stack.
    max_units = np.diff(spellings.first_units).max()
    waiting = np.empty(((_MAX_PREFIX_BYTES + 1) * max_units + 1, 2), np.int64)
    n_found = 0
    for row in range(len(units.first_units) - 1):
        stop = units.first_units[row + 1]
        for first in range(units.first_units[row], stop):
            node = root
            unit = first
            n_waiting = 0
            while True:
                key = keys[np.uint64(node)]
                prefix_lengths = prefix_lengths_of[np.uint64(node)]
                at = bounds[np.uint64(unit)]
                end = bounds[np.uint64(unit + 1)]
                is_whole = False
                while not is_whole:
                    # Hash up to the next place where a prefix ends, or else the unit.
                    while at < end and not prefix_lengths & 1:
                        key = _extend(key, letters[np.uint64(at)])
                        prefix_lengths >>= 1
                        at += 1
                    is_whole = not prefix_lengths & 1
                    prefix_lengths &= ~1
                    child_key = _extend(key, _WHOLE if is_whole else _PREFIX)

                    bucket = child_key >> shift
                    for child in range(buckets[bucket], buckets[bucket + np.uint64(1)]):
                        if keys[child] != child_key:
                            continue
                        for place in range(first_terms[child], first_terms[child + 1]):
                            if n_found < len(found):
                                found[n_found, 0] = terms[place]
                                found[n_found, 1] = first
                                found[n_found, 2] = unit + 1
                            n_found += 1
                        if unit + 1 < stop and unit + 1 - first < max_units:
                            waiting[n_waiting, 0] = child
                            waiting[n_waiting, 1] = unit + 1
                            n_waiting += 1
                if n_waiting == 0:
                    break
                n_waiting -= 1
                node = waiting[n_waiting, 0]
                unit = waiting[n_waiting, 1]
    return n_found


@compiled
def _are_spelled(spellings: Spellings, units: Units, found: Ints) -> Bools:
    """For each row of `found`, whether its units are spelled as its term's are, and in its case if that matters."""
    listed, kept, is_prefix, first_units, matches_case = spellings
    are_spelled = np.empty(len(found), np.bool_)
    for row in range(len(found)):
        term = found[row, 0]
        n_units = found[row, 2] - found[row, 1]
        is_same = first_units[term + 1] - first_units[term] == n_units
        step = 0
        while is_same and step < n_units:
            place = first_units[term] + step
            listed_at = listed.bounds[kept[place]]
            length = listed.bounds[kept[place] + 1] - listed_at
            at = units.bounds[found[row, 1] + step]
            n_more = units.bounds[found[row, 1] + step + 1] - at - length
            is_same = n_more == 0 or (n_more > 0 and is_prefix[place])
            for i in range(length if is_same else 0):
                is_same &= units.letters[at + i] == listed.letters[listed_at + i]
                is_same &= units.is_capital[at + i] == listed.is_capital[listed_at + i] or not matches_case[term]
            step += 1
        are_spelled[row] = is_same
    return are_spelled
