import re
import shlex
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import notestat
from notestat.cli import main
from notestat.text.copies import NoteReader
from notestat.text.reading import TextChoice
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


@pytest.mark.parametrize("source", ["plain", "mimic", "omop", "fhir", "epic"])
def test_a_sources_commands_lead_from_its_export_to_a_report(source, exported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in exported.iterdir():
        Path(file.name).symlink_to(file)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / f"docs/sources/{source}.md").read_text(), re.DOTALL)
    commands = [shlex.split(line)[1:] for line in "".join(blocks).replace("\\\n", "").splitlines()]
    for command in commands:
        main(command)
    outs = [command[command.index("--out") + 1] for command in commands if command[0] == "pmi"]
    assert outs
    for out in outs:
        assert Path(out, "report.html").exists()
        assert notestat.load(out).word_contrast.set_index("word").log_rate_ratio["diabet"] > 0


def test_every_link_leads_to_a_page_and_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            titles = re.findall(r"(?m)^#+ (.+)", (page.parent / path if path else page).read_text())
            assert heading in ["", *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles)], page


@pytest.mark.parametrize(("column", "preset"), [(1, "clinical"), (2, "paper")])
def test_the_table_of_presets(column, preset):
    rows = re.findall(r"^\| `(.+?)` \| `(.+?)` \| `(.+?)` \|$", (ROOT / "docs/tokens.md").read_text(), re.MULTILINE)
    found = Tokenizer(TokenRules(preset, stem=False)).read_terms(row[0] for row in rows)
    assert len(rows) > 5
    assert [" ".join(words) for words in found] == [row[column] for row in rows]


@pytest.mark.parametrize(("column", "assertions"), [(1, "mark"), (2, "affirmed")])
def test_the_table_of_marks(column, assertions):
    rows = re.findall(r"^\| ([^`]+\.) \| `(.+?)` \| `(.+?)` \|$", (ROOT / "docs/tokens.md").read_text(), re.MULTILINE)
    reader = NoteReader(Tokenizer(TokenRules(assertions=assertions)), TextChoice())
    found = reader.read(pa.array([row[0] for row in rows]), pa.array(["p"] * len(rows))).tokens.stems()
    assert len(rows) > 5
    assert [" ".join(words) for words in found] == [row[column] for row in rows]


@pytest.mark.usefixtures("spark")
def test_the_example_of_a_new_command_runs(notes, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.DOTALL)
    defined = {"__name__": __name__}
    exec(example, defined)
    defined["lengths"](notes, tmp_path, step=200)
    expected = notes.groupby(notes.text.str.len() // 200 * 200).patient_id.nunique()
    found = pd.read_parquet(tmp_path / "lengths.parquet").set_index("length").n_patients
    assert found.to_dict() == expected[expected >= 11].to_dict() != {}
