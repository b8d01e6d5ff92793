import pytest

import notestat
from tests.deployment.every_command import write_study


@pytest.fixture(scope="session")
def larger(tmp_path_factory):
    """Enough notes for a stage to take a while."""
    return notestat.simulate(tmp_path_factory.mktemp("larger"), n_patients=400, n_notes=30_000, quiet=True)


@pytest.fixture(scope="session")
def pmi_of_larger(larger, spark):
    """The arguments, and what they give on the tests' own Spark."""
    arguments = [larger.notes, "--cohort", larger.cohort, "--anchor", "diabetes", "--out", "run"]
    return arguments, notestat.pmi(larger.notes, cohort=larger.cohort, anchor="diabetes", quiet=True)


@pytest.fixture(scope="session")
def study(exported, tmp_path_factory):
    """A study file with every Spark command, and what it gives on the tests' own Spark."""
    folder = tmp_path_factory.mktemp("study")
    file = write_study(folder / "study.toml", exported)
    return file, notestat.run(file, folder / "local", quiet=True)
