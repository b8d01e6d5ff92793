"""A pretrained transformer as a fixed encoder: a text's vector is the mean of its last layer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
import transformers

from notestat.errors import InputError
from notestat.neural.batches import batches_by_length, lengths_of
from notestat.schema import Singles

_MAX_PIECE_LENGTH = 512
_TEXTS_AT_A_TIME = 1024
_TOKENS_PER_BATCH = 2048
_PROBE = "The patient was seen today for chest pain."


class Encoder:
    def __init__(self, name: str, device: str = "cpu", *, may_fetch: bool = True) -> None:
        """`name` is a folder, or a Hugging Face name. A model's own code is never run."""
        folder = Path(name).expanduser()
        source = str(folder) if folder.is_dir() else name
        options = {"trust_remote_code": False, "local_files_only": not may_fetch}
        self._device = device
        try:
            with _quiet():
                self._tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
                model = transformers.AutoModel.from_pretrained(source, **options)
            self._model = model.float().eval().to(device)
            n_positions = getattr(model.config, "max_position_embeddings", _MAX_PIECE_LENGTH)
            self._piece_length = min(self._tokenizer.model_max_length, n_positions, _MAX_PIECE_LENGTH)
            self.probe = self.encode([_PROBE])[0]  # tells this encoder from another
        except (OSError, ValueError, KeyError) as error:
            not_found = "could not be fetched" if may_fetch else "is not in the cache"
            raise InputError(
                f"The encoder {name!r} cannot be loaded ({type(error).__name__}). It is no folder with a text encoder "
                f"and its tokenizer, and {not_found}. Give its Hugging Face name or its folder with --pretrained."
            ) from None

    def check_is(self, probe: Singles) -> None:
        """Refuse to stand in for the encoder whose `probe` a model saved."""
        if probe.shape != self.probe.shape or not np.allclose(probe, self.probe, atol=1e-3):
            raise InputError(
                "This encoder is not the one that the model was trained with. Its vectors would mean other things. "
                "Name that one with --pretrained."
            )

    def encode(self, texts: Sequence[str], report: Callable[[str], None] = lambda _: None) -> Singles:
        """A vector of length 1 for each text. One that is longer than the encoder reads is read in pieces."""
        parts = []
        for start in range(0, len(texts), _TEXTS_AT_A_TIME):
            report(f"{start:,} of {len(texts):,} texts")
            parts.append(self._sum_states(list(texts[start : start + _TEXTS_AT_A_TIME])))
        sums = np.concatenate(parts)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    @torch.inference_mode()
    def _sum_states(self, texts: list[str]) -> Singles:
        """The last layer's states, added up over each text's tokens."""
        pieces = self._tokenizer(texts, truncation=True, max_length=self._piece_length, return_overflowing_tokens=True)
        tokens = pieces["input_ids"]
        text_of_piece = np.array(pieces["overflow_to_sample_mapping"])
        sums = np.zeros((len(texts), self._model.config.hidden_size), np.float32)
        for rows in batches_by_length(lengths_of(tokens), _TOKENS_PER_BATCH):
            with _quiet():
                batch = self._tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
            states = self._model(**batch.to(self._device)).last_hidden_state
            piece_sums = (states * batch["attention_mask"].unsqueeze(2)).sum(1)
            np.add.at(sums, text_of_piece[rows], piece_sums.cpu().numpy())
        return sums


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence transformers, which reports each head that a bare encoder has no use for."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    had_progress_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_progress_bars:
            logging.enable_progress_bar()
