"""subwords.npz, a public format: fastText's subwords, and the re-embeddings that its words have been through."""

import zipfile
from dataclasses import fields

import numpy as np

from notestat.errors import InputError
from notestat.manifold.linear import AffineMap
from notestat.manifold.placement import Placer
from notestat.store.location import Location
from notestat.store.model_folder import Arrays, pack_arrays, unpack_arrays
from notestat.store.run_folder import check_version
from notestat.vectors.subwords import Reembedding, Subwords

SUBWORDS_FILE = "subwords.npz"
SUBWORDS = f"private/{SUBWORDS_FILE}"
FORMAT_VERSION = 1

_OWN_FIELDS = [field.name for field in fields(Subwords) if field.name != "reembeddings"]


def write_subwords(place: Location, subwords: Subwords, digest: str) -> None:
    """`digest` is that of the vectors that the subwords belong to."""
    arrays = {name: np.asarray(getattr(subwords, name)) for name in _OWN_FIELDS}
    for step, reembedding in enumerate(subwords.reembeddings):
        arrays |= {f"{step}.{name}": array for name, array in reembedding.as_arrays().items()}
    header = {"format_version": FORMAT_VERSION, "digest": digest, "n_reembeddings": len(subwords.reembeddings)}
    place.write_bytes(pack_arrays({name: np.asarray(value) for name, value in header.items()} | arrays))


def read_subwords(place: Location, digest: str) -> Subwords:
    """The subwords of the vectors that have this `digest`."""
    try:
        arrays = unpack_arrays(place.read_bytes())
        check_version(place, int(arrays["format_version"]), FORMAT_VERSION)
        if arrays["digest"] != digest:
            raise InputError(
                f"{place} belongs to other vectors. Its words would land anywhere among these. Copy the whole folder "
                "again."
            )
        own = {name: arrays[name] if arrays[name].ndim else int(arrays[name]) for name in _OWN_FIELDS}
        reembeddings = tuple(_reembedding(arrays, step) for step in range(arrays["n_reembeddings"]))
        return Subwords(**own, reembeddings=reembeddings)  # type: ignore[arg-type]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, OSError, zipfile.BadZipFile):
        raise InputError(f"{place} cannot be read. It is damaged or missing. Copy the whole folder again.") from None


def _reembedding(arrays: Arrays, step: int) -> Reembedding:
    prefix = f"{step}."
    own = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    if "matrix" in own:
        return AffineMap(**own)
    return Placer.from_arrays(own)
