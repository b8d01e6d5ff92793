"""A damaged note is left out and counted. This is the rule for when it is the whole source that is wrong."""

from dataclasses import dataclass

from notestat.errors import InputError

_MANY = 100
_FEW_IN = 100


class DamagedNoteError(InputError):
    """One note cannot be read. The message is that for a source in which the others cannot be read either."""


class WrongEncodingError(DamagedNoteError):
    pass


def is_few(n_damaged: int, n_notes: int) -> bool:
    """Whether these are stray faults, and no sign of one that runs through the source: a single note, or 1%."""
    return n_damaged <= max(1, n_notes / _FEW_IN) and 2 * n_damaged < n_notes


@dataclass
class DamageTally:
    """The notes of one source whose text was read or could not be."""

    n_read: int = 0
    n_damaged: int = 0
    n_in_wrong_encoding: int = 0
    first_message: str = ""
    first_encoding_message: str = ""

    def add(self, error: DamagedNoteError) -> None:
        self.n_damaged += 1
        self.first_message = self.first_message or str(error)
        if isinstance(error, WrongEncodingError):
            self.n_in_wrong_encoding += 1
            self.first_encoding_message = self.first_encoding_message or str(error)

    def check(self) -> None:
        """Raises InputError if the damage is too widespread to be counted and passed over."""
        n_notes = self.n_read + self.n_damaged
        # A wrong encoding hits just the notes that have an accent or a curly quote, which are no random sample.
        if self.n_in_wrong_encoding > max(1, n_notes / _FEW_IN):
            raise _too_many(self.first_encoding_message, self.n_in_wrong_encoding, n_notes)
        is_mostly_damaged = self.n_damaged >= _MANY and self.n_damaged > self.n_read
        if is_mostly_damaged or (self.n_damaged and not self.n_read):
            raise _too_many(self.first_message, self.n_damaged, n_notes)


def _too_many(first_message: str, n_damaged: int, n_notes: int) -> InputError:
    if n_notes == 1:
        return InputError(first_message)
    return InputError(f"{first_message} In all, {n_damaged:,} of {n_notes:,} notes cannot be read.")
