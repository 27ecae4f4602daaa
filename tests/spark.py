"""One small Spark for all the tests that need it. It listens on loopback only, and has no web page."""

import sys
import warnings
from contextlib import contextmanager
from itertools import pairwise

import pytest

from harmolog.primitives.tables.write import write_table

SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    # So that a piece has several batches, and a group is cut by them.
    "spark.sql.execution.arrow.maxRecordsPerBatch": "7",
    # Jobs this small are over before compiling them pays.
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}
# PySpark leaves its sockets to the garbage collector, and doubts the version of pandas.
on_spark = [
    pytest.mark.spark,
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
    pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"),
]


@contextmanager
def small_spark():
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        from pyspark.sql import SparkSession

        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.config(map=SETTINGS).getOrCreate()
    yield session
    session.stop()


def in_parts(folder, cells, *cuts, format="csv"):
    """A folder of files, cut at these rows."""
    folder.mkdir(parents=True)
    for at, (start, end) in enumerate(pairwise([0, *cuts, cells.num_rows])):
        write_table(cells[start:end], folder / f"part-{at}.{format}")
    (folder / "_SUCCESS").touch()
    return folder
