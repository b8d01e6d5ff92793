import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

import notestat
from notestat.spark.session.current import get_session
from tests import exports, planted

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def spark():
    session = get_session("local[2]")
    # Batches this small cut through patients and tiles, as real ones do at scale.
    session.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 97)
    # On tables this small, planning and compiling take all the time. Other processes' Sparks keep the defaults.
    session.conf.set("spark.sql.shuffle.partitions", 3)
    session.conf.set("spark.sql.codegen.wholeStage", False)
    session.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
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


@pytest.fixture(scope="session")
def split_cohort(synthetic):
    cohort = pd.read_parquet(synthetic.cohort)
    return cohort.assign(split=(cohort.groupby("label").cumcount() % 3).map({0: "test", 1: "train", 2: "train"}))


@pytest.fixture(scope="session")
def predict_on(spark, tmp_path_factory):
    def predict_on(notes, cohort, **options):
        usual = {"anchor": "diabetes", "covariates": "sex,bmi", "vocab_size": 120, "quiet": True}
        return notestat.predict(notes, tmp_path_factory.mktemp("predict"), cohort=cohort, **usual | options)

    return predict_on


@pytest.fixture(scope="session")
def predicted(predict_on, synthetic, split_cohort):
    return predict_on(synthetic.notes, split_cohort)


@pytest.fixture(scope="session")
def records(synthetic):
    return exports.as_records(pd.read_parquet(synthetic.notes), pd.read_parquet(synthetic.cohort))


@pytest.fixture(scope="session")
def exported(records, spark, tmp_path_factory):
    """A folder with every source's files."""
    folder = tmp_path_factory.mktemp("exports")
    for write in exports.SOURCES.values():
        write(folder, *records)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with a BERT of random weights, which reads 12 tokens at a time."""
    import torch
    import transformers

    folder, words = tmp_path_factory.mktemp("encoder"), [*planted.FILLERS, *planted.SIGNS.values()]
    vocabulary = {word: at for at, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    transformers.BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(vocabulary), max_position_embeddings=12, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def planted_vectors(tmp_path_factory):
    return planted.write_vectors(tmp_path_factory.mktemp("vectors") / "vectors.txt")
