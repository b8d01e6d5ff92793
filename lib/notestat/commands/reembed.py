"""`notestat reembed`."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

import numpy as np
from pydantic import Field

from notestat.errors import InputError
from notestat.inputs.sources import existing
from notestat.manifold import linear
from notestat.manifold.mlle import MLLE, distinct_rows, fit_placer
from notestat.manifold.placement import Distance, Placement
from notestat.pipeline.vectors import RUN_FOLDERS_ARE_UTF8, VectorsResult, open_vectors, write_vector_set
from notestat.report.vectors.records import Hyperparameters, ReembedRecord
from notestat.report.vectors.summary import reembed_summary
from notestat.run_record import RunCounts
from notestat.runs.command import Topic, command
from notestat.runs.options import Encoding, FolderGiven
from notestat.runs.run import Run, start_run
from notestat.runs.settings import RunOptions
from notestat.schema import Floats, Singles
from notestat.store.location import Location
from notestat.vectors.subwords import Reembedding
from notestat.vectors.word_vectors import WordVectors

_USUAL_START = 7000
_RAREST_SHARE = 0.1
_WORDS_A_BATCH = 8192
# The options that not every method has a use for.
_OPTIONS_OF_METHOD = {
    "mlle": ("dim", "neighbors", "reg", "distance", "placement"),
    "center": (),
    "whiten": ("dim", "whiten_power"),
}


class ReembedSettings(RunOptions):
    by_position = ("vectors",)

    vectors: FolderGiven = Field(description="A file of vectors, most frequent word first, or a run folder with one.")
    method: Literal["mlle", "center", "whiten"] = Field("mlle", description="MLLE, or one of its linear baselines.")
    fit_start: int | None = Field(
        None,
        ge=0,
        description="How many words come before the window. By default 7,000, or in a small vocabulary as many as "
        "come after it.",
    )
    fit_size: int = Field(1001, ge=2, description="The window's length: how many words the method is fitted on.")
    neighbors: int = Field(500, ge=1, description="For mlle: above the dimension, and below --fit-size.")
    dim: int | None = Field(None, ge=1, description="For mlle and whiten: the new dimension. By default the old one.")
    reg: float = Field(1e-3, gt=0, allow_inf_nan=False, description="For mlle: the penalty on a placed word's weights.")
    distance: Distance = Field("euclidean", description="For mlle: geodesic is the paper's equation 3.")
    placement: Placement = Field("barycentric", description="For mlle: multiple is the paper's equations 5 and 6.")
    whiten_power: float = Field(
        0.5, ge=0, le=1, description="For whiten: divide each principal axis by its spread to this power."
    )
    encoding: Encoding = "utf-8"


@dataclass(frozen=True, repr=False, eq=False)
class ReembedResult(VectorsResult):
    """`vectors` has the input's words, in the input's order."""

    record: ReembedRecord

    def summary(self) -> str:
        return reembed_summary(self.record, self.folder)


def check_neighbours(settings: ReembedSettings, dim: int | None = None, n_distinct: int | None = None) -> None:
    """Refuse a --neighbors that cannot work. Once the vectors are read, `dim` and `n_distinct` tell more."""
    if settings.method != "mlle":
        return
    k = settings.neighbors
    dim = dim or settings.dim
    if dim and k <= dim:
        raise InputError(
            f"--neighbors is {k:,}, which is not above the dimension, {dim:,}. MLLE's weights come from the "
            "directions that are left over, and there would be none. Raise --neighbors, or lower --dim."
        )
    if k >= (n_distinct or settings.fit_size):
        copies = f", which has {n_distinct:,} distinct vectors" if k < settings.fit_size else ""
        raise InputError(
            f"--neighbors is {k:,}, which is not below the length of the window of {settings.fit_size:,} words"
            f"{copies}. A word's neighbours are others in the window. Lower --neighbors, or raise --fit-size."
        )


@command(ReembedSettings, Topic.VECTORS, check=check_neighbours)
def reembed(settings: ReembedSettings) -> ReembedResult:
    """Fit MLLE, or a linear baseline, on a window of the vocabulary, and place every word by it."""
    check_neighbours(settings)
    is_from_run = existing(settings.vectors, "vectors").is_folder()
    with start_run(settings, ReembedResult) as run:
        with run.progress.step("Reading the vectors"):
            source = open_vectors(settings.vectors, settings.encoding, with_subwords=True)
        run.warn(*source.warnings, *source.subword_warnings(Location.parse(settings.vectors)))
        _warn_of_unused_options(run, settings, is_from_run=is_from_run)

        old = source.vectors
        start = _window_start(settings, len(old.words))
        run.warn(*_window_warnings(settings, start, len(old.words)))
        dim = _new_dimension(settings, old.dim)
        window = old.matrix[start : start + settings.fit_size].astype(float)
        distinct, _ = distinct_rows(window)
        check_neighbours(settings, dim, len(distinct))
        with run.progress.step("Fitting"):
            reembedding = _fit(settings, window, dim)

        written = write_vector_set(
            run,
            _reembedded(run, reembedding, old, dim),
            hyperparameters=_hyperparameters(settings, start, dim),
            tokenizer=source.about["reading"],
            source_digest=old.digest(),
            warnings=source.warnings,
        )
        record = ReembedRecord(
            **run.base_record("reembed"),
            counts=RunCounts(vectors=source.counts),
            vectors=written,
            distinct_in_window=len(distinct),
        )
        return run.finish(ReembedResult, record)


def _warn_of_unused_options(run: Run, settings: ReembedSettings, *, is_from_run: bool) -> None:
    of_any_method = dict.fromkeys(chain.from_iterable(_OPTIONS_OF_METHOD.values()))
    unused = [option for option in of_any_method if option not in _OPTIONS_OF_METHOD[settings.method]]
    run.warn_unused(*unused, because=f"the method is {settings.method}")
    run.warn_unused("seed", because="reembed draws nothing at random")
    if is_from_run:
        run.warn_unused("encoding", because=RUN_FOLDERS_ARE_UTF8)


def _window_start(settings: ReembedSettings, n_words: int) -> int:
    """How many words come before the window."""
    start = _default_start(settings, n_words) if settings.fit_start is None else settings.fit_start
    end = start + settings.fit_size
    if end > n_words:
        options = "--fit-start or --fit-size" if start else "--fit-size"
        raise InputError(
            f"The window is of words {start + 1:,} to {end:,}, past the end of the vocabulary: "
            f"{Location.parse(settings.vectors)} has {n_words:,}. Lower {options}."
        )
    return start


def _default_start(settings: ReembedSettings, n_words: int) -> int:
    """The paper's, but no later than puts the window in the middle: the rarest words' vectors are mostly noise."""
    n_outside = max(0, n_words - settings.fit_size)
    return min(_USUAL_START, n_outside // 2)


def _window_warnings(settings: ReembedSettings, start: int, n_words: int) -> list[str]:
    default = _default_start(settings, n_words)
    n_after = n_words - start - settings.fit_size
    if start <= default or n_after >= _RAREST_SHARE * n_words:
        return []
    return [
        f"The window ends among the rarest of the {n_words:,} words, whose vectors are the least reliable. "
        f"Without --fit-start it would start after word {default:,}."
    ]


def _new_dimension(settings: ReembedSettings, old_dim: int) -> int:
    dim = settings.dim or old_dim
    if dim > old_dim or (dim < old_dim and settings.method == "center"):
        raise InputError(
            f"--dim is {dim:,}, and the vectors have {old_dim:,} dimensions. No method adds any, and center removes "
            "none. Lower --dim, or leave it out."
        )
    return dim


def _hyperparameters(settings: ReembedSettings, start: int, dim: int) -> Hyperparameters:
    """The settings that shape this method's vectors, with the defaults filled in."""
    of_all_methods = {"method": settings.method, "dim": dim, "fit_start": start, "fit_size": settings.fit_size}
    of_this_method = settings.model_dump(include=set(_OPTIONS_OF_METHOD[settings.method]), exclude={"dim"})
    return of_all_methods | of_this_method


def _fit(settings: ReembedSettings, window: Floats, dim: int) -> Reembedding:
    if settings.method == "center":
        return linear.centring(window)
    if settings.method == "whiten":
        return linear.whitening(window, dim, settings.whiten_power)
    model = MLLE(
        n_neighbors=settings.neighbors,
        n_components=dim,
        reg=settings.reg,
        distance=settings.distance,
        placement=settings.placement,
    )
    return fit_placer(model, window)


def _reembedded(run: Run, reembedding: Reembedding, old: WordVectors, dim: int) -> WordVectors:
    """The new vectors. MLLE is not linear, so subwords stay as they are, and a word made of them is placed later."""
    subwords = replace(old.subwords, reembeddings=(*old.subwords.reembeddings, reembedding)) if old.subwords else None
    return WordVectors(old.words, _place_all(run, reembedding, old.matrix, dim), subwords=subwords)


def _place_all(run: Run, reembedding: Reembedding, old: Singles, dim: int) -> Singles:
    """(words, dim): every word's new vector."""
    new = np.empty((len(old), dim), np.float32)
    with run.progress.step("Placing the words"):
        for start in range(0, len(old), _WORDS_A_BATCH):
            run.progress.report(f"{start:,} of {len(old):,}")
            batch = slice(start, start + _WORDS_A_BATCH)
            new[batch] = reembedding.transform(old[batch].astype(float))
    return new
