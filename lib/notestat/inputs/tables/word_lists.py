"""Lists of words that a user keeps in a text file."""

from notestat.inputs.formats.text_files import open_text
from notestat.inputs.sources import existing
from notestat.store.location import PathLike


def read_word_list(path: PathLike, *, role: str, encoding: str) -> list[str]:
    """An entry a line."""
    with open_text(existing(path, role), encoding) as text:
        return [line.strip() for line in text if line.strip()]
