"""The compiled loops of a regression whose rows have few terms each.

Row i has `values[i, k]` in the column `columns[i, k]`, and its columns ascend. Of a symmetric matrix, only the lower
triangle is read and written. Places are unsigned, which spares numba a check of their sign at every step.
"""

import numpy as np

from notestat.compiled import compiled
from notestat.schema import Floats, Ints

# A column is taken to follow from the earlier ones if they leave no more than this share of it unexplained.
TOLERANCE = 1e-10


@compiled
def add_information(matrix: Floats, columns: Ints, values: Floats, weights: Floats, rows: Ints, sign: float) -> None:
    """Adds `sign` times the sum of w x x' over `rows`."""
    for row in rows:
        for a in range(columns.shape[1]):
            weighted = sign * weights[row] * values[row, a]
            column = columns[row, a]
            for b in range(a + 1):
                matrix[column, columns[row, b]] += weighted * values[row, b]


@compiled
def solve_in_place(matrix: Floats, vector: Floats, n: int, min_pivots: Floats) -> bool:
    """Solves the first `n` equations by Cholesky's method, into `vector`. Returns whether they had one solution.

    An unknown whose pivot is too small is held at 0, and gets a 0 on the diagonal: that is a generalised inverse.
    """
    is_regular = True
    for i in range(n):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest * matrix[j, j]
                vector[i] -= matrix[i, j] * vector[j]
            elif rest > min_pivots[i]:
                matrix[i, i] = 1 / np.sqrt(rest)  # kept inverted, since dividing is slow
            else:
                matrix[i, i] = 0.0
                is_regular = False
        vector[i] *= matrix[i, i]
    for i in range(n - 1, -1, -1):
        vector[i] *= matrix[i, i]
        for j in range(i):
            vector[j] -= matrix[i, j] * vector[i]
    return is_regular


@compiled
def jackknife_residuals(
    columns: Ints,
    values: Floats,
    weights: Floats,
    residuals: Floats,
    order: Ints,
    bounds: Ints,
    information: Floats,
    inverse: Floats,
) -> Floats:
    """Residuals r such that (H - H_g)^-1 s_g = H^-1 sum x r, over the rows `order[bounds[g]:bounds[g + 1]]`.

    They are those of the one-step fit without the row's cluster. `information` is H, with 0 for an unused column.
    """
    n_columns = len(information)
    n_terms = columns.shape[1]
    matrix = np.empty((n_columns, n_columns))
    vector = np.empty(n_columns)
    min_pivots = np.empty(n_columns)
    for column in range(n_columns):
        min_pivots[column] = TOLERANCE * information[column, column] if inverse[column, column] > 0 else np.inf
    min_pivots_of_rows = np.full(n_columns, TOLERANCE)
    jackknifed = np.empty(len(residuals))

    for cluster in range(len(bounds) - 1):
        rows = order[bounds[cluster] : bounds[cluster + 1]]
        n_rows = len(rows)
        # A small cluster has fewer equations than the model: (I - W^1/2 X H^-1 X' W^1/2) W^-1/2 r = W^-1/2 e.
        if n_rows <= n_columns and 3 * (n_rows * n_terms) ** 2 < n_columns**3:
            _equations_of_rows(matrix, vector, columns, values, weights, residuals, rows, inverse)
            if solve_in_place(matrix, vector, n_rows, min_pivots_of_rows):
                for i in range(n_rows):
                    jackknifed[rows[i]] = vector[i] * np.sqrt(weights[rows[i]])
                continue

        _equations_of_columns(matrix, vector, columns, values, weights, residuals, rows, information)
        solve_in_place(matrix, vector, n_columns, min_pivots)
        for row in rows:
            shift = 0.0
            for a in range(n_terms):
                shift += values[row, a] * vector[columns[row, a]]
            jackknifed[row] = residuals[row] + weights[row] * shift
    return jackknifed


@compiled
def _equations_of_rows(
    matrix: Floats,
    vector: Floats,
    columns: Ints,
    values: Floats,
    weights: Floats,
    residuals: Floats,
    rows: Ints,
    inverse: Floats,
) -> None:
    for i in range(len(rows)):
        row = rows[i]
        vector[i] = residuals[row] / np.sqrt(weights[row]) if weights[row] > 0 else 0.0
        for j in range(i + 1):
            other = rows[j]
            product = 0.0
            for a in range(columns.shape[1]):
                inner = 0.0
                for b in range(columns.shape[1]):
                    inner += inverse[columns[row, a], columns[other, b]] * values[other, b]
                product += values[row, a] * inner
            matrix[i, j] = -np.sqrt(weights[row] * weights[other]) * product
        matrix[i, i] += 1.0


@compiled
def _equations_of_columns(
    matrix: Floats,
    vector: Floats,
    columns: Ints,
    values: Floats,
    weights: Floats,
    residuals: Floats,
    rows: Ints,
    information: Floats,
) -> None:
    for i in range(len(information)):
        vector[i] = 0.0
        for j in range(i + 1):
            matrix[i, j] = information[i, j]
    # A term at a time: an author's rows lie far apart, and in so short a loop the processor fetches many at once.
    for a in range(columns.shape[1]):
        for row in rows:
            vector[columns[row, a]] += values[row, a] * residuals[row]
    add_information(matrix, columns, values, weights, rows, -1.0)


@compiled
def sum_over_clusters(
    influence: Floats, weights: Floats, jackknifed: Floats, cluster: Ints, n_clusters: int
) -> tuple[float, float]:
    """A contrast's variance, and its effective number of clusters. A row's `influence` is x' H^-1 c."""
    shifts = np.zeros(n_clusters)
    shares = np.zeros(n_clusters)
    for row in range(len(cluster)):
        shifts[cluster[row]] += influence[row] * jackknifed[row]
        shares[cluster[row]] += weights[row] * influence[row] * influence[row]
    variance = total = sum_of_squares = 0.0
    for each in range(n_clusters):
        variance += shifts[each] * shifts[each]
        total += shares[each]
        sum_of_squares += shares[each] * shares[each]
    return variance, total * total / sum_of_squares
