"""MongoDB's command documents. The Python API and the wire server both come through here."""

from docstore.commands.cursors import ResultStream
from docstore.commands.dispatch import check_read_level, open_cursor, run
from docstore.commands.table import COMMANDS

__all__ = ["COMMANDS", "ResultStream", "check_read_level", "open_cursor", "run"]
