"""vectors.txt, in word2vec's text format."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.schema import Singles
from notestat.store.location import Location

VECTORS = "vectors.txt"
_ROWS_A_BATCH = 4096


def write_vectors(place: Location, words: list[str], matrix: Singles) -> None:
    """Each number has the fewest digits that read back as the same float32. No word holds a space."""
    with place.create() as stream:
        stream.write(f"{len(words)} {matrix.shape[1]}\n".encode())
        for start in range(0, len(words), _ROWS_A_BATCH):
            rows = matrix[start : start + _ROWS_A_BATCH]
            numbers = pa.array(rows.ravel(), pa.float32()).cast(pa.string())
            joined = pc.binary_join(pa.ListArray.from_arrays(np.arange(len(rows) + 1) * rows.shape[1], numbers), " ")
            stream.write("".join(map("{} {}\n".format, words[start : start + len(rows)], joined.to_pylist())).encode())
