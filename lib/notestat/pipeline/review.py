"""The review of mentions, which `mentions` and `rates` share: drawing a sample, and turning its answers into PPV."""

from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from notestat.disclosure import MinCellSize
from notestat.errors import InputError
from notestat.pipeline.mentions import Mentions
from notestat.pipeline.review_files import ReviewRequest, check_notes, sample_of_files
from notestat.pipeline.review_sample import cut_out_passages, survey
from notestat.report.review.findings import FULL_AGREEMENT, FULL_PPV, KEY, PAGE, SHEET
from notestat.report.review.form import review_form
from notestat.report.review.record import Agreement, AnswersRecord, ReviewRecord
from notestat.review.agreement import joint_answers, kappa
from notestat.review.ppv import Answered, ppv_table
from notestat.review.sample import draw
from notestat.review.shareable import shareable_table, without_rare_strata, without_small_groups
from notestat.review.sheet import sheet
from notestat.review.stamp import Stamp, digest_of
from notestat.runs.review_options import MAX_REVIEWED
from notestat.runs.run import Run
from notestat.store.csv_tables import for_spreadsheets

PPV = "ppv.parquet"
# For a result's `_other_files`. The sheet is not among them, since one with answers may stay in its place.
REVIEW_FILES = (PAGE, KEY, FULL_PPV, FULL_AGREEMENT)

_KEY_COLUMNS = ["item", "patient_id", "note_id", "group", "concept", "assertion", "start", "end"]


@dataclass(frozen=True)
class Review:
    """What a review adds to its run."""

    record: ReviewRecord | None = None
    ppv: pd.DataFrame | None = None  # shareable


def review_mentions(
    run: Run, request: ReviewRequest | None, found: Mentions, *, hides_small_groups: bool = False
) -> Review:
    """Write the sample of --review, and the private results of --reviewed.

    `hides_small_groups` says that the command hides a small group's mentions, so that no total may include them.
    """
    if request is None:
        run.warn_unused("seed", because="nothing is drawn without --review")
        return Review()
    run.warn(*request.warnings)
    population = survey(run, found, request.seed, request.size, request.items)
    check_notes(request, population.notes_digest)
    sample = draw(population.candidates, request.size)
    stamp = Stamp(request.seed, request.size, request.terms_digest, population.notes_digest, digest_of(sample["item"]))
    record = ReviewRecord(size=request.size, seed=request.seed, has_page=request.wants_page)

    ppv = None
    if request.files:
        is_part_of_sample = stamp != request.files[0].stamp
        sample = sample_of_files(request, population.candidates, None if is_part_of_sample else sample)
        answers = _answers_to(run, request, sample)
        sample = sample.join(answers.add_prefix("answer_"), on="item").join(joint_answers(answers), on="item")
        in_full = Answered(population.cells, sample)
        shareable = without_rare_strata(in_full, population.strata, run.settings.min_cell_size)
        if hides_small_groups:
            shareable = without_small_groups(shareable, run.settings.min_cell_size)
        ppv, record["answers"] = _evaluate(run, in_full, shareable, answers, is_part_of_sample)
    if sample.empty:
        run.warn("There is no mention to review, so --review had no effect.")
        return Review()
    if request.wants_page:
        _write_forms(run, found, sample, stamp)
    _write_private(run, KEY, sample[[*_KEY_COLUMNS, *sample.filter(like="answer")]])
    return Review(record, ppv)


def _write_forms(run: Run, found: Mentions, sample: pd.DataFrame, stamp: Stamp) -> None:
    if len(sample) > MAX_REVIEWED:
        raise InputError(
            f"--review {stamp.size} draws over {MAX_REVIEWED:,} mentions in all. A browser cannot keep so many "
            "answers. Draw fewer a concept, or group the terms into fewer concepts."
        )
    passages = sample[["item", "concept"]].merge(cut_out_passages(run, found, sample))
    run.writer.write_text(PAGE, review_form(passages, stamp))
    filled_in = run.writer.users_file(SHEET)
    if filled_in is None:
        run.writer.write_form(SHEET, for_spreadsheets(sheet(passages, stamp)))
    elif str(stamp).encode() not in filled_in:
        raise InputError(
            f"{run.writer.folder / SHEET} was changed after it was written, so it may hold a reviewer's answers. This "
            "run draws another sample, whose sheet would replace it. Move it away, or choose another folder with --out."
        )


def _evaluate(
    run: Run, in_full: Answered, shareable: Answered, answers: pd.DataFrame, is_part_of_sample: bool
) -> tuple[pd.DataFrame, AnswersRecord]:
    """The shareable table and record, once the full ones are written under private/."""
    min_cell_size = run.settings.min_cell_size
    _write_private(run, FULL_PPV, ppv_table(in_full))
    if pairs := _agreement(answers, in_full.items, MinCellSize(1)):
        _write_private(run, FULL_AGREEMENT, pd.DataFrame(pairs))

    items = shareable.items
    record = AnswersRecord(
        n_reviewers=answers.shape[1],
        n_answers=int(items.answer.count()),
        n_blank=int(items.answer.isna().sum()),
        n_disputed=int(items.is_disputed.sum()),
        lacks_small_cells=len(shareable.cells) < len(in_full.cells),
        is_part_of_sample=is_part_of_sample,
        agreement=_agreement(answers, items, min_cell_size),
    )
    return shareable_table(shareable, min_cell_size), record


def _agreement(answers: pd.DataFrame, items: pd.DataFrame, min_cell_size: MinCellSize) -> list[Agreement]:
    """Of every two reviewers who both answered some of `items`, about enough patients."""
    patients = items.set_index("item").patient_id
    pairs = []
    for first, second in combinations(answers, 2):
        both = answers.loc[patients.index, [first, second]].dropna()
        if not min_cell_size.allows(patients[both.index].nunique()):
            continue
        value, low, high = (None if pd.isna(number) else number for number in kappa(both[first], both[second]))
        share_agreed = float((both[first] == both[second]).mean())
        pairs.append(
            Agreement(
                first=first,
                second=second,
                n_items=len(both),
                share_agreed=share_agreed,
                kappa=value,
                ci_low=low,
                ci_high=high,
            )
        )
    return pairs


def _answers_to(run: Run, request: ReviewRequest, sample: pd.DataFrame) -> pd.DataFrame:
    """A row for each item of the sample, and a column for each reviewer, by number."""
    answers = {}
    for number, file in enumerate(request.files, start=1):
        answers[number] = file.answers.reindex(sample["item"])
        if not sample["item"].isin(file.answers.index).all():
            run.warn(f"The file of reviewer {number} lacks some of the sample's rows. They count as left blank.")
    return pd.DataFrame(answers)


def _write_private(run: Run, name: str, table: pd.DataFrame) -> None:
    run.writer.place_for(name).write_bytes(for_spreadsheets(table))
