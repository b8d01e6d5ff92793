"""`notestat code`."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from notestat.attrition import Exclusion
from notestat.coding import model as saved
from notestat.coding import tables as coded
from notestat.coding.labels import Labelled
from notestat.commands.code import coders
from notestat.commands.code import records as code_records
from notestat.commands.code.settings import CodeSettings
from notestat.errors import InputError
from notestat.metrics import multilabel, resampled
from notestat.neural.extras import check_extras
from notestat.pipeline import accounts
from notestat.pipeline import notes as intake
from notestat.pipeline import scores as scoring
from notestat.pipeline import supervised as tasks
from notestat.pipeline import tokens as steps
from notestat.pipeline.networks import paths
from notestat.report.supervised.page import task_page
from notestat.report.supervised.summary import code_summary
from notestat.runs.command import Topic, command
from notestat.runs.run import Run, flow, start_run_old
from notestat.spark.stages import records
from notestat.store import model_folder
from notestat.store.location import Location
from notestat.store.run_folder import REPORT, Record, read_table

_FILES = tasks.TASK_FILES | {
    "codes": "codes.parquet",
    "attention": "attention.parquet",
    "split": "private/split.parquet",
}
_PREDICTED = pa.schema(
    dict.fromkeys(["patient_id", "record_id", "code"], pa.string())
    | {"rank": pa.int64(), "probability": pa.float64(), "is_assigned": pa.bool_()}
)


@dataclass(frozen=True, repr=False, eq=False)
class CodeResult(tasks.TaskResult):
    """After `--model`, all but `predictions` are None. `attention` is for caml. `split` holds ids."""

    codes: pd.DataFrame | None = None
    attention: pd.DataFrame | None = None
    split: pd.DataFrame | None = None

    @classmethod
    def _load(cls, folder: Location, record: Record) -> Self:
        return cls(str(folder), record, **{name: read_table(folder, record, file) for name, file in _FILES.items()})

    def summary(self) -> str:
        return code_summary(self.record, self.folder, self.metrics, self.comparisons, self.attention)


def open_inputs(settings: CodeSettings) -> tuple[code_records.Tables, saved.CodeModel | None]:
    model, network, is_pretrained = None, settings.network, bool(settings.pretrained)
    if settings.model:
        model = saved.load_model(model_folder.find_model(Location.parse(settings.model), saved.KIND))
        network = model.coder.method if model.coder.method in saved.NETWORKS else None
        is_pretrained = model.coder.method == "pretrained"
    check_extras(network=network, is_pretrained=is_pretrained, device=settings.device)
    return code_records.open_tables(settings, model and model.unit), model  # type: ignore[arg-type]


@command(CodeSettings, Topic.SUPERVISED, check=open_inputs)
def code(settings: CodeSettings) -> CodeResult:
    """Learn to assign diagnosis codes to notes, or apply a saved model."""
    tables, model = open_inputs(settings)
    names = [REPORT, model_folder.FOLDER, tasks.PREDICTIONS, *_FILES.values()]
    inputs = [*intake.locations(tables.notes, tables.diagnoses), *paths(settings.vectors)]
    if settings.model:
        inputs.append(model_folder.find_model(Location.parse(settings.model), saved.KIND))
    with start_run_old(settings, names, inputs) as run:
        record = _apply(run, settings, tables, model) if model else _train(run, settings, tables)
        return CodeResult._load(run.writer.folder, run.writer.finish(record))


def _train(run: Run, settings: CodeSettings, tables: code_records.Tables) -> Record:
    encoder, rules = tasks.open_encoder(run, settings), steps.token_rules(settings)
    notes = code_records.load_records(run, settings, tables)
    labelled, of_diagnoses = code_records.find_labels(run, settings, tables, notes)
    is_training = labelled.records.split == "train"
    corpora = [
        steps.tokenize_corpus(run, code_records.notes_in(run, notes, labelled.records[chosen]), rules, whose=whose)
        for whose, chosen in (("training ", is_training), ("held-out ", ~is_training))
    ]
    code_records.check_size(corpora)
    vocabulary = _choose_words(run, settings, corpora[0])
    words, start = list(vocabulary.word), coders.starting_vectors(run, settings, vocabulary, encoder)
    stages = [code_records.stage_tokens(run, corpus, words) for corpus in corpora]
    tokens = code_records.collect(labelled, stages, records.stream_tokens)
    truth = [labelled.truth.indices, labelled.truth.indptr, (labelled.records.split == "test").to_numpy()]
    lesson = coders.TrainingData(labelled, vocabulary, tokens, [stages, *truth])

    fits, read = [coders.fit_linear(run, lesson)], dict[str, list[Any]](tokens)
    if settings.network:
        fits.append(coders.fit_network(run, settings, lesson, start.matrix))
    elif encoder:
        stages = [code_records.stage_texts(run, corpus, settings.max_tokens) for corpus in corpora]
        read = code_records.collect(labelled, stages, records.stream_texts)
        fits.append(coders.fit_pretrained(run, settings, lesson, encoder, read))
    coder, coverage = fits[-1].coder, vocabulary.n_tokens.sum() / corpora[0].counts["tokens"]
    saved.save_model(
        saved.CodeModel(coder, tables.unit, rules, words, list(labelled.codes.index), coverage), run.writer
    )

    all_tokens, left_out = [text for own in tokens.values() for text in own], labelled.left_out
    n_patients = labelled.records.index.get_level_values(0).nunique()
    counts = steps.token_attrition(corpora, sum(map(len, all_tokens)), left_out.n_notes.to_dict())
    counts |= accounts.patient_attrition(
        notes, {Exclusion.NO_RECORD: notes.counts.analysed.patients.sum() - n_patients}
    )
    counts["records"] = flow(len(labelled.records) + left_out.n_records.sum(), **left_out.n_records.to_dict())
    record = run.record(
        "code",
        counts=counts | of_diagnoses,
        task=_about_task(labelled, fits) | {"unit": tables.unit, "words": len(words)},
        cut=coders.n_cut(coder, [text for own in read.values() for text in own]),
        wordless=sum(not len(text) for text in all_tokens),
        vectors=start.about,
        warnings=notes.counts.warnings(copies_harm="can put one text in both training and test") + start.warnings,
    )
    with run.progress.step("Judging"):
        made = _judge(settings, labelled, fits, record, scoring.dataset_name(tables.notes))
    for name, file in (_FILES | {"predictions": tasks.PREDICTIONS}).items():
        if made.get(name) is not None:
            run.writer.write_table(file, made[name])
    run.writer.write_text(REPORT, task_page(record, made))
    return record


def _choose_words(run: Run, settings: CodeSettings, training: steps.Corpus) -> pd.DataFrame:
    words = steps.choose_vocabulary(run, training, settings.vocab_size)
    if len(words := words[words.n_tokens >= settings.min_patients]):
        words = steps.count_patients(run, training, words).query(f"n_patients >= {settings.min_patients}")
    if words.empty:
        raise InputError(
            f"No word is in the notes of {settings.min_patients} training patients. A model uses no rarer one, so "
            "that it can be passed on. Add patients, or lower --min-patients."
        )
    return words.reset_index(drop=True)


def _about_task(labelled: Labelled, fits: list[coders.Fitted]) -> Record:
    parts, test = labelled.records.reset_index().groupby("split"), labelled.truth_of("test")
    ids = labelled.records.index[labelled.records.split == "test"]
    return {
        "method": fits[-1].coder.method,
        "baseline": "linear",
        "test_digest": resampled.digest_of([*ids, *labelled.codes.index, np.flatnonzero(test).tolist()]),
        "split": {name: {"records": len(own), "patients": own.patient_id.nunique()} for name, own in parts},
        "codes": len(labelled.codes),
        "codes_in_test": int(test.any(axis=0).sum()),
        "test_labels": {"judged": int(test.sum()), "not_learnt": labelled.n_test_labels_unknown},
        "validation": {fit.coder.method: fit.validation_f1 for fit in fits},
        "history": fits[-1].history,
    }


def _judge(
    settings: CodeSettings, labelled: Labelled, fits: list[coders.Fitted], record: Record, dataset: str
) -> dict[str, Any]:
    test, truth, last = labelled.records[labelled.records.split == "test"], labelled.truth_of("test"), fits[-1]
    weights = multilabel.draw_weights(coded.patient_numbers(test), resampled.DRAWS_SEED)
    found = {
        fit.coder.method: multilabel.evaluate(truth, fit.test_log_odds, fit.coder.threshold, weights) for fit in fits
    }
    assigned = {fit.coder.method: fit.test_log_odds >= fit.coder.threshold for fit in fits}
    ids, codes = test.index.to_frame(), list(labelled.codes.index)
    return tasks.judged_tables(record, found, len(test), dataset) | {
        "codes": coded.by_code(labelled, assigned, settings.min_patients),
        "attention": last.attention,
        "split": labelled.records.reset_index(),
        "predictions": coded.by_record(ids, codes, last.test_log_odds, last.coder.threshold, truth),
    }


def _apply(run: Run, settings: CodeSettings, tables: code_records.Tables, model: saved.CodeModel) -> Record:
    coder, tallies = model.coder, Counter[str]()
    encoder = tasks.open_encoder(run, settings, coder.settings["pretrained"]) if coder.method == "pretrained" else None
    apply, notes = coders.applier(coder, settings.device, encoder), code_records.load_records(run, settings, tables)
    corpus = steps.tokenize_corpus(run, notes, model.rules)
    batches: Any = records.stream_tokens(code_records.stage_tokens(run, corpus, model.words))
    if encoder:
        batches = records.stream_texts(code_records.stage_texts(run, corpus, coder.settings["max_tokens"]))

    place = run.writer.place_for(tasks.PREDICTIONS)
    with run.progress.step("Assigning codes"), place.create() as file, pq.ParquetWriter(file, _PREDICTED) as writer:
        for ids, texts in batches:
            has_words = np.array([len(text.strip() if encoder else text) > 0 for text in texts])
            tallies.update(read=len(texts), tokens=sum(map(len, texts)), cut=coders.n_cut(coder, texts))
            if has_words.any():
                log_odds = apply([text for text, is_read in zip(texts, has_words, strict=True) if is_read])
                rows = coded.by_record(ids[has_words], model.codes, log_odds, coder.threshold)
                writer.write_table(pa.Table.from_pandas(rows, _PREDICTED))
                tallies.update(scored=len(log_odds), assigned=int(rows.is_assigned.sum()))
            run.progress.report(f"{tallies['read']:,} records")

    n_known = corpus.counts["tokens"] if encoder else tallies["tokens"]
    warnings = scoring.vocabulary_warnings(n_known / corpus.counts["tokens"], model.coverage)
    if tables.unit != model.unit:
        warnings.append(f"The model learnt the codes of whole {model.unit}s. Here each {tables.unit} gets its own.")
    counts = steps.token_attrition([corpus], n_known) | accounts.patient_attrition(notes)
    return run.record(
        "code",
        counts=counts | {"records": flow(tallies["read"], no_score=tallies["read"] - tallies["scored"])},
        applied={"method": coder.method, "unit": tables.unit, "assigned": tallies["assigned"]},
        cut=tallies["cut"],
        warnings=notes.counts.warnings(copies_harm=None) + warnings,
    )
