"""The examples of the README and the manual: finding them, and running them as a reader would.

An example is a fenced block. A comment on the line before its fence can say more of it:

    <!-- not run: needs a cluster -->           the tests cannot run it, for that reason
    <!-- run by: tests/test_this.py -->         that test runs it
    <!-- file: study.toml -->                   it is the content of that file
    <!-- output -->                             its lines are among those that the example before it prints
"""

import io
import re
import shlex
import subprocess
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from notestat.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
FENCE = re.compile(r"^(?:<!-- ([^:\n]+?)(?:: (.+?))? -->\n)?```(\w*)\n(?s:(.*?))^```$", re.MULTILINE)
_ACTIVATE = "source .venv/bin/activate"  # this process has its environment already


@dataclass(frozen=True)
class Example:
    mark: str
    remark: str  # what follows the mark's colon
    language: str
    text: str

    @property
    def is_run(self) -> bool:
        return self.language in ("sh", "python") and not self.mark

    def command_lines(self) -> list[str]:
        lines = self.text.replace("\\\n", "").splitlines()
        return [line for line in lines if shlex.split(line, comments=True)]

    def missing_from(self, printed: str) -> list[str]:
        """The lines of a quoted output that were not printed. A line of three dots stands for those left out."""
        printed_lines = {"...", "", *(line.rstrip() for line in printed.splitlines())}
        return [line for line in self.text.splitlines() if line not in printed_lines]


def examples_of(page: Path) -> list[Example]:
    return [Example(*parts) for parts in FENCE.findall(page.read_text())]


def follow(page: Path, folder: Path) -> list[str]:
    """Run the page's examples in `folder`, in this process. Returns the quoted lines that they did not print."""
    names: dict[str, object] = {"__name__": __name__}
    printed = ""
    misquoted = []
    with chdir(folder):
        for example in examples_of(page):
            if example.is_run:
                printed = _run(example, names)
            elif example.mark == "file":
                Path(example.remark).write_text(example.text)
            elif example.mark == "output":
                misquoted += example.missing_from(printed)
    return misquoted


def _run(example: Example, names: dict[str, object]) -> str:
    with redirect_stdout(io.StringIO()) as output:
        if example.language == "python":
            exec(example.text, names)
        else:
            for line in example.command_lines():
                _run_line(line)
    return output.getvalue()


def _run_line(line: str) -> None:
    program, *arguments = shlex.split(line, comments=True)
    if program == "notestat":
        main(arguments)  # so that all examples share one Spark
    elif line != _ACTIVATE:
        print(subprocess.run(["bash", "-c", line], check=True, capture_output=True, text=True).stdout, end="")
