import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import notestat
from notestat.cli import main
from notestat.commands import COMMANDS, find_command
from notestat.spark.transfer import driver

NOTES = "patient_id,text\n" + "".join(f"SECRET{k},SECRET cough and fever\n" for k in range(4))
COHORT = "patient_id,label\nSECRET0,1\nSECRET1,1\nSECRET2,0\nSECRET3,0\n"


@pytest.fixture
def refusal(spark, tmp_path, monkeypatch, capfd):
    def refusal(notes=NOTES, cohort=None, flags=""):
        monkeypatch.chdir(tmp_path)
        Path("notes.csv").write_text(notes)
        Path("cohort.csv").write_text(cohort or "")
        with pytest.raises(SystemExit) as exit_:
            main(f"pmi notes.csv --out run --quiet {'--cohort cohort.csv' if cohort else ''} {flags}".split())
        printed = capfd.readouterr()
        assert (exit_.value.code, printed.out, printed.err.count("\n")) == (2, "", 1)
        assert "secret" not in printed.err.lower()
        assert not Path("run/run.json").exists()
        return printed.err

    return refusal


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"flags": "--cohort nowhere.csv"}, "no file 'nowhere.csv'"),
        ({"flags": "--text-col body"}, "no column 'body'. Its columns are patient_id, text. .* --text-col"),
        ({"flags": "--note-col id"}, "no column 'id'"),
        ({"notes": "patient_id,text\n"}, "has no rows"),
        ({"notes": NOTES + 'p,"SECRET\n'}, "line 6 .* unclosed"),
        ({"notes": NOTES + ",SECRET\n ,SECRET\n"}, "2 notes have no value in 'patient_id'"),
        ({"notes": "patient_id,text\nSECRET,a b\nSECRET,c d\n"}, "a single patient"),
        ({"notes": "patient_id,text\nSECRET1,x y\nSECRET2,x\n"}, "A single patient has a pair"),
        ({"notes": "patient_id,text\nSECRET1,12\nSECRET2,\n"}, "holds no words"),
        ({"cohort": COHORT.replace(",1", ",0")}, "has 1 value .* a group is empty"),
        ({"cohort": COHORT.replace("SECRET3", "other")}, "The control group has a single patient"),
        ({"cohort": COHORT.replace("SECRET", "0")}, "both groups are empty"),
        ({"cohort": COHORT + "SECRET0,0\n"}, "1 patient is listed twice"),
        ({"cohort": COHORT + ",1\n"}, "1 row of cohort.csv has no value"),
        ({"cohort": COHORT.replace(",0", ",SECRET")}, "do not say which is the case"),
        ({"cohort": COHORT.replace(",0", ",")}, "2 patients have a blank 'label'"),
        ({"flags": "--anchor gout"}, "'gout' occurs nowhere"),
        ({"flags": "--anchor heart failure"}, "needs quotes"),
        ({"flags": "--patient-col text"}, "both the patient and the text"),
        ({"flags": "--work-dir run/work"}, "made to be shared"),
        ({"flags": "--window 0"}, "--window is not valid: it should be greater than or equal to 1"),
        ({"flags": "--window two"}, "--window"),
        ({"flags": "--encoding klingon"}, "--encoding is not valid"),
        ({"flags": "--windw 3"}, "--window"),
        ({"flags": "--master local[7]"}, "another master is already running"),
    ],
)
def test_bad_input_exits_2_with_one_message(refusal, given, message):
    assert re.search(message, refusal(**given))


def test_a_result_too_large_for_the_driver_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(driver, "MAX_ROWS", 4)
    assert "Raise --min-patients" in refusal(NOTES.replace("fever", "fever rash"), flags="--min-patients 1")


def test_the_demo_tells_one_story_in_reports_that_link_to_each_other(spark, tmp_path, capsys):
    main(["demo", "--out", str(tmp_path)])
    printed = capsys.readouterr().out
    metrics = notestat.load(tmp_path / "predict").metrics.query("model == 'combined' and split == 'test'")
    value = metrics.set_index("metric").value
    assert printed.startswith("Can the notes tell which patients have type 2 diabetes?\n")
    assert f"flagged {value['sensitivity']:.0%} of those" in printed
    assert f"an AUC of {value['auc']:.3f}" in printed
    assert notestat.load(tmp_path / "pmi").summary().splitlines()[0] in printed
    assert printed.endswith(f"The report: {tmp_path}/report.html\n")

    reports = set(tmp_path.glob("**/report.html"))
    assert len(reports) == 3
    for report in reports:
        paths = re.findall(r'<a href="([^"#]+)"', report.read_text())
        assert {(report.parent / path).resolve() for path in paths} | {report} == reports
    assert "These notes are synthetic" in (tmp_path / "predict/report.html").read_text()
    assert re.search(r"Too rare in controls to test \(\d+\): .*t2dm", notestat.load(tmp_path / "pmi").summary())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_keyword_is_a_flag(command, capsys):
    main([command, "--help"])
    flags = set(re.findall(r"--([a-z-]+)", capsys.readouterr().out))
    assert {name.replace("_", "-") for name in inspect.signature(getattr(notestat, command)).parameters} - flags <= set(
        find_command(command).settings.positional()
    )


def test_a_mistyped_keyword_gets_the_nearest():
    with pytest.raises(notestat.InputError, match=r"'vocabsize'\. The nearest is 'vocab_size'"):
        notestat.pmi("notes.csv", vocabsize=3)


def test_importing_the_package_does_nothing():
    probe = "import sys, notestat; print(sorted({'pyspark', 'pandas', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "[]\n"
