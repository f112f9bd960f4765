"""Where Polars would crash or hang, a job takes the row engine."""

import os
import subprocess
import sys

import pytest

JOB = """
def job():
    import docstore
    from docstore.columns import threshold
    from docstore.runtime import polars
    threshold.WORTH_AN_IMPORT = threshold.WORTH_LOWERING = 1
    polars.PROBE_SECONDS = 0.2
    db = docstore.connect()
    db.things.insert_many({"n": n % 2} for n in range(10))
    result = db.things.mapReduce(lambda this: docstore.emit(this.n, 1), lambda key, values: sum(values))
    print([row["value"] for row in result], result.plan.engine, result.plan.reason, flush=True)
"""
FORK = """
import os, polars
polars.DataFrame({"n": [2, 1]}).group_by("n").len().sort("n")
if os.fork():
    os.wait()
else:
    job()
    os._exit(0)
"""
OLD_PROCESSOR = """
import _polars_runtime_32, importlib.util, sys, pathlib
_polars_runtime_32.BUILD_FEATURE_FLAGS = "+avx2"
file = pathlib.Path(importlib.util.find_spec("polars").origin).with_name("_cpu_check.py")
spec = importlib.util.spec_from_file_location("polars._cpu_check", file)
check = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(check)
check._read_cpu_flags = lambda: {"avx2": False}
job()
assert "_polars_runtime_32._polars_runtime" not in sys.modules
"""


def output_of(script):
    return subprocess.run(
        [sys.executable, "-c", JOB + script], capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("first", ["", "import docstore"])
def test_a_fork_of_a_parent_that_used_polars(first):
    output = output_of(first + FORK)
    assert output.startswith("[5, 5] rows") and "'spawn'" in output


def test_a_processor_without_avx2():
    output = output_of(OLD_PROCESSOR)
    assert output.startswith("[5, 5] rows") and "rtcompat" in output
