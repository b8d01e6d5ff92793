"""Progress, on standard error: a live line on a terminal, and plain lines in a log or a notebook."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.live import Live
from rich.text import Text

_SECONDS_BETWEEN_LOG_LINES = 20


class Progress:
    def __init__(self, *, quiet: bool = False, background_detail: Callable[[], str] = str) -> None:
        self._quiet = quiet
        self._background_detail = background_detail
        self._detail = ""

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        self._detail = ""
        start = time.monotonic()

        def line() -> str:
            detail = self._detail or self._background_detail()
            elapsed = f"{time.monotonic() - start:.0f} s"
            return f"{title}: {detail}, {elapsed}" if detail else f"{title}: {elapsed}"

        is_live = sys.stderr.isatty() and not self._quiet
        with self._live(line) if is_live else self._logged(line):
            yield
        self.say(f"{title}: done in {time.monotonic() - start:.1f} s")

    def report(self, detail: str) -> None:
        self._detail = detail

    def skip(self, title: str) -> None:
        self.say(f"{title}: kept from an earlier run")

    def say(self, line: str) -> None:
        if self._quiet:
            return
        with suppress(BrokenPipeError):  # a run goes on when nobody reads its progress any more
            print(line, file=sys.stderr, flush=True)

    @contextmanager
    def _live(self, line: Callable[[], str]) -> Iterator[None]:
        console = Console(stderr=True)
        with Live(get_renderable=lambda: Text(line()), console=console, transient=True, redirect_stdout=False):
            yield

    @contextmanager
    def _logged(self, line: Callable[[], str]) -> Iterator[None]:
        finished = threading.Event()

        def keep_saying() -> None:
            while not finished.wait(_SECONDS_BETWEEN_LOG_LINES):
                self.say(line())

        threading.Thread(target=keep_saying, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
