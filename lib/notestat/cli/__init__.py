"""The command line: flags in, a summary out."""

import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import CycloptsError, UnusedCliTokensError

from notestat.cli.app import build_app
from notestat.cli.interrupts import stopping_spark
from notestat.errors import InputError, RunError
from notestat.spark.failures import describe


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a finished run must not fail on printing "Ménière"
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = sys.argv[1:] if arguments is None else arguments
        with stopping_spark():
            build_app(arguments)(arguments, exit_on_error=False, print_error=False)
    except UnusedCliTokensError as error:
        _fail(2, f"{error} A phrase, a pattern or a path with spaces needs quotes, and each anchor its own --anchor.")
    except CycloptsError as error:
        _fail(2, f"{error} See --help.")
    except InputError as error:
        _fail(2, str(error))
    except RunError as error:
        _fail(1, str(error))
    except KeyboardInterrupt:
        _fail(130, "Interrupted. The same command will take up the finished stages.")
    except Exception as error:
        _fail(1, f"A fault in notestat ({describe(error)}). Its text is withheld, since it can quote a note.")


def _fail(status: int, message: str) -> NoReturn:
    print(f"notestat: {message}", file=sys.stderr)
    sys.exit(status)
