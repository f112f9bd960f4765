"""Documents as text, HTML tables, DataFrames and charts. pandas and matplotlib are imported on first use."""

from docstore.display.charts import choose_chart
from docstore.display.drawing import draw
from docstore.display.extras import import_extra
from docstore.display.frames import data_frame
from docstore.display.tables import PAGE, counted, html_table, text_rows

__all__ = [
    "PAGE",
    "choose_chart",
    "counted",
    "data_frame",
    "draw",
    "html_table",
    "import_extra",
    "text_rows",
]
