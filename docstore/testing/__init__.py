"""For tests of code that was written for MongoDB."""

from docstore.testing.patching import patch
from docstore.testing.reduce_laws import check_reduce
from docstore.testing.wrapping import wrap

__all__ = ["check_reduce", "patch", "wrap"]
