"""From and to a stand-in for S3, on loopback and with dummy keys. Arrow reaches it; pyspark has no connector."""

import pandas as pd
import pytest
from pyarrow import fs

import notestat
from tests.processes import BIN, assert_same_tables, free_port, listening, started, wait_for

pytestmark = [pytest.mark.deployment, pytest.mark.usefixtures("spark")]

STUDY = """
out = "s3://notes/study"
work_dir = "work"
[defaults]
notes = "s3://notes/notes.csv"
cohort = "s3://notes/cohort.csv"
anchor = "diabetes"
vocab_size = 120
[steps]
predict = { command = "predict" }
score = { command = "score", model = "@predict" }
"""


@pytest.fixture(scope="module")
def store(synthetic, tmp_path_factory):
    port = free_port()
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
    }
    log = tmp_path_factory.mktemp("store") / "requests.log"
    server = [BIN / "moto_server", "--host", "127.0.0.1", "--port", str(port)]
    with pytest.MonkeyPatch.context() as patch, started(*server, log=log, **variables) as process:
        for name, value in variables.items():
            patch.setenv(name, value)
        wait_for(lambda: ("127.0.0.1", port) in listening(process))
        s3 = fs.S3FileSystem(endpoint_override=variables["AWS_ENDPOINT_URL"], allow_bucket_creation=True)
        s3.create_dir("notes")
        for name, file in {"notes": synthetic.notes, "cohort": synthetic.cohort}.items():
            with s3.open_output_stream(f"notes/{name}.csv") as stream:
                stream.write(pd.read_parquet(file).to_csv(index=False).encode())
        fs.copy_files(synthetic.notes, "notes/notes.parquet", destination_filesystem=s3)
        yield log


@pytest.mark.usefixtures("store")
def test_a_run(synthetic, tmp_path):
    expected = notestat.pmi(synthetic.notes, quiet=True)
    for overwrite in (False, True):
        notestat.pmi("s3://notes/notes.csv", "s3://notes/run", work_dir=tmp_path, overwrite=overwrite, quiet=True)
        assert_same_tables("s3://notes/run", expected)


@pytest.mark.usefixtures("store")
def test_a_study_and_its_rerun(synthetic, tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    study = notestat.run(tmp_path / "study.toml", quiet=True)
    expected = notestat.predict(synthetic.notes, cohort=synthetic.cohort, anchor="diabetes", vocab_size=120, quiet=True)
    found = notestat.load(study.steps["predict"])
    pd.testing.assert_frame_equal(found.metrics.drop(columns="dataset"), expected.metrics.drop(columns="dataset"))
    again = notestat.run(tmp_path / "study.toml", quiet=True)
    assert [step["skipped"] for step in again.record["steps"].values()] == [True, True]


def test_a_store_that_spark_cannot_open_is_named_before_a_note_is_copied_there(store):
    with pytest.raises(notestat.InputError, match=r"Spark cannot open S3.*hadoop-aws:3.*--work-dir"):
        notestat.pmi("s3://notes/notes.csv", "s3://notes/refused", quiet=True)
    written = [line for line in store.read_text().splitlines() if "/refused/private/work/" in line and "PUT" in line]
    assert any("probe-" in line for line in written)
    assert not any("/notes-" in line for line in written)


@pytest.mark.usefixtures("store")
def test_so_is_one_that_holds_parquet():
    with pytest.raises(notestat.InputError, match="Spark cannot open S3"):
        notestat.pmi("s3://notes/notes.parquet", quiet=True)
