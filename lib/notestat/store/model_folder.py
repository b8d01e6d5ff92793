"""`model/` in a run folder: model.json, which says what kind of model it is, and the weights. No pickle."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from notestat.errors import InputError
from notestat.store.location import Location
from notestat.store.run_folder import RECORD, Record, RunWriter, as_json, check_version, read_record

# Format 2 adds `selection`: which notes the model was trained on.
FORMAT_VERSION = 2
FOLDER = "model"
_DESCRIPTION, _WEIGHTS = "model.json", "weights.npz"
_MADE_BY = {"patient_scores": "predict", "codes": "code", "sentence_pairs": "match"}

Arrays = dict[str, NDArray[Any]]


def write_model(
    writer: RunWriter, kind: str, description: Record, weights: Arrays | None = None, folder: str = FOLDER
) -> None:
    header = {"kind": kind, "format_version": FORMAT_VERSION}
    writer.write_text(f"{folder}/{_DESCRIPTION}", as_json(header | description))
    if weights is not None:
        writer.place_for(f"{folder}/{_WEIGHTS}").write_bytes(pack_arrays(weights))


def find_model(given: Location, kind: str) -> Location:
    """The folder that holds model.json. `given` is the run folder, or the `model` folder from it."""
    if (given / RECORD).exists():
        read_record(given)  # refuses a run of a later format
    for folder in (given / FOLDER, given / "private" / FOLDER, given):
        if (folder / _DESCRIPTION).exists():
            return folder
    raise InputError(
        f"{given} holds no saved model. It has no {FOLDER}/{_DESCRIPTION}. "
        f"With --model, name the --out folder of a {_MADE_BY[kind]} that succeeded."
    )


@contextmanager
def reading_model(folder: Location, kind: str) -> Iterator[Record]:
    """model.json, with its `format_version`. Whatever fails while the model is built from it is put down to damage."""
    try:
        description = json.loads((folder / _DESCRIPTION).read_text())
        check_version(folder, description["format_version"], FORMAT_VERSION)
        if description["kind"] != kind:
            raise InputError(
                f"{folder} holds another kind of model. This command cannot apply it. "
                f"With --model, name the --out folder of a {_MADE_BY[kind]}."
            )
        yield description
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, OSError, pa.ArrowException, zipfile.BadZipFile):
        raise InputError(
            f"The model in {folder} cannot be read. Its {_DESCRIPTION} or its weights are damaged or missing. "
            "Copy the whole folder again."
        ) from None


def read_weights(folder: Location) -> Arrays:
    return unpack_arrays((folder / _WEIGHTS).read_bytes())


def pack_arrays(arrays: Arrays) -> bytes:
    """The content of an .npz file."""
    file = io.BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def unpack_arrays(packed: bytes) -> Arrays:
    return dict(np.load(io.BytesIO(packed), allow_pickle=False))
