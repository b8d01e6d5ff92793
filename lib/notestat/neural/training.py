"""The training loop. It can stop after any epoch and go on to the very same result."""

import copy
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from notestat.errors import InputError, RunError
from notestat.schema import Ints
from notestat.store.location import Location
from notestat.store.stages import Stages

N = TypeVar("N", bound=nn.Module)

_BATCHES_SORTED_TOGETHER = 30
_TOKENS_A_BATCH = 1 << 14  # when a network is applied
_LARGEST_GRADIENT, _MIN_STEPS = 5.0, 500


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: int
    patience: int
    batch_size: int
    learning_rate: float
    seed: int
    device: str


@dataclass(frozen=True)
class Task(Generic[N]):
    build: Callable[[], N]
    lengths: Ints  # of the training texts
    loss: Callable[[N, Ints], Tensor]  # of those rows
    validate: Callable[[N], float]  # higher is better


def train_in(
    stages: Stages, method: str, inputs: object, task: Task[N], schedule: Schedule
) -> tuple[N, list[dict[str, float]]]:
    """`train`, with its last epoch kept in the work folder. `inputs` are all that went into `task`."""
    # Stopping only cuts the same run short, so a run with more epochs takes up one that had fewer.
    checkpoint = stages.place_for("epochs", [inputs, replace(schedule, epochs=0)])[0] / "last.pt"
    with stages.step(f"Training {method}{', from its last epoch' * checkpoint.exists()}"):
        return train(task, schedule, checkpoint, stages.report)


def train(
    task: Task[N], schedule: Schedule, checkpoint: Location, report: Callable[[str], None]
) -> tuple[N, list[dict[str, float]]]:
    """The network as it was at its best epoch, and each epoch's `loss` and `validation`.

    What is validated and kept is a moving average of the weights over about an epoch, which is steadier than they are.
    """
    with _seeded(schedule, 0):
        network = task.build().to(schedule.device)
    average, best = copy.deepcopy(network).eval(), copy.deepcopy(network).eval()
    tuned = [values for values in network.parameters() if values.requires_grad]
    optimizer = torch.optim.AdamW(tuned, schedule.learning_rate, fused=True)
    parts = {"network": network, "average": average, "best": best, "optimizer": optimizer}
    history = []
    saved = torch.load(io.BytesIO(checkpoint.read_bytes()), weights_only=True) if checkpoint.exists() else None
    if saved and len(saved["history"]) <= schedule.epochs:
        history = saved["history"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])  # type: ignore[attr-defined]

    while not _is_done(history, schedule, len(task.lengths)):
        epoch = len(history) + 1
        so_far = f", best validation {max(row['validation'] for row in history):.3f}" if history else ""
        with _seeded(schedule, epoch) as random:
            batches, total = _shuffled_batches(task.lengths, schedule.batch_size, random), 0.0
            for step, rows in enumerate(batches, start=1):
                report(f"epoch {epoch} of {schedule.epochs}, batch {step:,} of {len(batches):,}{so_far}")
                total += len(rows) * take_step(task.loss(network, rows), optimizer)
                _move_towards(average, network, 1 / min(len(batches), (epoch - 1) * len(batches) / 4 + step / 4 + 1))
        if not np.isfinite(total):
            raise InputError(f"Training diverged in epoch {epoch}. Its steps are too long. Lower --learning-rate.")
        history.append({"epoch": epoch, "loss": total / len(task.lengths), "validation": task.validate(average)})
        if best_epoch(history) == epoch:
            best.load_state_dict(average.state_dict())
        state = {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
        torch.save(state | {"history": history}, file := io.BytesIO())
        checkpoint.write_bytes(file.getvalue())
    return best, history


def best_epoch(history: list[dict[str, float]]) -> int:
    """Of equals the last, whose loss is lower."""
    return int(max(reversed(history), key=lambda row: row["validation"])["epoch"]) if history else 0


def take_step(loss: Tensor, optimizer: torch.optim.Optimizer) -> float:
    optimizer.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], _LARGEST_GRADIENT)
    optimizer.step()
    return loss.item()


def batches_by_length(lengths: Ints, n_tokens: int = _TOKENS_A_BATCH) -> Iterator[Ints]:
    """For applying a network, with little padding."""
    order, start = np.argsort(-lengths, kind="stable"), 0
    while start < len(order):
        size = max(1, n_tokens // max(int(lengths[order[start]]), 1))
        yield order[start : start + size]
        start += size


def _is_done(history: list[dict[str, float]], schedule: Schedule, n_texts: int) -> bool:
    # With few texts, the first epochs pass before a network has begun to learn.
    has_begun = len(history) * n_texts >= _MIN_STEPS * schedule.batch_size
    return len(history) >= schedule.epochs or (has_begun and len(history) - best_epoch(history) >= schedule.patience)


def _shuffled_batches(lengths: Ints, size: int, random: np.random.Generator) -> list[Ints]:
    """Texts of like length go together, so that little of the work is on padding."""
    order, batches = random.permutation(len(lengths)), []
    for pool in np.split(order, range(n_pooled := size * _BATCHES_SORTED_TOGETHER, len(order), n_pooled)):
        batches += np.split(pool[np.argsort(lengths[pool], kind="stable")], range(size, len(pool), size))
    return [batches[at] for at in random.permutation(len(batches))]


@torch.no_grad()
def _move_towards(average: nn.Module, network: nn.Module, share: float) -> None:
    for mean, latest in zip(average.parameters(), network.parameters(), strict=True):
        if latest.requires_grad:
            mean.lerp_(latest, share)


@contextmanager
def _seeded(schedule: Schedule, epoch: int) -> Iterator[np.random.Generator]:
    """The caller's own random state is left as it was."""
    random = np.random.default_rng([schedule.seed, epoch])
    try:
        with torch.random.fork_rng(devices=[0] if schedule.device == "cuda" else []):
            torch.manual_seed(int(random.integers(2**62)))
            yield random
    except torch.OutOfMemoryError:
        raise RunError("The GPU ran out of memory. Lower --batch-size or --max-tokens.") from None
