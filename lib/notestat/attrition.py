"""Accounting for every row: how many were read, how many were used, and why the others were left out."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Self, SupportsInt, TypedDict

_MARKS_NOTES = True


class Exclusion(StrEnum):
    """Why a row is left out. The value is stored in run.json, and the label follows a count in a summary."""

    label: str
    marks_notes: bool  # whether Spark writes it in a note's `left_out`

    def __new__(cls, value: str, label: str = "", marks_notes: bool = False) -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        member.label = label
        member.marks_notes = marks_notes
        return member

    # Lines of a file
    ABOVE_HEADER = "above_header", "above the header"
    BLANK = "blank", "blank"
    REPEATED_HEADER = "repeated_header", "repeating the header"
    OTHER_RESOURCE = "other_resource", "with another resource"
    NO_PRESENTED_FORM = "no_presented_form", "with a report that has no text"
    FURTHER_LINES = "further_lines", "joined to it"

    # Notes, as the export marks them
    MARKED_ERROR = "marked_error", "marked as errors", _MARKS_NOTES
    REPLACED = "replaced", "replaced by a later version", _MARKS_NOTES
    DELETED = "deleted", "deleted", _MARKS_NOTES
    UNSIGNED = "unsigned", "unsigned or incomplete", _MARKS_NOTES
    REPEATED_RESOURCE = "repeated_resource", "repeating a resource", _MARKS_NOTES
    REPEATS_DOCUMENT = "repeats_document", "repeating a document as a report", _MARKS_NOTES
    NO_PATIENT = "no_patient", "of no patient", _MARKS_NOTES
    DAMAGED = "damaged", "damaged", _MARKS_NOTES
    ONLY_URL = "only_url", "given only by a url", _MARKS_NOTES
    NOT_TEXT = "not_text", "not in a text format", _MARKS_NOTES
    UNNUMBERED = "unnumbered", "with unnumbered lines", _MARKS_NOTES
    LINES_DIFFER = "lines_differ", "with two texts for one line", _MARKS_NOTES
    LINES_MISSING = "lines_missing", "with lines missing", _MARKS_NOTES

    # Notes, as the user selects them
    OTHER_TYPE = "other_type", "of another type", _MARKS_NOTES
    NO_DATE = "no_date", "with no date", _MARKS_NOTES
    OUTSIDE_DATES = "outside_dates", "outside the dates", _MARKS_NOTES
    TOO_LATE = "too_late", "not before the index date and its gap", _MARKS_NOTES
    TOO_EARLY = "too_early", "older than the look-back", _MARKS_NOTES
    DUPLICATE = "duplicate", "repeating a note of the same patient", _MARKS_NOTES
    EMPTY = "empty", "empty"
    NO_WORDS = "no_words", "with no words"
    NO_SECTION = "no_section", "with no words in the chosen sections"
    NOTHING_NEW = "nothing_new", "with only copied or template sentences"
    NONE_AFFIRMED = "none_affirmed", "with no affirmed word"

    # Patients
    NOT_IN_COHORT = "not_in_cohort", "missing from the cohort"
    REPEATED = "repeated", "repeating a patient"
    NO_NOTES = "no_notes", "with no notes"
    NO_NOTES_LEFT = "no_notes_left", "whose notes are all left out"
    NO_NOTES_IN_PERIOD = "no_notes_in_period", "with no note in the period before their index date"
    OUTSIDE_SUBGROUP = "outside_subgroup", "outside the subgroup"
    NO_LEVEL = "no_level", "with no level of --by"
    SMALL_GROUP = "small_group", "in groups that are too small"
    BLANK_COVARIATE = "blank_covariate", "with a blank covariate"
    NO_AUTHOR = "no_author", "with no author"
    NO_EVENT_DATE = "no_event_date", "with no date of the event"
    NO_PAIRS = "no_pairs", "with no pair of words"
    NO_SCORE = "no_score", "with no word of the vocabulary"
    NO_RECORD = "no_record", "whose records are all left out"

    # Diagnoses, and the patients of a cohort that is built from them
    REFUTED = "refuted", "refuted"
    UNCONFIRMED = "unconfirmed", "unconfirmed"
    NO_CODE = "no_code", "with no code"
    NO_LEARNT_CODE = "no_learnt_code", "with none of the codes that were learnt"
    NO_SPLIT = "no_split", "in no part of the given split"
    NOT_IN_TEST = "not_in_test", "outside the test part of the given split"
    NO_DIAGNOSIS = "no_diagnosis", "with no diagnosis row"
    EXCLUDED_CODE = "excluded_code", "with an excluding code"
    UNCONFIRMED_CODE = "unconfirmed_code", "who have the code, but only unconfirmed"
    UNDATED_CODE = "undated_code", "who have the code, but with no date"
    TOO_FEW_DATES = "too_few_dates", "who have the code on too few dates"
    NOT_SAMPLED = "not_sampled", "not drawn as controls"

    # Words, pairs and vectors
    OTHER_SECTION = "other_section", "outside the chosen sections"
    NOT_AFFIRMED = "not_affirmed", "not affirmed"
    COPIED = "copied", "in copied sentences"
    TEMPLATE = "template", "in templates"
    EXCLUDED_PHRASE = "excluded_phrase", "within an excluded phrase"
    OUTSIDE_VOCABULARY = "outside_vocabulary", "outside the vocabulary"
    UNDER_MIN_PATIENTS = "under_min_patients", "under --min-patients"
    UNDER_MIN_COUNT = "under_min_count", "under --min-count"
    REPEATED_WORD = "repeated_word", "repeating a word"
    INCOMPLETE = "incomplete", "with a blank term or score"
    BLANK_CELL = "blank_cell", "with a blank sentence or score"
    NOT_COVERED = "not_covered", "not covered"
    NO_MATCH = "no_match", "that matched no word"


NOTE_EXCLUSIONS = tuple(reason for reason in Exclusion if reason.marks_notes)

ExclusionCounts = Mapping[Exclusion, SupportsInt]


class Attrition(TypedDict):
    """An entry of run.json's `counts`."""

    read: int
    used: int
    left_out: dict[str, int]  # by the values of Exclusion


def attrition(n_read: SupportsInt, *exclusions: ExclusionCounts) -> Attrition:
    """The account of `n_read` rows. Where several of `exclusions` have one reason, its counts are added."""
    left_out: dict[str, int] = {}
    for counts in exclusions:
        for reason, n in counts.items():
            key = Exclusion(reason).value
            left_out[key] = left_out.get(key, 0) + int(n)
    n_used = int(n_read) - sum(left_out.values())
    return Attrition(read=int(n_read), used=n_used, left_out=left_out)
