"""The errors that a user is meant to read. None holds note text or a patient id."""


class InputError(ValueError):
    """Bad input. The message gives the fact, the reason and the fix."""


class RunError(RuntimeError):
    """The input may be fine, but Java, Spark or the machine could not do the work."""


def plural(n: int, one: str, many: str) -> str:
    return f"{n:,} {one if n == 1 else many}"
