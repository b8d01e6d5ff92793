"""Warnings of the options and columns that a run of `code` has no use for."""

from notestat.coding.model import CodeModel
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.pipeline.supervised import SCHEDULE_OPTIONS, warn_of_training_options
from notestat.runs.run import Run
from notestat.runs.settings import NotesOptions, TextOptions, flag

_NETWORK_OPTIONS = (*SCHEDULE_OPTIONS, "freeze", "dim", "filters", "filter_width", "dropout", "word_dropout")
_WORD_OPTIONS = ("tokenizer", "stem", "language", "stop_words", "exclude_words", "vocab_size", "assertions")
_FOR_EVALUATING = {
    "diagnoses", "procedures", "codes_col", "code_col", "procedure_col", "test_ids", "split_col", "draw_split",
    "icd_version", "min_patients",
}  # fmt: skip


def warn_of_unused_in_training(run: Run, settings: CodeSettings, sources: Sources) -> None:
    _warn_of_columns_without_table(run, sources)
    if settings.method != "ensemble":
        run.warn_unused("ensemble_network", because="that is for --method ensemble")
    if settings.assertions != "ignore":
        run.warn_unused("denied_words", because=f"--assertions {settings.assertions} already sets those words apart")
    if settings.reads_raw_text:
        run.warn_unused("denied_words", because="an encoder reads the notes' raw text")
        if settings.changed("descriptions", "procedure_descriptions"):
            run.warn("The descriptions only name the codes, and are no evidence: an encoder reads the notes' raw text.")
    if settings.network:
        _warn_of_unused_by_network(run, settings)
    else:
        _warn_of_unused_by_linear(run, settings)


def warn_of_unused_beside_model(run: Run, settings: CodeSettings, sources: Sources, model: CodeModel) -> None:
    rules = model.tokenizer
    in_training: dict[str, object] = {
        "tokenizer": rules.preset,
        "stem": rules.stem,
        "language": rules.language,
        "assertions": rules.assertions,
    }
    if settings.has_codes:
        in_training["whole_codes"] = model.rules_of_labels.whole_codes
    if model.max_tokens:
        in_training["max_tokens"] = model.max_tokens
    # These are compared with the model's own, from which even an option's default can differ.
    for option, value in in_training.items():
        if option in settings.model_fields_set and getattr(settings, option) != value:
            run.warn(f"{flag(option)} had no effect, because the model keeps that of its training: {value}.")

    used = {*NotesOptions.model_fields, *TextOptions.model_fields, *in_training, "model", "unit"} - {"seed"}
    used |= {"explain", "descriptions", "procedure_descriptions"}
    if settings.has_codes:
        used |= _FOR_EVALUATING
        _warn_of_columns_without_table(run, sources)
    if model.reads_raw_text:
        used |= {"pretrained", "device"}
    if model.network:
        used.add("device")
    warn_of_training_options(run, used)


def _warn_of_columns_without_table(run: Run, sources: Sources) -> None:
    if not sources.diagnoses:
        run.warn_unused("code_col", because="there are no --diagnoses")
    if not sources.procedures:
        run.warn_unused("procedure_col", because="there are no --procedures")


def _warn_of_unused_by_network(run: Run, settings: CodeSettings) -> None:
    if settings.vectors or settings.pretrained:
        run.warn_unused("dim", because="the word vectors that were given have their own")
    if settings.network == "lstm":
        run.warn_unused("filter_width", because="lstm has no convolution")


def _warn_of_unused_by_linear(run: Run, settings: CodeSettings) -> None:
    run.warn_unused(
        *_NETWORK_OPTIONS, because="no network was trained: that takes --method cnn, lstm, caml or ensemble"
    )
    if settings.split_seed is not None:
        run.warn_unused("seed", because="--split-seed drew the split, and linear draws nothing")
    if not settings.pretrained:
        run.warn_unused("max_tokens", because="linear reads the whole of each record")
        run.warn_unused("device", because="linear does not run in torch")
        return
    word_options = settings.changed(*_WORD_OPTIONS)
    if word_options:
        run.warn(
            f"{', '.join(map(flag, word_options))} had no effect on the pretrained model, because an encoder reads the "
            "notes' raw text, with every word in it. Only the linear baseline was affected."
        )
