import ast
import re

import nbformat
import pytest

from scripts.notebooks import NOTEBOOKS, executed
from tests.processes import environment

pytestmark = pytest.mark.deployment
each_notebook = pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@each_notebook
def test_a_notebook_is_stored_with_its_outputs_and_no_path_of_a_machine(file):
    assert all(cell.outputs for cell in code_cells(nbformat.read(file, as_version=4)))
    assert re.findall(r"/(?:tmp|home|root|Users|var|work)/\w+", file.read_text()) == []
    assert file.stat().st_size < 300_000


@each_notebook
def test_a_notebook_runs_and_defines_no_logic(file, tmp_path):
    cells = code_cells(executed(file, tmp_path, env=environment()))
    assert all(cell.outputs for cell in cells)
    assert "Empty DataFrame" not in str([cell.outputs for cell in cells])
    nodes = [node for cell in cells for node in ast.walk(ast.parse(cell.source))]
    assert not any(isinstance(node, ast.FunctionDef | ast.ClassDef | ast.For | ast.Lambda) for node in nodes)
