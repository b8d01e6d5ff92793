"""Lists of words that a user keeps in a text file."""

from notestat.errors import InputError
from notestat.inputs.formats.text_files import open_text
from notestat.inputs.sources import existing
from notestat.store.location import PathLike


def read_word_list(path: PathLike, *, role: str) -> list[str]:
    """The entries, one a line."""
    entries = [line.strip() for line in read_utf_8(path, role=role).splitlines()]
    return [entry for entry in entries if entry]


def read_utf_8(path: PathLike, *, role: str) -> str:
    """The text of a file of words. It is UTF-8, whatever the notes' encoding."""
    file = existing(path, role)
    not_utf_8 = InputError(
        f"{file} is not UTF-8 text. It was given as the {role}, and read wrongly its words would match nothing. "
        "Save it as UTF-8: --encoding is for the notes alone."
    )
    with open_text(file, "utf-8") as text:
        try:
            content = text.read()
        except UnicodeError:
            raise not_utf_8 from None
    if "\0" in content:  # UTF-16 with no byte-order mark
        raise not_utf_8
    return content
