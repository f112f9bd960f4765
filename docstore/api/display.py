"""Looking at results, cursors and collections: as text, a table, a DataFrame, a file or a chart."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pymongo.errors import InvalidOperation

from docstore import display
from docstore.columns.table_sources import Found, table_of
from docstore.runtime.polars import why_unusable
from docstore.values.codec import Document

if TYPE_CHECKING:
    import polars

    from docstore import transfer


class Displayed:
    """Documents that can be looked at any number of times."""

    def _peek(self, limit: int | None = None) -> Iterable[Any]:
        """The first documents, or all, with none used up."""
        raise NotImplementedError

    def _caption(self) -> str:
        return ""

    def _documents(self) -> Iterable[Document]:
        """All the documents as they are stored, whatever the client's codec options, with none used up."""
        raise NotImplementedError

    def _map_text(self) -> str | None:
        """The JavaScript that made the keys, if it is known."""
        return None

    def __repr__(self) -> str:
        try:
            return display.text_rows(list(self._peek(display.PAGE + 1)), self._caption())
        except InvalidOperation:  # The client is closed.
            return object.__repr__(self)

    def _repr_html_(self) -> str:
        return display.html_table(list(self._peek(display.PAGE + 1)), self._caption())

    def to_pandas(self) -> Any:
        """A DataFrame, with a typed column for each field of a subdocument, compound key or value."""
        documents = self._documents()
        return display.data_frame(documents if isinstance(documents, Found) else self._peek())

    def to_polars(self) -> "polars.DataFrame":
        """A Polars DataFrame, with the columns and the types of an export to Parquet."""
        if reason := why_unusable():
            raise RuntimeError(reason)
        return table_of(self._documents()).to_polars()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The table of `to_polars()`, for DuckDB, pyarrow and any other reader of Arrow streams."""
        return self.to_polars().__arrow_c_stream__(requested_schema)

    def export(self, path: "transfer.Target", format: str | None = None, **options: Any) -> int:
        """Write the documents, and give their number. Formats and options are as in `Collection.export`."""
        from docstore import transfer

        return transfer.export(self._documents(), path, format, **options)

    def plot(
        self,
        value: str | Sequence[str] | None = None,
        *,
        top: int | None = None,
        title: str | None = None,
        first_month: int | None = None,
        ax: Any = None,
        **style: Any,
    ) -> Any:
        """Chart the values by key, and give the matplotlib Axes: lines over dates, or bars of the top keys.

        value: the field to draw, or several. Unset, the first that holds numbers.
        top: how many bars or lines to keep.
        first_month: 0 or 1, whichever January is in a key of year, month and day. Unset, it is inferred.
        style: matplotlib's keywords, such as `figsize`, `ylabel`, `ylim`, `yscale`, `color` and `linewidth`.
        """
        chart = display.choose_chart(self._peek(), value, top, first_month, self._map_text())
        return display.draw(chart, title, ax, **style)
