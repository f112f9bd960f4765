"""The expression operators, one module per family. Importing a module enters its operators in the table."""

from docstore.expressions.operators import arithmetic, logic

__all__ = ["arithmetic", "logic"]
