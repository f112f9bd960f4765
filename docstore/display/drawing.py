"""Drawing a chart with matplotlib. All text comes from data, so none is typeset as mathematics."""

import math
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import partial
from typing import Any

from docstore.display.charts import Chart, Series
from docstore.display.extras import import_extra
from docstore.display.tables import shortened
from docstore.display.timeline import step_numbers

LABEL_CHARACTERS = 45
MAX_MARKED_POINTS = 60

Style = dict[str, Any]

_FIGURE_KEYWORDS = ("figsize", "dpi")
_AXES_KEYWORDS = ("xlabel", "ylabel", "xlim", "ylim", "xscale", "yscale")


def draw(chart: Chart, title: str | None = None, ax: Any = None, **style: Any) -> Any:
    """Draw the chart, and give its Axes. Keywords that the figure and axes do not take style the data."""
    pyplot = import_extra("matplotlib.pyplot", "notebook", "plot()")
    of_figure, of_axes = (
        {name: style.pop(name) for name in names if name in style}
        for names in (_FIGURE_KEYWORDS, _AXES_KEYWORDS)
    )
    is_sideways = chart.kind == "top bars"
    if ax is None:
        bars = sum(len(series.heights) for series in chart.series)
        height = min(1.4 + 0.22 * max(bars, 3), 30) if is_sideways else 4
        _, ax = pyplot.subplots(**{"figsize": (9, height), **of_figure}, layout="constrained")
    elif of_figure:
        raise ValueError(
            f"{min(of_figure)}= is for a new figure: with ax=, pass it to pyplot.subplots instead"
        )
    ax.set(**{name: of_axes.pop(name) for name in ("xscale", "yscale") if name in of_axes})
    handles = _DRAWERS[chart.kind](ax, chart.series, style) if chart.series else []
    key_axis, value_axis = (ax.yaxis, ax.xaxis) if is_sideways else (ax.xaxis, ax.yaxis)
    key_axis.set_label_text(_printable(chart.key_label), parse_math=False)
    value_axis.set_label_text(_printable(chart.value_label), parse_math=False)
    value_axis.set_major_formatter(lambda number, _: f"{number:,.12g}")
    if value_axis.get_scale() == "linear" and all(height.is_integer() for height in _heights(chart.series)):
        value_axis.get_major_locator().set_params(integer=True)
    value_axis.grid(alpha=0.3)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_title(_printable(chart.title, 100) if title is None else title, parse_math=False)
    if "label" in style:
        ax.legend()
    elif len(handles) > 1 or chart.series_label:
        _add_legend(ax, handles, chart)
    ax.set(**of_axes)
    return ax


def _lines(ax: Any, all_series: list[Series], style: Style) -> list[Any]:
    grid = sorted({position for series in all_series for position in series.positions})
    places = dict(zip(grid, step_numbers(grid), strict=True))
    cbook = import_extra("matplotlib.cbook", "notebook", "plot()")
    style = cbook.normalize_kwargs(style, import_extra("matplotlib.lines", "notebook", "plot()").Line2D)
    lines = []
    for series in all_series:
        positions, heights = zip(*_with_gaps(series, places), strict=True)
        is_marked = len(grid) <= MAX_MARKED_POINTS or len(positions) > len(series.positions)
        marker = "o" if is_marked or len(positions) == 1 else ""
        lines += ax.plot(
            positions, heights, **{"marker": marker, "markersize": 3, "label": series.name, **style}
        )
    if ax.get_yscale() == "linear" and 0 <= ax.dataLim.y0 <= ax.dataLim.y1:
        ax.set_ylim(0, 1.05 * ax.dataLim.y1 or 1)
    if isinstance(grid[0], datetime):
        _mark_dates(ax, grid)
    else:
        _mark_whole_numbers(ax)
    return lines


def _with_gaps(series: Series, places: dict[Any, int]) -> Iterator[tuple[Any, float]]:
    """A line breaks at a step of time for which it has no row, so that it invents no value."""
    previous = None
    for position, height in zip(series.positions, series.heights, strict=True):
        if previous is not None and places[position] > places[previous] + 1:
            yield position, math.nan
        yield position, height
        previous = position


def _mark_dates(ax: Any, grid: list[datetime]) -> None:
    dates = import_extra("matplotlib.dates", "notebook", "plot()")
    zone = grid[0].tzinfo
    if len(grid) == 1:
        ax.set_xlim(grid[0] - timedelta(days=1), grid[0] + timedelta(days=1))
    # Left to itself, matplotlib puts hours between a few days, and crowds the ticks at a month's end.
    days = (grid[-1] - grid[0]).days
    is_daily = all(moment.time() == time() for moment in grid)
    if days < 200 and len(grid) > 1 and is_daily and all(moment.day == 1 for moment in grid):
        locator = dates.MonthLocator(tz=zone)
    elif days < 130 and (is_daily or days > 3):
        locator = dates.DayLocator(interval=days // 8 + 1, tz=zone)
    else:
        locator = dates.AutoDateLocator(zone)
    ax.xaxis.set_major_locator(locator)
    formatter = dates.ConciseDateFormatter(locator, zone)
    # Its corner note names only the last tick's month or day, which may be the one after the data.
    formatter.formats[2] = formatter.zero_formats[2] = formatter.zero_formats[3] = "%b %d"
    formatter.offset_formats[2] = "%Y"
    formatter.offset_formats[3] = f"{grid[0]:%Y-%m-%d}" if grid[0].date() == grid[-1].date() else "%Y"
    ax.xaxis.set_major_formatter(formatter)


def _mark_whole_numbers(ax: Any) -> None:
    if ax.get_xscale() == "linear":
        ax.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    ax.xaxis.set_major_formatter("{x:.0f}")


def _ordered_bars(ax: Any, all_series: list[Series], style: Style) -> list[Any]:
    _mark_whole_numbers(ax)
    return _side_by_side(
        partial(ax.bar, **{"width": 0.8 / len(all_series), **style}), all_series[0].positions, all_series
    )


def _top_bars(ax: Any, all_series: list[Series], style: Style) -> list[Any]:
    labels = list(map(_printable, all_series[0].positions))
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    return _side_by_side(
        partial(ax.barh, **{"height": 0.8 / len(all_series), **style}), list(range(len(labels))), all_series
    )


def _side_by_side(add_bars: Any, centres: list[int], all_series: list[Series]) -> list[Any]:
    width = 0.8 / len(all_series)
    return [
        add_bars([centre - 0.4 + (place + 0.5) * width for centre in centres], series.heights)
        for place, series in enumerate(all_series)
    ]


def _add_legend(ax: Any, handles: list[Any], chart: Chart) -> None:
    # The names go in afterwards, since matplotlib hides those that start with an underscore.
    legend = ax.legend(handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    legend.set_title(_printable(chart.series_label))
    legend.get_title().set_parse_math(False)
    for text, series in zip(legend.get_texts(), chart.series, strict=True):
        text.set(text=_printable(series.name), parse_math=False)


def _heights(all_series: list[Series]) -> Iterator[float]:
    return (height for series in all_series for height in series.heights if not math.isnan(height))


def _printable(text: str, length: int = LABEL_CHARACTERS) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in shortened(text, length))


_DRAWERS = {"lines": _lines, "ordered bars": _ordered_bars, "top bars": _top_bars}
