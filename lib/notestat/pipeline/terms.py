"""From the options to one checked list of terms."""

from dataclasses import dataclass

from notestat.errors import InputError, plural
from notestat.inputs.tables.terms import TermRows, read_terms
from notestat.runs.term_options import TermOptions
from notestat.text.terms.index import term_keys
from notestat.text.terms.term_list import EVERY_CONCEPT, Term, TermList

MAX_TERM_LENGTH = 300  # the longest descriptions of ICD codes are within it
_MAX_NAMED = 5


@dataclass(frozen=True)
class ListedTerms:
    terms: TermList
    warnings: list[str]


def terms_of(settings: TermOptions) -> ListedTerms:
    """The terms of --terms, and then those that were typed. It needs no Spark."""
    rows = TermRows("", [], []) if settings.terms is None else read_terms(settings.terms)
    if settings.terms is not None and not rows.terms:
        raise InputError(f"{rows.shown} holds no terms. It was given as a list of them. Check the path.")
    terms = [
        *rows.terms,
        *(Term(text, text) for text in _typed(settings.term, "--term")),
        *(Term(text, text, match_case=True) for text in _typed(settings.abbreviation, "--abbreviation")),
        *(Term(EVERY_CONCEPT, text, exclude=True) for text in _typed(settings.exclude_term, "--exclude-term")),
    ]
    _check_lengths(terms)
    _check_exclusions(terms)
    distinct, repeats = _without_repeats(terms)
    return ListedTerms(TermList.of(distinct), [*rows.warnings, *_warn_of_repeats(repeats)])


def _typed(entries: list[str], flag: str) -> list[str]:
    texts = [" ".join(entry.split()) for entry in entries]
    if not all(texts):
        raise InputError(f"{flag} is blank. There is nothing to look for. Give a word or a phrase, or leave it out.")
    if not all(text.encode(errors="ignore").decode() == text for text in texts):
        raise InputError(f"{flag} is not Unicode text. The terminal's encoding garbled it. Put it in a UTF-8 file.")
    return texts


def _check_lengths(terms: list[Term]) -> None:
    n_too_long = sum(max(len(term.term), len(term.concept)) > MAX_TERM_LENGTH for term in terms)
    if n_too_long:
        raise InputError(
            f"{plural(n_too_long, 'term or concept has', 'terms or concepts have')} over {MAX_TERM_LENGTH} characters. "
            "The list is written outside private/, and such text could be a note. Check the path, or shorten them."
        )


def _check_exclusions(terms: list[Term]) -> None:
    concepts = {term.concept for term in terms if not term.exclude}
    if not concepts:
        raise InputError("Every term is marked as excluded. There is nothing to look for. Add the terms that count.")
    for term in terms:
        if term.concept not in concepts and term.concept != EVERY_CONCEPT:
            raise InputError(
                f"The concept {term.concept!r} has only excluded phrases. Each holds for its own concept alone. "
                "Correct the name, or leave it blank to exclude the phrase from every concept."
            )


def _without_repeats(terms: list[Term]) -> tuple[list[Term], list[Term]]:
    """The terms, and apart from them those that find just what an earlier one of their concept finds."""
    first_terms: dict[object, Term] = {}
    repeats = []
    for term, key in zip(terms, term_keys(TermList.of(terms)).tolist(), strict=True):
        reading = (term.concept, key, term.term if term.match_case else None, term.exclude)
        if reading in first_terms:
            repeats.append(term)
        else:
            first_terms[reading] = term
    return list(first_terms.values()), repeats


def _warn_of_repeats(repeats: list[Term]) -> list[str]:
    if not repeats:
        return []
    named = ", ".join(repr(term.term) for term in repeats[:_MAX_NAMED])
    more = " and others" if len(repeats) > _MAX_NAMED else ""
    return [
        f"{plural(len(repeats), 'term repeats', 'terms repeat')} an earlier one of the same concept, apart from case, "
        f"hyphens and spaces, and {'is' if len(repeats) == 1 else 'are'} counted under that: {named}{more}."
    ]
