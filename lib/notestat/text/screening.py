"""Passing over the notes that a regular expression cannot match. Looking for a few bytes is many times quicker."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from notestat.compiled import compiled
from notestat.schema import Bools, Bytes, Ints
from notestat.text.chunks import as_bytes

NOT_ASCII = "\x80"  # as a sign, it stands for any character that is not ASCII

_SIGN_LENGTH = 4
_HIGH_BIT = 0x80
_ALL_BUT_CASE = 0xDF


def have_any(texts: pa.Array, signs: Sequence[str]) -> Bools:
    """Which texts may hold one of `signs`, in any letter case. A sign is up to four characters of ASCII."""
    text, bounds = as_bytes(texts)
    found = np.zeros(len(texts), bool)
    values = np.zeros((len(signs), _SIGN_LENGTH), np.uint8)
    masks = np.zeros_like(values)
    for row, sign in enumerate(signs):
        for place, character in enumerate(sign):
            masks[row, place] = _mask_of(character)
            values[row, place] = ord(character) & masks[row, place]
    _find_signs(text, bounds, values, masks, found)
    return found


def replace_where(texts: pa.Array, signs: Sequence[str], pattern: str, replacement: str) -> pa.Array:
    """As `pc.replace_substring_regex`, for a pattern whose every match holds one of `signs`."""
    has_sign = have_any(texts, signs)
    if not has_sign.any():
        return texts
    replaced = pc.replace_substring_regex(texts.filter(has_sign), pattern, replacement)
    return pc.replace_with_mask(texts, has_sign, replaced)


def _mask_of(character: str) -> int:
    if character == NOT_ASCII:
        return _HIGH_BIT
    return _ALL_BUT_CASE if character.isalpha() else 0xFF


@compiled
def _find_signs(text: Bytes, bounds: Ints, values: Bytes, masks: Bytes, found: Bools) -> None:
    """Set `found` for each note at a byte of which a sign starts. The inner loop has no branch, so it is vectorised."""
    last_start = len(text) - _SIGN_LENGTH
    for note in range(len(found)):
        # A sign is read four bytes at a time, so a note at the very end is taken to have one.
        found[note] = bounds[note + 1] > last_start
        for sign in range(len(values)):
            if found[note]:
                break
            value_0, value_1, value_2, value_3 = values[sign]
            mask_0, mask_1, mask_2, mask_3 = masks[sign]
            least_mismatch = np.uint8(0xFF)
            for at in range(np.uint64(bounds[note]), np.uint64(bounds[note + 1])):
                mismatch = (text[at] & mask_0) ^ value_0
                mismatch |= (text[at + np.uint64(1)] & mask_1) ^ value_1
                mismatch |= (text[at + np.uint64(2)] & mask_2) ^ value_2
                mismatch |= (text[at + np.uint64(3)] & mask_3) ^ value_3
                least_mismatch = min(least_mismatch, np.uint8(mismatch))
            found[note] = least_mismatch == 0
