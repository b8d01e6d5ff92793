"""`notestat reembed`."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from notestat.errors import InputError
from notestat.inputs.sources import existing
from notestat.manifold import linear
from notestat.manifold.mlle import MLLE, Distance, Placement, distinct_rows
from notestat.pipeline.vectors import VectorsResult, open_vectors, write_vector_set
from notestat.report.vectors.summary import reembed_summary
from notestat.runs.command import Topic, command
from notestat.runs.options import Encoding, FolderGiven
from notestat.runs.run import Run, flow, start_run_old
from notestat.runs.settings import RunOptions
from notestat.schema import Floats, Singles
from notestat.store.run_folder import Record
from notestat.store.vector_file import VECTORS
from notestat.vectors.word_vectors import WordVectors

_USUAL_START = 7000
_WORDS_A_BATCH = 8192
_USED_BY = {"mlle": {"neighbors", "reg", "distance", "placement"}, "center": set[str](), "whiten": {"whiten_power"}}


class ReembedSettings(RunOptions):
    by_position: ClassVar = ("vectors",)

    vectors: FolderGiven = Field(description="A file of vectors, most frequent word first, or a run folder with one.")
    method: Literal["mlle", "center", "whiten"] = Field("mlle", description="MLLE, or one of its linear baselines.")
    fit_start: int | None = Field(
        None, ge=0, description="How many words come before the window. By default 7,000, or as many as can."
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
    def summary(self) -> str:
        return reembed_summary(self.record, self.folder)


def check_neighbours(settings: ReembedSettings, dim: int | None = None, n_distinct: int | None = None) -> None:
    """With as much as is known by now."""
    k, dim = settings.neighbors, dim or settings.dim
    if settings.method != "mlle":
        return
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
    with start_run_old(settings, [VECTORS], [existing(settings.vectors, "vectors")]) as run:
        with run.progress.step("Reading the vectors"):
            source = open_vectors(settings.vectors, settings.encoding)
        old = source.vectors
        recipe = _recipe(settings, *old.matrix.shape)
        window = old.matrix[recipe["fit_start"] :][: settings.fit_size].astype(float)
        n_distinct = len(distinct_rows(window)[0])
        check_neighbours(settings, recipe["dim"], n_distinct)
        with run.progress.step("Fitting"):
            place = _fit(settings, window, recipe["dim"])
        new = WordVectors(old.words, _place_all(run, place, old.matrix, recipe["dim"]))
        record = run.record(
            "reembed",
            counts={"vectors": flow(len(old.words) + source.n_repeated, repeated_word=source.n_repeated)},
            vectors=write_vector_set(run, new, recipe, source.about["reading"], source=old.digest()),
            distinct_in_window=n_distinct,
            warnings=source.warnings,
        )
        return ReembedResult(str(run.writer.folder), run.writer.finish(record))


def _recipe(settings: ReembedSettings, n_words: int, old_dim: int) -> Record:
    size, dim = settings.fit_size, settings.dim or old_dim
    start = max(0, min(_USUAL_START, n_words - size)) if settings.fit_start is None else settings.fit_start
    if start + size > n_words:
        raise InputError(
            f"The window is of words {start + 1:,} to {start + size:,}, past the end of the vocabulary: "
            f"{settings.vectors} has {n_words:,}. Lower {'--fit-start or ' * (start > 0)}--fit-size."
        )
    if dim > old_dim or (dim < old_dim and settings.method == "center"):
        raise InputError(
            f"--dim is {dim:,}, and the vectors have {old_dim:,} dimensions. No method adds any, and center removes "
            "none. Lower --dim, or leave it out."
        )
    own = {name: value for name, value in settings if name in _USED_BY[settings.method]}
    return {"method": settings.method, "dim": dim, "fit_start": start, "fit_size": size, **own}


def _fit(settings: ReembedSettings, window: Floats, dim: int) -> linear.Map:
    if settings.method == "center":
        return linear.centring(window)
    if settings.method == "whiten":
        return linear.whitening(window, dim, settings.whiten_power)
    choices = settings.model_dump(include={"reg", "distance", "placement"})
    return MLLE(n_neighbors=settings.neighbors, n_components=dim, **choices).fit(window).transform


def _place_all(run: Run, place: linear.Map, old: Singles, dim: int) -> Singles:
    new = np.empty((len(old), dim), np.float32)
    with run.progress.step("Placing the words"):
        for start in range(0, len(old), _WORDS_A_BATCH):
            run.progress.report(f"{start:,} of {len(old):,}")
            new[start : start + _WORDS_A_BATCH] = place(old[start : start + _WORDS_A_BATCH].astype(float))
    return new
