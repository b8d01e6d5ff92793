"""The README and the manual. tests/deployment/test_manual.py runs the examples that are not run here."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import yaml

import notestat
from notestat.cli.app import build_app
from notestat.cli.flag_groups import MAIN_OPTIONS, SHARED_OPTIONS
from notestat.commands import COMMANDS, find_command
from notestat.text.copies import NoteReader
from notestat.text.reading import TextChoice
from notestat.text.tokenizer import Tokenizer, TokenRules
from scripts import pictures
from scripts.examples import FENCE, PAGES, ROOT, examples_of, follow
from scripts.reference import reference_pages

TOKENS = ROOT / "docs/reference/tokens.md"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose_of(page):
    return FENCE.sub("", page.read_text())


@each_page
def test_every_example_is_run_or_says_why_not(page):
    assert "```" not in prose_of(page)
    assert re.findall(r"\n\n    \S.*", prose_of(page)) == [], "an indented block would escape the tests"
    for example in examples_of(page):
        assert example.mark in ("", "output") or (example.mark in ("not run", "run by", "file") and example.remark)
        assert example.mark or example.is_run or example.language in ("text", "toml", "ini")
        assert example.mark != "run by" or (ROOT / example.remark).exists()
        if example.language == "text":
            assert not example.text.startswith(("notestat ", "python ", "make "))


@each_page
def test_every_command_line_has_flags_and_files_that_exist(page):
    """That holds for the examples that cannot be run too."""
    lines = [line for example in examples_of(page) if example.language == "sh" for line in example.command_lines()]
    for program, *arguments in (shlex.split(line, comments=True) for line in lines):
        if program == "notestat":
            build_app(arguments).parse_args(arguments, exit_on_error=False, print_error=False)
        if program == "make":
            assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
        for argument in arguments:
            assert not argument.startswith(("benchmarks/", "conf/", "jobs/")) or (ROOT / argument).exists()


@pytest.mark.parametrize("source", ["plain", "mimic", "omop", "fhir", "epic"])
def test_a_sources_commands_lead_from_its_export_to_a_report(source, exported, tmp_path):
    for file in exported.iterdir():
        (tmp_path / file.name).symlink_to(file)
    assert follow(ROOT / f"docs/sources/{source}.md", tmp_path) == []
    results = [notestat.load(folder) for folder in (tmp_path / "runs").iterdir()]
    compared = [result for result in results if result.record["command"] == "pmi"]
    assert compared
    for result in compared:
        assert Path(result.folder, "report.html").exists()
        assert result.word_contrast.set_index("word").log_rate_ratio["diabet"] > 0


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if heading:
            titles = re.findall(r"(?m)^#+ (.+)", prose_of(target))
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_every_page_that_the_code_names_exists():
    files = [file for folder in ("lib", "benchmarks", "conf", "scripts") for file in (ROOT / folder).rglob("*.*")]
    texts = [file.read_text() for file in files if file.suffix in (".py", ".txt", ".html", ".toml", ".conf")]
    named = set(re.findall(r"docs/[\w/-]+\.md", "".join(texts)))
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_one_command_makes_every_picture_and_each_is_shown_with_a_text():
    shown = [found for page in PAGES for found in re.findall(r"!\[(.*?)\]\(.*?([\w-]+)\.png\)", page.read_text())]
    stored = {file.stem for file in pictures.PICTURES.iterdir()}
    assert {name for _, name in shown} == stored == {*pictures.FIGURES, *pictures.SCREENSHOTS}
    assert all(text for text, _ in shown)


def test_the_reference_is_current():
    stale = [page.name for page, text in reference_pages().items() if page.read_text() != text]
    assert stale == [], "run `make generated`"


def test_every_file_that_a_command_writes_is_described():
    written_by_hand = set(ROOT.glob("docs/reference/*.md")) - set(reference_pages())
    text = "".join(page.read_text() for page in written_by_hand)
    files = {Path(file).name for name in COMMANDS for file in find_command(name).result._files()}
    assert [file for file in sorted(files) if file not in text] == []


def test_the_groups_of_flags_name_only_flags_that_exist():
    offered = {name: set(find_command(name).settings.offered()) for name in COMMANDS}
    for name, options in MAIN_OPTIONS.items():
        assert set(options.split()) <= offered[name]
    assert set(" ".join(SHARED_OPTIONS.values()).split()) <= set().union(*offered.values())


def test_the_site_builds_with_no_warning_and_loads_nothing_from_the_network(tmp_path):
    """Sphinx warns of a broken link, and of a page that index.md does not list."""
    sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", ROOT / "docs", tmp_path]
    built = subprocess.run(sphinx, capture_output=True, text=True)
    assert (built.returncode, built.stderr) == (0, "")
    assert "jackknif" in (tmp_path / "searchindex.js").read_text()
    for file in [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]:
        assert re.findall(r'(?:src="|<link [^>]*href="|url\(["\']?)(?:https?:)?//|@font-face', file.read_text()) == []


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == notestat.__version__


@pytest.mark.parametrize(("column", "preset"), [(1, "clinical"), (2, "paper")])
def test_the_table_of_presets(column, preset):
    rows = re.findall(r"^\| `(.+?)` \| `(.+?)` \| `(.+?)` \|$", TOKENS.read_text(), re.MULTILINE)
    found = Tokenizer(TokenRules(preset, stem=False)).read_terms(row[0] for row in rows)
    assert len(rows) > 5
    assert [" ".join(words) for words in found] == [row[column] for row in rows]


@pytest.mark.parametrize(("column", "assertions"), [(1, "mark"), (2, "affirmed")])
def test_the_table_of_marks(column, assertions):
    rows = re.findall(r"^\| ([^`]+\.) \| `(.+?)` \| `(.+?)` \|$", TOKENS.read_text(), re.MULTILINE)
    reader = NoteReader(Tokenizer(TokenRules(assertions=assertions)), TextChoice())
    found = reader.read(pa.array([row[0] for row in rows]), pa.array(["p"] * len(rows))).tokens.stems()
    assert len(rows) > 5
    assert [" ".join(words) for words in found] == [row[column] for row in rows]


@pytest.mark.usefixtures("spark")
def test_the_example_of_a_new_command_runs(notes, tmp_path):
    defined = {"__name__": __name__}
    for example in examples_of(ROOT / "CONTRIBUTING.md"):
        if example.is_run:
            exec(example.text, defined)
    defined["lengths"](notes, tmp_path, step=200)
    expected = notes.groupby(notes.text.str.len() // 200 * 200).patient_id.nunique()
    found = pd.read_parquet(tmp_path / "lengths.parquet").set_index("length").n_patients
    assert found.to_dict() == expected[expected >= 11].to_dict() != {}
