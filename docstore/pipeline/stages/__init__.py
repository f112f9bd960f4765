"""The stages, one module per family. Importing a module enters its stages in the table."""

from docstore.pipeline.stages import densify, grouping, joins, output, statistics, streaming, windows  # noqa: F401
