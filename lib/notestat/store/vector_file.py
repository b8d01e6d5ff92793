"""vectors.txt, in word2vec's text format."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.schema import Singles
from notestat.store.location import Location

VECTORS = "vectors.txt"
_ROWS_PER_BATCH = 4096


def write_vectors(place: Location, words: list[str], matrix: Singles) -> None:
    """Write a line for each word, and its row of `matrix`. No word holds a space."""
    with place.create() as stream:
        stream.write(f"{len(words)} {matrix.shape[1]}\n".encode())
        for start in range(0, len(words), _ROWS_PER_BATCH):
            batch = slice(start, start + _ROWS_PER_BATCH)
            lines = [f"{word} {row}\n" for word, row in zip(words[batch], _as_text(matrix[batch]), strict=True)]
            stream.write("".join(lines).encode())


def _as_text(rows: Singles) -> list[str]:
    """Each row's numbers between spaces. A number has the fewest digits that read back as the same float32."""
    numbers = pa.array(rows.ravel(), pa.float32()).cast(pa.string())
    row_starts = np.arange(len(rows) + 1) * rows.shape[1]
    numbers_by_row = pa.ListArray.from_arrays(row_starts, numbers)
    return pc.binary_join(numbers_by_row, " ").to_pylist()
