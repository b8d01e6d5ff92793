"""Run the notebooks, and store their outputs, so that they can be read without running.

usage: python -m scripts.notebooks [NOTEBOOK ...]        (`make notebooks`)
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).resolve().parents[1] / "notebooks").glob("*.ipynb"))


def executed(file: Path, folder: Path, **kernel_options: Any) -> Any:
    """The notebook with new outputs, from a run in `folder`. Progress is left out, since it differs each time."""
    notebook = nbformat.read(file, as_version=4)  # type: ignore[no-untyped-call]
    client = NotebookClient(notebook, timeout=600, startup_timeout=300, record_timing=False)
    client.execute(cwd=str(folder), **kernel_options)
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or NOTEBOOKS):
        with tempfile.TemporaryDirectory() as temporary:
            nbformat.write(executed(path, Path(temporary)), path)  # type: ignore[no-untyped-call]
