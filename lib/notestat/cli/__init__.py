"""The command line: flags in, a summary out."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NoReturn

from cyclopts import CycloptsError, UnusedCliTokensError

from notestat.cli.interrupts import stopping_spark
from notestat.cli.spark_commands import SPARK_COMMANDS
from notestat.errors import InputError, RunError
from notestat.garbage import sparing_garbage_collection
from notestat.spark.failures import describe
from notestat.spark.session.current import is_provided
from notestat.spark.session.early import starting_early

_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> None:
    is_the_program = arguments is None
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # a finished run must not fail on printing "Ménière"
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        starts_early = is_the_program and _will_start_spark(arguments)
        with stopping_spark(), starting_early() if starts_early else nullcontext():
            with sparing_garbage_collection() if is_the_program else nullcontext():
                from notestat.cli.app import build_app  # only now, since the imports take as long as Spark's start

                app = build_app(arguments)
            app(arguments, exit_on_error=False, print_error=False)
    except BrokenPipeError:
        _stop_printing()
    except UnusedCliTokensError as error:
        hint = "A phrase, a pattern or a path with spaces needs quotes, and each anchor its own --anchor."
        _fail(_BAD_INPUT, f"{error} {hint}")
    except CycloptsError as error:
        _fail(_BAD_INPUT, f"{error} See --help.")
    except KeyboardInterrupt:
        _fail(_INTERRUPTED, "Interrupted. The same command will take up the finished stages.")
    except Exception as error:
        _report(error, is_debugging="--debug" in arguments)


def _will_start_spark(arguments: Sequence[str]) -> bool:
    """Whether the command is sure to need a local Spark with the usual settings. A study file can name a master."""
    if len(arguments) == 0 or arguments[0] not in SPARK_COMMANDS or arguments[0] == "run":
        return False
    has_other_plans = any(argument.startswith(("--master", "--help", "-h", "--version")) for argument in arguments)
    return not has_other_plans and not is_provided(None)


def _stop_printing() -> None:
    """The reader of our output, such as `head`, has gone. Python would complain again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _report(error: Exception, *, is_debugging: bool) -> NoReturn:
    from notestat.runs.error_log import format_failure, log_failure, where_logged

    if is_debugging:
        print(format_failure(error, with_text=True), file=sys.stderr)
    if isinstance(error, InputError):
        _fail(_BAD_INPUT, str(error))
    log_failure(error, None, with_text=is_debugging)  # for one that came before or after the run
    if isinstance(error, RunError):
        _fail(_FAILED, f"{error} {where_logged(error)}")
    withheld = "" if is_debugging else " Its text is withheld, since it can quote a note; --debug shows it."
    _fail(_FAILED, f"A fault in notestat ({describe(error)}).{withheld} {where_logged(error)}")


def _fail(status: int, message: str) -> NoReturn:
    print(f"notestat: {message.rstrip()}", file=sys.stderr)
    sys.exit(status)
