"""The aggregation pipeline: stages compiled once, through which documents stream."""

from docstore.pipeline import stages  # noqa: F401 (fills the table)
from docstore.pipeline.accumulators import ACCUMULATORS
from docstore.pipeline.compiler import aggregate
from docstore.pipeline.stage import STAGES

__all__ = ["ACCUMULATORS", "STAGES", "aggregate"]
