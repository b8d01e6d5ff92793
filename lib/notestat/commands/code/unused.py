"""Warnings of the options and columns that a run of `code` has no use for."""

from notestat.coding.model import CodeModel
from notestat.commands.code.settings import CodeSettings
from notestat.commands.code.sources import Sources
from notestat.pipeline.supervised import SCHEDULE_OPTIONS, warn_of_split_column, warn_of_training_options
from notestat.runs.run import Run
from notestat.runs.settings import NotesOptions, TextOptions, flag

_NETWORK_OPTIONS = (*SCHEDULE_OPTIONS, "freeze", "dim", "filters", "filter_width", "dropout", "word_dropout")
_WORD_OPTIONS = ("tokenizer", "stem", "language", "stop_words", "exclude_words", "vocab_size")
_DRAWN_SPLIT = (
    "The split was drawn at random, 7:2:1 by patient, so patients whom that column holds out may have been trained "
    "on. private/split.parquet has the split that was drawn."
)


def warn_of_unused_in_training(run: Run, settings: CodeSettings, sources: Sources) -> None:
    warn_of_split_column(run, sources.notes, "notes", _DRAWN_SPLIT)
    if sources.diagnoses:
        warn_of_split_column(run, sources.diagnoses, "diagnoses", _DRAWN_SPLIT)
    else:
        run.warn_unused("code_col", because="there are no --diagnoses")
    if settings.network:
        _warn_of_unused_by_network(run, settings)
    else:
        _warn_of_unused_by_linear(run, settings)


def warn_of_unused_beside_model(run: Run, settings: CodeSettings, model: CodeModel) -> None:
    rules = model.tokenizer
    in_training: dict[str, object] = {
        "tokenizer": rules.preset,
        "stem": rules.stem,
        "language": rules.language,
        "assertions": rules.assertions,
    }
    if model.max_tokens:
        in_training["max_tokens"] = model.max_tokens
    # These are compared with the model's own, from which even an option's default can differ.
    for option, value in in_training.items():
        if option in settings.model_fields_set and getattr(settings, option) != value:
            run.warn(f"{flag(option)} had no effect, because the model keeps that of its training: {value}.")

    used = {*NotesOptions.model_fields, *TextOptions.model_fields, *in_training, "model", "unit"} - {"seed"}
    if model.reads_raw_text:
        used |= {"pretrained", "device"}
    if model.network:
        used.add("device")
    warn_of_training_options(run, used)


def _warn_of_unused_by_network(run: Run, settings: CodeSettings) -> None:
    if settings.vectors or settings.pretrained:
        run.warn_unused("dim", because="the word vectors that were given have their own")
    if settings.network == "lstm":
        run.warn_unused("filter_width", because="lstm has no convolution")


def _warn_of_unused_by_linear(run: Run, settings: CodeSettings) -> None:
    run.warn_unused(*_NETWORK_OPTIONS, because="no network was trained: that takes --method cnn, lstm or caml")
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
