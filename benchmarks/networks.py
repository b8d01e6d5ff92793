"""One training step of each network at the paper's size: 942 codes and 2,500 tokens. The words are random.

usage: networks.py [--batch-size N] [--device cpu|cuda]
"""

import argparse
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import torch

from notestat.commands.code.settings import CodeSettings
from notestat.neural import coders, training

N_WORDS, N_CODES, N_TOKENS, N_STEPS = 30_000, 942, 2500, 7
N_TRAINING_RECORDS = 36_905  # seven tenths of the paper's 52,722


def time_steps(method: str, batch_size: int, device: str) -> tuple[float, float]:
    """The median seconds, and the process's peak resident memory in GB."""
    defaults = {
        name: CodeSettings.model_fields[name].default
        for name in ("dim", "filters", "filter_width", "dropout", "word_dropout")
    }
    shape, random = (
        coders.Shape(n_words=N_WORDS, n_codes=N_CODES, max_tokens=N_TOKENS, **defaults),
        np.random.default_rng(0),
    )
    batch = (
        list(random.integers(N_WORDS, size=(batch_size, N_TOKENS))),
        random.random((batch_size, N_CODES)) < 11 / N_CODES,
    )
    task = coders.coding_task(method, shape, batch, batch, None, is_frozen=False)
    network, seconds = task.build().to(device), []
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    for _ in range(N_STEPS):
        start = time.perf_counter()
        training.take_step(task.loss(network, np.arange(batch_size)), optimizer)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()

    print("| network | seconds a batch | peak GB | minutes an epoch, at most |\n| --- | --- | --- | --- |")
    for method in coders.NETWORKS:
        with ProcessPoolExecutor(1, get_context("spawn")) as alone:
            seconds, peak = alone.submit(time_steps, method, arguments.batch_size, arguments.device).result()
        minutes = seconds * N_TRAINING_RECORDS / arguments.batch_size / 60
        print(f"| `{method}` | {seconds:.2f} | {peak:.1f} | {minutes:.0f} |")


if __name__ == "__main__":
    main()
