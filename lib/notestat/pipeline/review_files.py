"""What --review and --reviewed ask for, and the checks that a reviewer's file belongs to this run."""

import os
from dataclasses import dataclass, field

import pandas as pd

from notestat.errors import InputError
from notestat.inputs.tables.review_answers import ReviewerFile, read_answers
from notestat.review.sample import is_random_sample
from notestat.review.stamp import digest_of
from notestat.runs.review_options import ReviewOptions
from notestat.text.terms.term_list import TermList

_CHOICES = "the cohort, note types, dates, sections, copies and cues"


@dataclass(frozen=True)
class ReviewRequest:
    seed: int
    size: int
    terms_digest: str
    wants_page: bool
    files: list[ReviewerFile] = field(default_factory=list)  # all of one sample
    warnings: list[str] = field(default_factory=list)

    @property
    def items(self) -> list[str]:
        """Those that any of the files lists."""
        return sorted({item for file in self.files for item in file.answers.index})


def open_review(settings: ReviewOptions, terms: TermList) -> ReviewRequest | None:
    """None where no review is asked for. It needs no Spark, so a wrong file is refused at once."""
    if settings.review is None and not settings.reviewed:
        return None
    terms_digest = digest_of(terms.table.to_pylist())
    if not settings.reviewed:
        assert settings.review
        return ReviewRequest(settings.seed, settings.review, terms_digest, wants_page=True)

    files = _read_files(settings.reviewed)
    stamp = files[0].stamp
    if stamp.terms != terms_digest:
        raise InputError(
            f"{files[0].shown} is the review of another list of terms. Its answers would not speak for this one. "
            "Give the terms that the sample was drawn with, or draw a new sample with --review."
        )
    draws_another = settings.review not in (None, stamp.size)
    has_other_seed = settings.seed != stamp.seed and bool(settings.review or settings.changed("seed"))
    if draws_another or has_other_seed:
        raise InputError(
            f"{files[0].shown} is of another sample: it was drawn with --review {stamp.size} --seed {stamp.seed}. "
            "Leave out --review and --seed, since the file records both."
        )
    wants_page = settings.review is not None
    return ReviewRequest(stamp.seed, stamp.size, terms_digest, wants_page, files, _same_reviewer_warnings(files))


def check_notes(request: ReviewRequest, notes_digest: str) -> None:
    if request.files and request.files[0].stamp.notes != notes_digest:
        raise InputError(
            f"{request.files[0].shown} is the review of other notes, or the notes have changed since. Its answers "
            "would not speak for these. Give the notes that the sample was drawn from (--cohort can narrow them), or "
            "draw a new sample with --review."
        )


def sample_of_files(request: ReviewRequest, candidates: pd.DataFrame, drawn: pd.DataFrame | None) -> pd.DataFrame:
    """The mentions that the files are about. `drawn` is this run's own sample, if the files have its stamp.

    Otherwise this run counts other mentions than that run did. If they are a part of that run's, as with a cohort, the
    reviewed ones among them are still a random sample, and their lots show whether that is so.
    """
    if drawn is None:
        drawn = _part_of_sample(request, candidates)
    else:
        _check_no_other_items(request, drawn)
    if not any(file.answers.reindex(drawn["item"]).count() for file in request.files):
        raise InputError(
            f"None of the answers in {request.files[0].shown} is about a mention that this run counts. Choose "
            f"{_CHOICES} as the run that drew the sample did, or draw a new one with --review."
        )
    return drawn


def _part_of_sample(request: ReviewRequest, candidates: pd.DataFrame) -> pd.DataFrame:
    fact = f"{request.files[0].shown} is of another sample: this run counts other mentions than the one that drew it."
    fix = f"Choose {_CHOICES} as that run did"
    is_listed = candidates["item"].isin(request.items)
    if digest_of(request.items) != request.files[0].stamp.items:
        raise InputError(f"{fact} With rows removed or changed, it cannot be checked. {fix}, or put the rows back.")
    if not is_random_sample(candidates, is_listed):
        raise InputError(f"{fact} It is no random sample of these. {fix}, or draw a new sample with --review.")
    if request.wants_page:
        raise InputError(f"{fact} --review would draw a new one. Leave it out, to use the answers that apply here.")
    return candidates[is_listed].sort_values("item", ignore_index=True)


def _check_no_other_items(request: ReviewRequest, drawn: pd.DataFrame) -> None:
    for file in request.files:
        others = file.answers.index.difference(drawn["item"])
        if len(others):
            raise InputError(
                f"{file.shown} has the item {others[0]}, which is not in its sample. The cell was changed, or the row "
                "is from another review. Put back the cell, or remove the row."
            )


def _read_files(paths: list[str]) -> list[ReviewerFile]:
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise InputError("--reviewed names one file twice. It would agree with itself. Give each reviewer's file once.")
    files = [read_answers(path) for path in paths]
    for file in files[1:]:
        if file.stamp != files[0].stamp:
            raise InputError(
                f"{files[0].shown} and {file.shown} are of different samples. Their answers cannot be joined. "
                "Give files that were answered from the same page or sheet."
            )
    return files


def _same_reviewer_warnings(files: list[ReviewerFile]) -> list[str]:
    names = [file.reviewer.casefold() for file in files if file.reviewer]
    if len(set(names)) == len(names):
        return []
    return [
        "Two files of --reviewed have the same reviewer's name. If one is an earlier save of the other, they agree by "
        "themselves, and kappa means nothing. Give only each reviewer's last file."
    ]
