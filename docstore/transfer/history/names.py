"""Which file names are related, as those of one log are through rotation, backup and compression."""

import os
import re
from pathlib import Path

from docstore.formats.paths import without_compression
from docstore.transfer.history.fingerprints import fingerprint

# Hadoop's part-00001 and a server's web-1 are not rotated, so a dash counts only before a date.
_DATE = r"[._-]\d{4}-?\d\d-?\d\d[\dT_:-]*"
_ROTATION = re.compile(rf"(?:\.\d{{1,10}}|{_DATE}|\.bak|\.old|\.orig|~)+$|{_DATE}(?:\.\d+)?(?=\.log$)")
# What a browser adds to a second download: "orders (1).csv", or "orders(1).csv" in Firefox.
_DOWNLOAD_NUMBER = re.compile(r" ?\(\d{1,3}\)(?=\.|$)")
_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}(?!\d)")


def family_of(path: Path) -> int:
    """A number that files share if, and only if, their names are related.

    In one folder, `a.log`, `a.log.1`, `a.log.2.gz`, `a-2024-03-05.log` and `a (1).log` are one family.
    """
    name = without_compression(_DOWNLOAD_NUMBER.sub("", path.name[-255:]))
    # Brackets keep the address in "log.10.0.0.1" from being read as four rotations.
    name = _ROTATION.sub("", _ADDRESS.sub(r"(\g<0>)", name))
    return fingerprint(os.fsencode(Path(path.parent.resolve(), name)))
