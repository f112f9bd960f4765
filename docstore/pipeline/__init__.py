"""The aggregation pipeline: stages compiled once, through which documents stream."""

from docstore.pipeline import stages  # noqa: F401 (fills the table)
from docstore.pipeline.accumulators import ACCUMULATORS
from docstore.pipeline.compiler import Pipeline
from docstore.pipeline.stage import STAGES
from docstore.pipeline.stages.windows import WINDOW_FUNCTIONS

__all__ = ["ACCUMULATORS", "STAGES", "WINDOW_FUNCTIONS", "Pipeline"]
