"""Where a job's map runs. Each runner is a `protocol.Runner`."""

from pkgutil import resolve_name
from typing import Any

RUNNERS = {
    "columns": "docstore.mapreduce.runners.on_columns:OnColumns",
    "process": "docstore.mapreduce.runners.in_process:InProcess",
    "cores": "docstore.mapreduce.runners.cores:Cores",
    "dask": "docstore.mapreduce.runners.cluster:Cluster",
}
"""The class for each `Placement.runner`."""


def runner_class(name: str) -> Any:
    """The class is imported when a job first needs it, so a small job imports neither Polars nor Dask."""
    return resolve_name(RUNNERS[name])
