"""Rewrites the table of supported names in compatibility.md from the tables that the code runs on."""

import re
from pathlib import Path

from docstore import expressions, pipeline, query
from docstore.commands.table import COMMANDS

PAGE = Path(__file__).parent / "reference/compatibility.md"
TABLES = {
    "filters": query.FILTER_OPERATORS,
    "conditions on a field": query.FIELD_OPERATORS,
    "`$jsonSchema` keywords": query.SCHEMA_KEYWORDS,
    "projection": query.PROJECTION_OPERATORS,
    "updates": query.UPDATE_OPERATORS,
    "`$push` modifiers": query.PUSH_MODIFIERS,
    "pipeline stages": pipeline.STAGES,
    "accumulators": pipeline.ACCUMULATORS,
    "window functions": pipeline.WINDOW_FUNCTIONS,
    "expressions": expressions.EXPRESSIONS,
    "commands": COMMANDS,
}


def current_page() -> str:
    rows = [
        f"| {area} | {', '.join(f'`{name}`' for name in sorted(names))} |" for area, names in TABLES.items()
    ]
    table = "\n".join(["| area | names |", "| --- | --- |", *rows])
    generated = re.compile(r"(<!-- Generated .*?-->\n).*?(<!-- End)", re.DOTALL)
    return generated.sub(lambda match: f"{match[1]}\n{table}\n\n{match[2]}", PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
