"""Starting Spark, on the master that its own settings name."""

import os
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from harmolog.primitives.errors import InputError


@contextmanager
def spark_session() -> Iterator[Any]:
    """One that is running already is used, and left running."""
    if not find_spec("pyspark"):
        raise InputError("Spark is not installed. Install it with: pip install 'harmolog[spark]'")
    with ignoring_pandas():
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession

    running = SparkSession.getActiveSession()
    if not running and not shutil.which("java", path=f"{home}/bin" if (home := os.environ.get("JAVA_HOME")) else None):
        raise InputError(f"Spark needs Java 17 or newer, and there is none in {home or 'the PATH'}. Set JAVA_HOME.")
    # The tasks import Harmolog, which the first Python on the PATH may not have.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    session = running
    try:
        with ignoring_pandas():
            session = running or SparkSession.builder.appName("harmolog").getOrCreate()
        yield session
    except (Py4JError, PySparkException) as error:
        raise InputError(f"Spark failed, so nothing was written: {_cause(error)}") from error
    finally:
        if session and not running:
            session.stop()


@contextmanager
def ignoring_pandas() -> Iterator[None]:
    """PySpark doubts the version of pandas, which no row passes through."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*pandas", FutureWarning)
        yield


def _cause(error: Exception) -> str:
    """A trace of Python ends with its cause, and one of Java starts with it."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()] or [repr(error)]
    return " ".join(lines[:2] if hasattr(error, "java_exception") else lines[-1:])[:500]
