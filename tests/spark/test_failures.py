import errno
import logging
import os
import threading
import traceback

import py4j.java_gateway
import pyarrow as pa
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

import notestat
from notestat.disclosure import IS_DEBUGGING
from notestat.errors import RunError
from notestat.spark.failures import WorkerError, in_worker, on_driver
from notestat.spark.transfer.batches import map_batches

NUMBERS = pa.schema({"n": pa.int64()})


def failing_frame(spark):
    def parse_number(batch):
        yield int(batch["text"][0].as_py())

    return map_batches(spark.createDataFrame([("SECRET",)], "text string"), parse_number, NUMBERS)


def test_a_kernels_error_has_its_stack_and_not_its_text(spark, capfd):
    with pytest.raises(RunError, match=r"ValueError at \w+\.py:\d+") as caught, on_driver():
        failing_frame(spark).collect()
    sparks_error = caught.value.__context__
    assert isinstance(sparks_error, PySparkException)
    assert "in parse_number" in str(sparks_error)
    assert "SECRET" not in f"{caught.value}{sparks_error}{capfd.readouterr()}"


def test_a_stage_that_was_defined_while_debugging_gives_the_text_too(spark):
    token = IS_DEBUGGING.set(True)
    frame = failing_frame(spark)
    IS_DEBUGGING.reset(token)
    with pytest.raises(RunError) as caught, on_driver():
        frame.collect()
    assert "SECRET" in str(caught.value.__context__)
    assert "SECRET" not in str(caught.value)


def test_a_kernels_stack_includes_what_led_to_its_error():
    def look_up(word):
        return {}[word]

    def kernel(word):
        try:
            look_up(word)
        except KeyError as error:
            raise ValueError(word) from error

    word = "SECRET"
    with pytest.raises(WorkerError, match=r"(?s)in look_up\nKeyError.*in kernel\nValueError") as caught, in_worker():
        kernel(word)
    assert word not in "".join(traceback.format_exception(caught.value))


def test_a_workers_full_disk_is_named(spark):
    def fill(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(RunError, match="A disk is full"), on_driver():
        map_batches(spark.range(1), fill, NUMBERS).collect()


@pytest.mark.parametrize("patient_id", [lambda: F.col("id").cast("int"), lambda: F.expr("cast(id as int)")])
def test_sparks_error_is_given_without_its_text(spark, capfd, monkeypatch, patient_id):
    handled = []
    monkeypatch.setattr(logging.Logger, "callHandlers", lambda _, record: handled.append(record.getMessage()))
    notes = spark.createDataFrame([("SECRET", "a b")], "id string, text string")
    spark.conf.set("spark.sql.ansi.enabled", True)  # as it is by default from Spark 4
    with pytest.raises(RunError, match="Its own message is withheld") as caught:
        notestat.pmi(notes.withColumn("patient_id", patient_id()))
    assert caught.value.__suppress_context__
    assert "SECRET" in str(caught.value.__context__)
    assert "SECRET" not in f"{caught.value}{capfd.readouterr()}{handled}"


def log_as_py4j(message):
    py4j.java_gateway.logger.error(message)
    logging.root.handle(logging.LogRecord("root", logging.ERROR, py4j.java_gateway.__file__, 1, message, None, None))


def test_the_callers_logging_goes_on(caplog):
    with on_driver():
        thread = threading.Thread(target=logging.error, args=["from a thread"])
        thread.start()
        thread.join()
        logging.getLogger("callers.module").warning("from a module")
        log_as_py4j("silenced")
    assert caplog.messages == ["from a thread", "from a module"]


def test_spark_is_silent_until_the_last_of_overlapping_calls_ends(caplog):
    first = on_driver()
    first.__enter__()
    with on_driver():
        first.__exit__(None, None, None)
        log_as_py4j("during")
    log_as_py4j("after")
    assert caplog.messages == ["after", "after"]
