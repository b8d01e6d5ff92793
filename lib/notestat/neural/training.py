"""The training loop. It can stop after any epoch and go on to the very same result."""

import copy
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from notestat.errors import InputError, RunError
from notestat.metrics.epochs import Epoch, best_epoch
from notestat.neural.batches import shuffled_batches
from notestat.schema import Ints
from notestat.store.location import Location
from notestat.store.stages import Stages

N = TypeVar("N", bound=nn.Module)

_MAX_GRADIENT_NORM = 5.0
_MIN_STEPS = 500  # before training may stop early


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
    """What the loop needs to know of a network and its data."""

    build: Callable[[], N]
    lengths: Ints  # of the training texts
    loss: Callable[[N, Ints], Tensor]  # of those rows
    validate: Callable[[N], float]  # higher is better


class _TrainingState(Generic[N]):
    """All that a checkpoint holds."""

    def __init__(self, network: N, learning_rate: float) -> None:
        self.network = network
        self.average = copy.deepcopy(network).eval()
        self.best = copy.deepcopy(network).eval()
        tuned = [values for values in network.parameters() if values.requires_grad]
        self.optimizer = torch.optim.AdamW(tuned, learning_rate, fused=True)
        self.history: list[Epoch] = []

    def save(self, checkpoint: Location) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        file = io.BytesIO()
        torch.save(state | {"history": self.history}, file)
        checkpoint.write_bytes(file.getvalue())

    def resume(self, checkpoint: Location, max_epochs: int) -> None:
        """Take up the checkpoint, unless it has gone past `max_epochs`."""
        state = torch.load(io.BytesIO(checkpoint.read_bytes()), weights_only=True)
        if len(state["history"]) > max_epochs:
            return
        self.history = state["history"]
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"network": self.network, "average": self.average, "best": self.best, "optimizer": self.optimizer}


def train_in(stages: Stages, method: str, inputs: object, task: Task[N], schedule: Schedule) -> tuple[N, list[Epoch]]:
    """What `train` returns, with its checkpoint in the work folder. `inputs` are all that went into `task`."""
    # Stopping only cuts the same run short, so a run with more epochs takes up one that had fewer.
    folder = stages.place_for("epochs", [inputs, replace(schedule, epochs=0)])[0]
    checkpoint = folder / "last.pt"
    title = f"Training {method}, from its last epoch" if checkpoint.exists() else f"Training {method}"
    with stages.step(title):
        return train(task, schedule, checkpoint, stages.report)


def train(
    task: Task[N], schedule: Schedule, checkpoint: Location, report: Callable[[str], None]
) -> tuple[N, list[Epoch]]:
    """The network as it was at its best epoch, and the history of all epochs.

    What is validated and kept is a moving average of the weights over about an epoch, which is steadier than they are.
    """
    with _seeded(schedule, 0):
        network = task.build().to(schedule.device)
    state = _TrainingState(network, schedule.learning_rate)
    if checkpoint.exists():
        state.resume(checkpoint, schedule.epochs)

    while not _is_done(state.history, schedule, len(task.lengths)):
        epoch = len(state.history) + 1
        loss = _train_epoch(state, task, schedule, epoch, report)
        if not np.isfinite(loss):
            raise InputError(f"Training diverged in epoch {epoch}. Its steps are too long. Lower --learning-rate.")
        state.history.append(Epoch(epoch=epoch, loss=loss, validation=task.validate(state.average)))
        if best_epoch(state.history) == epoch:
            state.best.load_state_dict(state.average.state_dict())
        state.save(checkpoint)
    return state.best, state.history


def take_step(loss: Tensor, optimizer: torch.optim.Optimizer) -> float:
    """The value of `loss`, after one step down its clipped gradient."""
    optimizer.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], _MAX_GRADIENT_NORM)
    optimizer.step()
    return loss.item()


def _train_epoch(
    state: _TrainingState[N], task: Task[N], schedule: Schedule, epoch: int, report: Callable[[str], None]
) -> float:
    """The mean loss of one pass over the training texts."""
    best_so_far = ""
    if state.history:
        best_so_far = f", best validation {max(row['validation'] for row in state.history):.3f}"
    total_loss = 0.0
    with _seeded(schedule, epoch) as random:
        batches = shuffled_batches(task.lengths, schedule.batch_size, random)
        for step, rows in enumerate(batches, start=1):
            report(f"epoch {epoch} of {schedule.epochs}, batch {step:,} of {len(batches):,}{best_so_far}")
            total_loss += len(rows) * take_step(task.loss(state.network, rows), state.optimizer)
            # At first the average spans a quarter of the steps taken, so that it soon forgets the random start.
            n_steps = (epoch - 1) * len(batches) + step
            span = min(len(batches), n_steps / 4 + 1)
            _move_towards(state.average, state.network, 1 / span)
    return total_loss / len(task.lengths)


def _is_done(history: list[Epoch], schedule: Schedule, n_texts: int) -> bool:
    n_epochs = len(history)
    if n_epochs >= schedule.epochs:
        return True
    # With few texts, the first epochs pass before a network has begun to learn.
    has_begun = n_epochs * n_texts >= _MIN_STEPS * schedule.batch_size
    return has_begun and n_epochs - best_epoch(history) >= schedule.patience


@torch.no_grad()
def _move_towards(average: nn.Module, network: nn.Module, share: float) -> None:
    for mean, latest in zip(average.parameters(), network.parameters(), strict=True):
        if latest.requires_grad:
            mean.lerp_(latest, share)


@contextmanager
def _seeded(schedule: Schedule, epoch: int) -> Iterator[np.random.Generator]:
    """NumPy's generator for one epoch, with torch's seeded from it. The caller's random state is left as it was."""
    random = np.random.default_rng([schedule.seed, epoch])
    gpus = [0] if schedule.device == "cuda" else []
    try:
        with torch.random.fork_rng(devices=gpus):
            torch.manual_seed(int(random.integers(2**62)))
            yield random
    except torch.OutOfMemoryError:
        raise RunError("The GPU ran out of memory. Lower --batch-size or --max-tokens.") from None
