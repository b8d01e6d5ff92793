import pytest

import notestat


@pytest.fixture(scope="session")
def larger(tmp_path_factory):
    """Enough notes for a stage to take a while."""
    return notestat.simulate(tmp_path_factory.mktemp("larger"), n_patients=400, n_notes=30_000, quiet=True)


@pytest.fixture(scope="session")
def pmi_of_larger(larger, spark):
    """The arguments, and what they give on the tests' own Spark."""
    arguments = [larger.notes, "--cohort", larger.cohort, "--anchor", "diabetes", "--out", "run"]
    return arguments, notestat.pmi(larger.notes, cohort=larger.cohort, anchor="diabetes", quiet=True)
