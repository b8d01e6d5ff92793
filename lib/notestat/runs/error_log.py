"""The log that an unexpected failure leaves. It has the stack, and the errors' own text only under --debug."""

import os
import re
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import suppress

from notestat.errors import InputError, RunError
from notestat.store.location import Location
from notestat.store.run_folder import write_log

_NOTE = "The whole stack is in "
# Spark gives its own stack, and its workers', as lines of its message.
_FRAME = re.compile(r'\s*(at [\w.$/<>]+\([\w.$ :]*\)|File "[^"]+\.py", line \d+, in [\w<>]+)')


def log_failure(error: BaseException, run_folder: Location | None, *, with_text: bool) -> None:
    """Write the log, unless `error` has one, and say where in a note on `error`.

    It goes under the run folder's private/. With no folder that can take it, it is a temporary file of this user's.
    """
    if where_logged(error):
        return
    log = format_failure(error, with_text=with_text)
    with suppress(OSError):  # a full disk must not hide the error that it caused
        place = _write_in_run(log, run_folder) or _write_temporary(log)
        error.add_note(f"{_NOTE}{place}.")


def where_logged(error: BaseException) -> str:
    """The sentence that names the error's log, or "" if it has none."""
    return next((note for note in getattr(error, "__notes__", []) if note.startswith(_NOTE)), "")


def format_failure(error: BaseException, *, with_text: bool) -> str:
    """The stack of `error` and of each error that led to it, the earliest first."""
    stacks = [_format_one(each, with_text) for each in _with_causes(error)]
    return "\nThat led to:\n\n".join(reversed(stacks))


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _format_one(error: BaseException, with_text: bool) -> str:
    stack = "".join(traceback.format_tb(error.__traceback__))
    kind = type(error).__name__
    if with_text or isinstance(error, InputError | RunError):
        return f"{stack}{kind}: {error}\n"
    frames = [line for line in str(error).splitlines() if _FRAME.fullmatch(line)]
    withheld = f"{kind}: its text is withheld, since it can quote a note. --debug shows it."
    return "\n".join([stack + withheld, *frames, ""])


def _write_in_run(log: str, run_folder: Location | None) -> str | None:
    if run_folder is None:
        return None
    try:
        return str(write_log(run_folder, log))
    except (OSError, InputError):
        return None


def _write_temporary(log: str) -> str:
    descriptor, path = tempfile.mkstemp(prefix="notestat-error-", suffix=".log")
    with os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(log)
    return path
