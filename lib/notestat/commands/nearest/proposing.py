"""`nearest --notes`: from seed terms to a list that `--terms` reads, with each term's patients."""

from collections.abc import Iterable
from functools import partial
from typing import cast

import pandas as pd

from notestat.commands.nearest.lookup import neighbours_of
from notestat.commands.nearest.settings import NearestSettings
from notestat.disclosure import MinCellSize
from notestat.errors import InputError
from notestat.inputs.table import Table
from notestat.pipeline import tokens
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.mentions import Mentions, find_mentions
from notestat.pipeline.notes import Notes, load_notes, open_notes_of
from notestat.pipeline.terms import ListedTerms
from notestat.pipeline.vectors import VectorSet
from notestat.report.vectors.records import ProposalRecord, ProposalSummary
from notestat.runs.run import Run
from notestat.runs.staging import spark_stage
from notestat.spark.stages.term_samples import ANY_TERM, count_term_patients, sample_passages
from notestat.spark.transfer import driver
from notestat.store.location import Location
from notestat.store.run_folder import Record, read_table
from notestat.text.terms.term_list import Term, TermList
from notestat.text.tokenizer import TokenRules
from notestat.vectors.proposals.abbreviations import words_of
from notestat.vectors.proposals.candidates import Kind
from notestat.vectors.proposals.proposer import Passages, Probe, propose
from notestat.vectors.proposals.spellings import Lexicon

_SHAREABLE_COLUMNS = ["concept", "term", "match_case", "kind", "n_patients"]
_NUMBER_TYPES = {"n_patients": "Int64", "n_new_patients": "Int64", "likeness": "float64"}


def open_inputs(settings: NearestSettings) -> tuple[list[str], Table]:
    """The distinct seeds, and the notes."""
    if settings.notes is None:
        raise InputError(
            "--notes is missing. nearest writes a folder only when it proposes terms, which it finds and counts in "
            "notes. Add them, or leave out --out to see the neighbours alone."
        )
    seeds: dict[tuple[str, ...], str] = {}
    for seed in settings.word:
        if "*" in seed or not words_of(seed):
            raise InputError(f"The seed {seed!r} is no whole term. Its other forms are proposed. Write it out.")
        seeds.setdefault(tuple(words_of(seed)), " ".join(seed.replace("_", " ").split()))
    return list(seeds.values()), open_notes_of(settings)


def propose_terms(
    run: Run, settings: NearestSettings, seeds: list[str], table: Table, vector_set: VectorSet
) -> tuple[ProposalRecord, dict[str, pd.DataFrame]]:
    """run.json, and the result's tables."""
    vectors = vector_set.vectors
    neighbours = neighbours_of(seeds, vector_set, settings.top)
    run.warn(*neighbours.warnings, *vector_set.subword_warnings(Location.parse(settings.vectors)))
    notes = load_notes(run, settings, table)
    language = vectors.term_rules.language
    corpus = tokens.tokenize_corpus(run, notes, TokenRules(stem=False, language=language))
    lexicon = Lexicon(tokens.choose_vocabulary(run, corpus, 0).set_index("word").n_tokens, language)

    terms = pd.DataFrame(propose(seeds, vectors, lexicon, partial(_find_passages, run, notes)))
    terms.insert(0, "concept", settings.concept or seeds[0])
    listed = _each_its_own_concept(map(Probe, terms.term, terms.match_case))
    mentions = find_mentions(run, corpus.notes, ListedTerms(listed, []), finds_copies=False, lists_mentions=True)
    counts = _count_patients(run, mentions, len(seeds))
    terms = _in_order(terms.join(counts).fillna(dict.fromkeys(counts, 0)))
    if terms.likeness[terms.kind != Kind.SEED].isna().any():
        run.warn(
            "The seeds' passages are too few or too unlike to compare uses, so terms were judged by spelling alone."
        )
    for seed in terms.term[terms.n_patients == 0]:
        run.warn(f"No note that counts has {seed!r}.")

    shareable = _shareable(terms, settings.min_cell_size)
    record = cast(ProposalRecord, run.base_record("nearest"))
    record["counts"] = mentions.attrition() | patient_attrition(mentions.notes)
    record["proposal"] = ProposalSummary(
        seeds=seeds,
        n_added=len(terms) - len(seeds),
        n_rare=len(terms) - len(shareable),
        n_new_patients=_shareable_gain(int(counts.n_new_patients.get(ANY_TERM, 0)), shareable, settings.min_cell_size),
    )
    return record, {"neighbors": neighbours.neighbors, "terms": terms, "shareable_terms": shareable}


def read_term_table(folder: Location, record: Record, name: str) -> pd.DataFrame | None:
    """Either list, with its columns' types."""
    table = read_table(folder, record, name)
    if table is None:
        return None
    for column in table.columns.intersection(list(_NUMBER_TYPES)):
        table[column] = pd.to_numeric(table[column], errors="coerce").astype(_NUMBER_TYPES[column])
    return table.assign(match_case=table.match_case.str.lower() == "true")


def _each_its_own_concept(probes: Iterable[Probe]) -> TermList:
    """So that each is found wherever it stands, even within another."""
    return TermList.of(Term(str(place), *probe) for place, probe in enumerate(probes))


def _find_passages(run: Run, notes: Notes, probes: list[Probe]) -> Passages:
    terms = _each_its_own_concept(probes)
    inputs = [notes.fingerprint, [list(probe) for probe in probes]]
    stage = spark_stage(run, "passages", "Sampling passages", inputs, lambda: sample_passages(notes.frame, terms))
    passages = driver.collect(stage, "passages", "Give fewer seeds.").sort_values(["term", "draw"])
    return {probes[place]: rows for place, rows in passages.groupby("term")}


def _count_patients(run: Run, mentions: Mentions, n_seeds: int) -> pd.DataFrame:
    counts = count_term_patients(mentions.by_note, n_seeds)
    stage = spark_stage(run, "term_patients", "Counting patients", [mentions.stage, n_seeds], lambda: counts)
    return driver.collect(stage, "terms").set_index("term")


def _in_order(terms: pd.DataFrame) -> pd.DataFrame:
    """The seeds, and then the others that any text that counts has, those of most patients first."""
    is_seed = terms.kind == Kind.SEED
    added = terms[~is_seed & (terms.n_patients > 0)].sort_values(["n_patients", "term"], ascending=[False, True])
    ordered = pd.concat([terms[is_seed], added], ignore_index=True).round({"likeness": 2})
    ordered["kind"] = [kind.value for kind in map(Kind, ordered.kind)]
    return ordered[[*_SHAREABLE_COLUMNS, "n_new_patients", "likeness", "source"]].astype(_NUMBER_TYPES)


def _shareable(terms: pd.DataFrame, min_cell_size: MinCellSize) -> pd.DataFrame:
    """A seed is the user's own text, so a rare one stays, without its count."""
    shown = terms[(terms.kind == Kind.SEED) | min_cell_size.allows(terms.n_patients)].reset_index(drop=True)
    return shown[_SHAREABLE_COLUMNS].assign(n_patients=min_cell_size.blank(shown.n_patients, shown.n_patients))


def _shareable_gain(n_new: int, shareable: pd.DataFrame, min_cell_size: MinCellSize) -> int | None:
    """None if it is small, or if so is its difference from a shown count: that could be of those with both terms."""
    differences = (shareable.n_patients[shareable.kind != Kind.SEED] - n_new).abs()
    are_safe = min_cell_size.allows(differences) | (differences == 0)
    return n_new if n_new == 0 or (min_cell_size.allows(n_new) and are_safe.all()) else None
