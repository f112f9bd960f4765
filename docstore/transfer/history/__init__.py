"""A collection's memory of what it has loaded, so that no record is counted twice.

Each record has a fingerprint (`fingerprints.py`). The fingerprints of a file, through its growth and
rotation, are a lineage (`lineages.py`). A new file is lined up with the lineages that its anchors point to
(`alignment.py`), and `rules.py` decides whether what they share is the same records or a coincidence.
A bookmark (`bookmarks.py`) saves reading the part of a file that has been read before.
"""

from docstore.transfer.history.recall import LoadHistory
from docstore.transfer.history.scanned_file import ScannedFile

__all__ = ["LoadHistory", "ScannedFile"]
