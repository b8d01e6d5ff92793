import re
from pathlib import Path

import pytest

from notestat.cli import main
from notestat.text.tokenizer import Tokenizer, TokenRules

ROOT = Path(__file__).parents[1]


def test_the_readme_shows_what_the_main_job_prints(spark, shared, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    notes = str(shared / "data/medquad/medquad.csv.gz")
    main(["pmi", notes, "--patient-col", "doc_id", "--anchor", "diabetes", "--out", "runs/medquad"])
    assert capsys.readouterr().out in (ROOT / "README.md").read_text()


def test_the_python_example_runs(spark, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/running.md").read_text(), re.DOTALL)
    exec(example, {})
    assert "|diabet|" in capsys.readouterr().out


@pytest.mark.parametrize(("column", "preset"), [(1, "clinical"), (2, "paper")])
def test_the_table_of_presets(column, preset):
    rows = re.findall(r"^\| `(.+?)` \| `(.+?)` \| `(.+?)` \|$", (ROOT / "docs/tokens.md").read_text(), re.MULTILINE)
    found = Tokenizer(TokenRules(preset, stem=False)).read_terms(row[0] for row in rows)
    assert len(rows) > 5
    assert [" ".join(words) for words in found] == [row[column] for row in rows]
