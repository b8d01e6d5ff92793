"""Training a model of codes beside the baseline: from the notes to the saved model and its evaluation."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import pandas as pd

from notestat.attrition import Exclusion, attrition
from notestat.coding.descriptions import Descriptions
from notestat.coding.evaluation import band_edges, bands_of
from notestat.coding.labels import LabelledRecords, label_records
from notestat.coding.likeness import Lengths
from notestat.coding.model import CodeModel, LabelRules, save_model, vocabularies_of, with_assertions
from notestat.coding.tables import with_descriptions
from notestat.coding.words import Vocabularies
from notestat.commands.code import coders, describing, records, validating
from notestat.commands.code.coders import Trained, TrainingData
from notestat.commands.code.evaluation import evaluate_training, task_record
from notestat.commands.code.explaining import explain
from notestat.commands.code.labelling import find_labels
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.commands.code.splitting import choose_split
from notestat.commands.code.unused import warn_of_unused_in_training
from notestat.commands.code.validating import FitResult
from notestat.commands.code.vocabulary import choose_vocabulary, starting_vectors
from notestat.diagnoses.categories import versions_of
from notestat.pipeline import tokens
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.copies import with_shareable_templates
from notestat.pipeline.notes import Notes
from notestat.pipeline.supervised import open_encoder
from notestat.pipeline.tokens import Corpus
from notestat.report.supervised.records import CodingRecord, DeniedWordsRecord
from notestat.run_record import RunCounts
from notestat.runs.run import Run
from notestat.schema import Singles
from notestat.spark.stages.records import stream_texts, stream_tokens
from notestat.spark.transfer import driver
from notestat.text.tokenizer import TokenRules

if TYPE_CHECKING:
    from notestat.neural.encoder import Encoder

_MAX_TOKENS = 500_000_000  # training takes about 20 bytes for each


def train_model(
    run: Run, settings: CodeSettings, sources: Sources
) -> tuple[CodingRecord, dict[str, pd.DataFrame | None]]:
    """run.json and the result's tables, once the model and the files under private/ are written."""
    encoder = open_encoder(run, settings)
    rules = tokens.token_rules(settings)
    label_rules = LabelRules(
        whole_codes=settings.whole_codes, icd_version=settings.icd_version, is_closed=bool(settings.top_codes)
    )
    listed = describing.read_lists(run, settings, label_rules)
    notes = records.load_records(run, settings, sources)
    run.warn(*notes.counts.warnings(copies_harm="can put one text in both training and test"))
    warn_of_unused_in_training(run, settings, sources)

    labelling = find_labels(run, sources, notes, label_rules)
    split = choose_split(run, settings, sources, labelling)
    labelled = label_records(
        labelling.n_notes,
        labelling.labels,
        split.of_records,
        top_codes=settings.top_codes,
        min_cell_size=settings.min_cell_size,
    )
    learnt = _learnt_labels(labelled)
    label_rules = label_rules.model_copy(update={"versions": versions_of(learnt)})
    descriptions = None if listed is None else describing.describe(run, listed, learnt, label_rules, rules)
    as_evidence = None if settings.reads_raw_text else descriptions

    reads_assertions = settings.weighs_denied_words or as_evidence is not None
    corpora = _tokenize(run, notes, labelled, rules, reads_assertions)
    vocabulary = choose_vocabulary(run, settings, corpora[0])
    vectors, vectors_record = starting_vectors(run, settings, vocabulary, encoder)
    vocabularies = vocabularies_of(rules, list(vocabulary.word), as_evidence.stems if as_evidence else [])
    data = _training_data(run, labelled, corpora, vocabularies)
    members = _fit(run, settings, data, corpora, vectors, encoder)
    fits, denied = _validate(run, settings, data, members, as_evidence)

    edges = band_edges(settings.min_cell_size)
    model = CodeModel(
        **dict(fits[-1].coder),
        tokenizer=rules,
        unit=sources.unit,
        selection=corpora[0].notes.selection,
        denied_words=denied["choice"] if denied else "keep" if reads_assertions else None,
        coverage=vocabulary.n_tokens.sum() / corpora[0].counts["tokens"],
        lengths=Lengths.of([len(words) for words in data.tokens["train"]]),
        label_rules=label_rules,
        band_edges=edges,
        bands=bands_of(labelled.codes.n_patients, edges),
        codes=list(labelled.codes.index),
        words=data.words,
        has_descriptions=descriptions is not None,
        names=descriptions.names if descriptions else None,
    )
    save_model(model, run.writer)

    lengths = [len(record) for split in data.tokens.values() for record in split]
    counts = _counts(notes, corpora, labelled, sum(lengths)) | labelling.counts
    if sources.unit != "patient":  # a later record needs its copied sentences for its codes
        counts["repeated_text"]["recommends_once"] = False
    record = cast(CodingRecord, run.base_record("code"))
    record["counts"] = counts
    record["task"] = task_record(labelled, fits, model, settings.min_cell_size)
    record["task"].update(
        {
            "categories": labelling.categories,
            "split_source": split.source,
            "history": members[-1].history,
            "denied_words": denied,
        }
    )
    record["cut"] = members[-1].n_cut
    record["wordless"] = lengths.count(0)
    record["vectors"] = vectors_record
    tables, predictions = evaluate_training(run, record, labelled, fits, model, sources.notes)
    if settings.explain:
        test_notes = records.notes_of(run, notes, labelled.records_of("test"))
        explain(run, settings, model, replace(test_notes, selection=corpora[0].notes.selection), predictions)
    attention = members[-1].attention
    return record, tables | {"attention": None if attention is None else with_descriptions(attention, model.names)}


def _learnt_labels(labelled: LabelledRecords) -> pd.DataFrame:
    """Each learnt `label` with its ICD `version`, in the order of the codes."""
    in_training = labelled.labels[labelled.labels.split == "train"]
    return in_training.groupby("label").version.first().reindex(labelled.codes.index).reset_index()


def _tokenize(
    run: Run, notes: Notes, labelled: LabelledRecords, rules: TokenRules, reads_assertions: bool
) -> list[Corpus]:
    """The training records' notes, and then the others, which lose the same templates."""
    is_training = labelled.is_in("train")
    training = with_shareable_templates(run, records.notes_of(run, notes, labelled.records[is_training]), rules)
    held_out = replace(records.notes_of(run, notes, labelled.records[~is_training]), selection=training.selection)
    corpora = [
        tokens.tokenize_corpus(run, training, rules, whose="training ", has_use_for_cues=reads_assertions),
        tokens.tokenize_corpus(run, held_out, with_assertions(rules) if reads_assertions else rules, whose="held-out "),
    ]
    n_tokens = sum(corpus.counts["tokens"] for corpus in corpora)
    fix = "Train on a sample of the patients, or on one --note-type."
    driver.check_size(n_tokens, "tokens to train on", fix, _MAX_TOKENS)
    return corpora


def _training_data(
    run: Run, labelled: LabelledRecords, corpora: list[Corpus], vocabularies: Vocabularies
) -> TrainingData:
    stages = [records.stage_tokens(run, corpus, vocabularies) for corpus in corpora]
    by_split = records.collect_by_split(labelled, stages, stream_tokens)
    # The descriptions and the denied words change no word that is trained on, so they do not start training again.
    words = [record.words for split in ("train", "validation") for record in by_split[split]]
    fingerprint = [
        vocabularies.words,
        words,
        labelled.truth.indices,
        labelled.truth.indptr,
        list(labelled.records.split),
    ]
    return TrainingData(labelled, vocabularies.words, by_split, fingerprint)


def _fit(
    run: Run,
    settings: CodeSettings,
    data: TrainingData,
    corpora: list[Corpus],
    vectors: Singles | None,
    encoder: "Encoder | None",
) -> list[Trained]:
    """The baseline, and after it any network or encoder that was asked for."""
    members = [coders.fit_baseline(run, data)]
    if settings.network:
        members.append(coders.fit_network(run, settings, data, vectors))
    elif encoder:
        stages = [records.stage_texts(run, corpus, settings.max_tokens) for corpus in corpora]
        texts = records.collect_by_split(data.labelled, stages, stream_texts)
        members.append(
            coders.fit_pretrained(run, settings, replace(data, fingerprint=[data.fingerprint, stages]), encoder, texts)
        )
    return members


def _validate(
    run: Run, settings: CodeSettings, data: TrainingData, members: list[Trained], descriptions: Descriptions | None
) -> tuple[list[FitResult], DeniedWordsRecord | None]:
    """Every model to report, of which the last is the one to save, and what becomes of denied words."""

    def models(drops_denied: bool) -> list[Trained]:
        if settings.method != "ensemble":
            return list(members)
        return [*members, validating.with_ensemble(data, members[0], members[1], drops_denied)]

    with run.progress.step("Validating"):
        denied = None
        if settings.weighs_denied_words:
            denied = validating.decide_on_denied(data, models(False)[-1], models(True)[-1], settings.denied_words)
        drops_denied = denied is not None and denied["choice"] == "drop"
        trained = models(drops_denied)
        if descriptions:
            trained.append(
                validating.with_descriptions(data, trained[-1], descriptions, drops_denied, settings.min_cell_size)
            )
        return [validating.with_threshold(data, model, drops_denied) for model in trained], denied


def _counts(notes: Notes, corpora: list[Corpus], labelled: LabelledRecords, n_tokens_used: int) -> RunCounts:
    left_out = labelled.left_out
    n_patients_used = labelled.records.index.get_level_values("patient_id").nunique()
    without_record = {Exclusion.NO_RECORD: notes.counts.analysed.patients.sum() - n_patients_used}
    counts = tokens.token_attrition(corpora, n_tokens_used, left_out.n_notes.to_dict())
    counts |= patient_attrition(notes, without_record)
    counts["records"] = attrition(len(labelled.records) + left_out.n_records.sum(), left_out.n_records.to_dict())
    return counts
