import ast

import nbformat
import pytest
from nbclient import NotebookClient

from tests.processes import ROOT, environment

pytestmark = pytest.mark.deployment


@pytest.mark.parametrize("name", ["1-pairs", "2-prediction", "3-vectors"])
def test_a_notebook_runs_and_defines_no_logic(name, tmp_path):
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    nodes = [node for cell in cells for node in ast.walk(ast.parse(cell.source))]
    assert not any(isinstance(node, ast.FunctionDef | ast.ClassDef | ast.For | ast.Lambda) for node in nodes)

    NotebookClient(notebook, timeout=600, startup_timeout=300).execute(cwd=str(tmp_path), env=environment())
    nbformat.write(notebook, tmp_path / "executed.ipynb")
    shown = [[output for output in cell.outputs if output.get("name") != "stderr"] for cell in cells]
    assert all(shown)
    assert "Empty DataFrame" not in str(shown)
