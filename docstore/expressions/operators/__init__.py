"""The expression operators, one module per family. Importing a module enters its operators in the table."""

from docstore.expressions.operators import (  # noqa: F401
    arithmetic,
    arrays,
    conversions,
    date_arithmetic,
    dates,
    logic,
    metadata,
    objects,
    powers,
    regexes,
    scripts,
    sets,
    strings,
    summaries,
)
