import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

import notestat
from notestat.spark.session import get_session

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def spark():
    session = get_session("local[2]")
    # Batches this small cut through patients and tiles, as real ones do at scale.
    session.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 97)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def shared():
    if not os.environ.get("NOTESTAT_SHARED"):
        pytest.skip("NOTESTAT_SHARED is not set")
    return Path(os.environ["NOTESTAT_SHARED"])


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    return notestat.simulate(tmp_path_factory.mktemp("synthetic"), n_patients=90, n_notes=500, seed=1, quiet=True)


@pytest.fixture
def notes(synthetic):
    return pd.read_parquet(synthetic.notes)


@pytest.fixture
def cohort(synthetic):
    return pd.read_parquet(synthetic.cohort)
