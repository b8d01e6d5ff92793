"""Whether this installation can do what was asked. It imports torch only to look for a GPU."""

from importlib.util import find_spec
from typing import Literal

from notestat.errors import InputError

Device = Literal["cpu", "cuda"]


def check_extras(*, network: str | None, is_pretrained: bool, device: Device) -> None:
    """Refuse a run that needs a package or a GPU that is missing. `network` is the method, if it runs in torch."""
    if is_pretrained:
        _require("A pretrained encoder", "bert", "torch", "transformers")
    if network:
        _require(f"The method {network}", "neural", "torch")
    if device == "cuda":
        _require("--device cuda", "neural", "torch")
        import torch

        if not torch.cuda.is_available():
            raise InputError(
                "--device cuda was given, and torch finds no GPU. This machine has none, or torch was built without "
                "CUDA. Use --device cpu, or install a CUDA build of torch."
            )


def _require(what: str, extra: str, *packages: str) -> None:
    missing = [name for name in packages if not find_spec(name)]
    if missing:
        raise InputError(
            f"{what} needs {' and '.join(missing)}, which this Python lacks. It is an extra, since it is large. "
            f"In notestat's folder, run: pip install '.[{extra}]'"
        )
