"""The columnar engine: plans, lowering to them, and running them. Only running one imports Polars."""

from docstore.columns.plan import Declined, Plan
from docstore.columns.run import Outcome, is_worthwhile, run_plan

__all__ = ["Declined", "Outcome", "Plan", "is_worthwhile", "run_plan"]
