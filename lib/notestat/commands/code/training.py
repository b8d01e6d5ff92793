"""Training a model of codes beside the baseline: from the notes to the saved model and its evaluation."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from notestat.attrition import Exclusion, attrition
from notestat.coding.evaluation import band_edges, bands_of
from notestat.coding.labels import LabelledRecords
from notestat.coding.likeness import Lengths
from notestat.coding.model import CodeModel, save_model, vocabularies_of, with_assertions
from notestat.coding.tables import with_descriptions
from notestat.coding.words import Vocabularies
from notestat.commands.code import coders, records
from notestat.commands.code.coders import Trained, TrainingData
from notestat.commands.code.evaluation import Tables, evaluate_training, task_record
from notestat.commands.code.explaining import explain
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.commands.code.task import Task, find_task
from notestat.commands.code.validating import validate
from notestat.commands.code.vocabulary import Start, choose_vocabulary, starting_vectors
from notestat.pipeline import tokens
from notestat.pipeline.accounts import patient_attrition
from notestat.pipeline.copies import with_shareable_templates
from notestat.pipeline.notes import Notes
from notestat.pipeline.supervised import open_encoder
from notestat.pipeline.tokens import Corpus
from notestat.report.supervised.records import CodingRecord
from notestat.run_record import RunCounts
from notestat.runs.run import Run
from notestat.spark.stages.records import stream_texts, stream_tokens
from notestat.spark.transfer import driver
from notestat.text.tokenizer import TokenRules

if TYPE_CHECKING:
    from notestat.neural.encoder import Encoder

_MAX_TOKENS = 500_000_000  # training takes about 20 bytes for each


def train_model(run: Run, settings: CodeSettings, sources: Sources) -> tuple[CodingRecord, Tables]:
    """run.json and the result's tables, once the model and the files under private/ are written."""
    encoder = open_encoder(run, settings)
    task = find_task(run, settings, sources)
    as_evidence = None if settings.reads_raw_text else task.descriptions
    reads_assertions = settings.weighs_denied_words or as_evidence is not None
    corpora = _tokenize(run, task.notes, task.labelled, task.token_rules, reads_assertions)
    vocabulary = choose_vocabulary(run, settings, corpora[0])
    vectors, vectors_record = starting_vectors(run, settings, vocabulary, encoder)
    vocabularies = vocabularies_of(task.token_rules, list(vocabulary.word), as_evidence.stems if as_evidence else [])
    data = _training_data(run, task.labelled, corpora, vocabularies)

    members = _fit(run, settings, data, corpora, vectors, encoder)
    with run.progress.step("Validating"):
        validated = validate(settings, data, members, as_evidence)
    model = CodeModel(
        **dict(validated.fits[-1].coder),
        **_about_codes(task, settings),
        tokenizer=task.token_rules,
        unit=sources.unit,
        selection=corpora[0].notes.selection,
        denied_words=validated.denials.rule if reads_assertions else None,
        exempt_codes=list(task.labelled.codes.index[validated.denials.is_exempt]),
        coverage=vocabulary.n_tokens.sum() / corpora[0].counts["tokens"],
        lengths=Lengths.of([len(words) for words in data.tokens["train"]]),
        words=data.words,
    )
    save_model(model, run.writer)

    lengths = [len(record) for split in data.tokens.values() for record in split]
    record = cast(CodingRecord, run.base_record("code"))
    record["counts"] = _counts(task, corpora, sum(lengths), sources.unit)
    record["task"] = task_record(task, validated, members[-1].history, model, settings.min_cell_size)
    record["cut"] = members[-1].n_cut
    record["wordless"] = lengths.count(0)
    record["vectors"] = vectors_record
    if vectors_record and members[-1].n_phrases:
        vectors_record["phrases"] = members[-1].n_phrases
    tables, predictions = evaluate_training(run, record, task.labelled, validated.fits, model, sources.notes)
    if settings.explain:
        test_notes = records.notes_of(run, task.notes, task.labelled.records_of("test"))
        explain(run, settings, model, replace(test_notes, selection=corpora[0].notes.selection), predictions)
    attention = members[-1].attention
    return record, tables | {"attention": None if attention is None else with_descriptions(attention, model.names)}


def _about_codes(task: Task, settings: CodeSettings) -> dict[str, Any]:
    """The fields of a `CodeModel` that say what its codes are."""
    edges = band_edges(settings.min_cell_size)
    return {
        "codes": list(task.labelled.codes.index),
        "label_rules": task.label_rules,
        "band_edges": edges,
        "bands": bands_of(task.labelled.codes.n_patients, edges),
        "has_descriptions": task.descriptions is not None,
        "names": task.descriptions.names if task.descriptions else None,
    }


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
    vectors: Start | None,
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


def _counts(task: Task, corpora: list[Corpus], n_tokens_used: int, unit: str) -> RunCounts:
    labelled = task.labelled
    left_out = labelled.left_out
    n_patients_used = labelled.records.index.get_level_values("patient_id").nunique()
    without_record = {Exclusion.NO_RECORD: task.notes.counts.analysed.patients.sum() - n_patients_used}
    counts = tokens.token_attrition(corpora, n_tokens_used, left_out.n_notes.to_dict())
    counts |= patient_attrition(task.notes, without_record)
    counts["records"] = attrition(len(labelled.records) + left_out.n_records.sum(), left_out.n_records.to_dict())
    if unit != "patient":  # a later record needs its copied sentences for its codes
        counts["repeated_text"]["recommends_once"] = False
    return counts | task.labelling.counts
