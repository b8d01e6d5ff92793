"""MLLE beside scikit-learn's: time and agreement in one run, and memory at the paper's largest setting.

usage: mlle.py VECTORS [--rounds N] [--dim N]
"""

import argparse
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from sklearn.manifold import LocallyLinearEmbedding

from notestat import MLLE
from notestat.pipeline.vectors import open_vectors

START, N_PLACED = 7000, 2000


def timed(model, window, words):
    """Seconds for fit and for transform, and their results."""
    start = time.perf_counter()
    model.fit(window)
    fitted = time.perf_counter()
    placed = model.transform(words)
    return (fitted - start, time.perf_counter() - fitted), (model.embedding_, placed)


def largest_fit(window):
    """Seconds, and the whole process's peak resident memory in GB."""
    start = time.perf_counter()
    MLLE(n_neighbors=1000).fit(window)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--dim", type=int, help="a reduced dimension; by default it is kept")
    arguments = parser.parse_args()

    # Started first, since a process inherits its parent's peak.
    with ProcessPoolExecutor(1, get_context("spawn")) as alone:
        alone.submit(int).result()
        matrix = open_vectors(arguments.vectors).vectors.matrix
        # scikit-learn lets a copy of a point stand in for the point itself, so there are none.
        matrix = matrix[np.sort(np.unique(matrix, axis=0, return_index=True)[1])].astype(float)
        window, words = matrix[START : START + 1001], matrix[:N_PLACED]
        settings = {"n_neighbors": 500, "n_components": arguments.dim or matrix.shape[1]}
        MLLE(n_neighbors=5).fit(window[:20, :2])  # numba compiles, once after an install
        # Its dense solver is its fastest here: the default fills a sparse matrix entry by entry.
        models = [MLLE(**settings), LocallyLinearEmbedding(**settings, method="modified", eigen_solver="dense")]
        rounds = [[timed(model, window, words) for model in models] for _ in range(arguments.rounds)]

        print("| | notestat, s | scikit-learn, s | times as fast | largest difference in inner products |")
        print("| --- | --- | --- | --- | --- |")
        for at, name in enumerate(["`fit`", f"`transform`, {N_PLACED:,} words"]):
            ours, theirs = (statistics.median(results[side][0][at] for results in rounds) for side in (0, 1))
            a, b = (results[at] for _, results in rounds[-1])
            print(
                f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} | {np.abs(a @ a.T - b @ b.T).max():.0e} |"
            )
        if not arguments.dim:
            seconds, peak = alone.submit(largest_fit, matrix[START : START + 2001]).result()
            print(f"\n2,001 words with 1,000 neighbours: {seconds:.1f} s, and a peak of {peak:.2f} GB")


if __name__ == "__main__":
    main()
