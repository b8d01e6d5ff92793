"""--sections, --skip-sections and --cues: the rules to read by, the sections' names, and whether they occur."""

import difflib
import re
from collections.abc import Collection, Sequence

from notestat.errors import InputError
from notestat.inputs.tables.word_lists import read_utf_8
from notestat.note_selection import NoteSelection
from notestat.run_record import ReadingRecord, RunCounts
from notestat.runs.run import Run
from notestat.runs.settings import CueOptions, TextOptions, flag
from notestat.store.location import Location
from notestat.text.assertions import CueRules
from notestat.text.stop_words import ENGLISH
from notestat.text.tokenizer import AssertionMode

_TO_SEE_HEADINGS = "inspect lists the sections that the notes have, and --cues adds headings."


def section_choices(settings: TextOptions, training: NoteSelection | None) -> dict[str, object]:
    """A selection's `cues`, `sections` and `skip_sections`: as the user says, or else as in a model's training."""
    rules = given_cues(settings, training)
    options = ("sections", "skip_sections")
    chooser = training if training and settings.model_fields_set.isdisjoint(options) else settings
    return {"cues": rules.text} | {option: _as_kinds(getattr(chooser, option), rules, option) for option in options}


def given_cues(settings: CueOptions, training: NoteSelection | None = None) -> CueRules:
    """The rules as --cues extends or replaces them; or else a model's, or those that notestat comes with."""
    if not settings.cues:
        return cue_rules(training or NoteSelection())
    return CueRules.from_user(read_utf_8(settings.cues, role="cues"), str(Location.parse(settings.cues)))


def cue_rules(selection: NoteSelection) -> CueRules:
    return CueRules(selection.cues) if selection.cues else CueRules.default()


def sections_that_count(selection: NoteSelection) -> tuple[str, ...] | None:
    """None where all do."""
    if selection.skip_sections:
        return tuple(name for name in cue_rules(selection).sections if name not in selection.skip_sections)
    return selection.sections or None


def check_sections(run: Run, selection: NoteSelection, found: Collection[str], whose: str = "") -> None:
    """Warn of each section that was named and is not among those `found`, and refuse a choice that leaves no text."""
    counting = sections_that_count(selection)
    if counting is None:
        return
    option = "sections" if selection.sections else "skip_sections"
    named = getattr(selection, option)
    where = " of one of the sets" if len(run.settings.inputs()["notes"]) > 1 else ""  # embed checks each by itself
    if found and set(counting).isdisjoint(found):
        fact = f"No {whose}note{where} has a section" if selection.sections else f"The {whose}notes{where} have only"
        fix = f"Change {flag(option)}" if run.settings.changed(option) else f"Pass {flag(option)} '' to use all text"
        raise InputError(f"{fact} {' or '.join(named)}. Nothing is left to analyse. {fix}: {_TO_SEE_HEADINGS}")
    if absent := " or ".join(name for name in named if name not in found):
        run.warn(f"No {whose}note{where} has a section {absent}, so naming it did nothing there. {_TO_SEE_HEADINGS}")


def warn_of_language(run: Run, selection: NoteSelection, language: str) -> None:
    """Say so if the rules that notestat comes with are applied to notes in another language."""
    if language not in ENGLISH and cue_rules(selection) == CueRules.default():
        run.warn(
            f"The rules for assertions and sections are English, and the language is {language}. They miss most of "
            "its negations and headings, so most words pass as affirmed. Give rules for it with --cues."
        )


def reading_account(selection: NoteSelection, assertions: AssertionMode = "ignore", n_marked: int = 0) -> RunCounts:
    """run.json's `counts.reading`. Empty where all sections count and assertions are ignored."""
    if assertions == "ignore" and sections_that_count(selection) is None:
        return RunCounts()
    reading = ReadingRecord(
        sections=list(selection.sections),
        skip_sections=list(selection.skip_sections),
        assertions=assertions,
        marked=n_marked,
        has_default_cues=cue_rules(selection) == CueRules.default(),
    )
    return RunCounts(reading=reading)


def _as_kinds(names: Sequence[str], rules: CueRules, option: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_as_kind(name, rules, option) for name in names))


def _as_kind(name: str, rules: CueRules, option: str) -> str:
    """The section that a user's name stands for: its own name in any case and spacing, or one of its headings."""
    kinds = {_key(heading): listed.section for heading, listed in rules.lexicon.headings.items() if not listed.within}
    kinds |= {_key(kind): kind for kind in rules.sections}
    if _key(name) in kinds:
        return kinds[_key(name)]
    near = difflib.get_close_matches(_key(name), kinds, n=1)
    guess = f" The nearest is {kinds[near[0]]}." if near else ""
    raise InputError(
        f"The rules know no section {name!r}.{guess} They have: {', '.join(rules.sections)}. Correct {flag(option)}, "
        "or add the section with --cues."
    )


def _key(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))
