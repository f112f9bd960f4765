"""When columns are worth their start. A small job asks only this, and so never imports Polars."""

import sys

from docstore.plans.plan import Declined
from docstore.runtime import polars

# Columns are faster from this many documents: if Polars has still to be imported, and if it is ready.
WORTH_AN_IMPORT = 100_000
WORTH_LOWERING = 20_000


class Slower(Declined):
    """Rows would be faster, so it is no use to offer columns fewer documents at a time."""


def is_worthwhile(documents: float) -> bool:
    return documents >= (WORTH_LOWERING if "polars" in sys.modules else WORTH_AN_IMPORT)


def require_polars() -> None:
    if obstacle := polars.why_unusable():
        raise Declined(obstacle)
