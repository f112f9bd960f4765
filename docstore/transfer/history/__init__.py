"""What a collection has loaded, so that loading a file again inserts only its new records.

| file | holds |
| --- | --- |
| `load_history.py` | the steps of one load: scan each file, mark its loaded records, and remember it |
| `scanned_file.py`, `fingerprints.py` | a file as one 64-bit fingerprint for each record |
| `lineages.py` | the stored fingerprints of the files that were loaded before |
| `overlap.py` | where a file and an earlier one overlap end to end |
| `matching.py`, `names.py` | whether such an overlap counts, which depends on the two files' names |
| `edits.py` | files that look like an edited form of an earlier one |
| `options.py` | `again`, `origin` and `resume` |
| `bookmarks.py` | how far each file was read, so that only the new end of a grown log is scanned |
| `half_lines.py` | the documents made from log lines that were still being written |
| `format_1.py` | the loads of release 0.1.0, which kept no fingerprints |
"""

from docstore.transfer.history.load_history import LoadHistory
from docstore.transfer.history.options import RepeatOptions
from docstore.transfer.history.scanned_file import ScannedFile

__all__ = ["LoadHistory", "RepeatOptions", "ScannedFile"]
