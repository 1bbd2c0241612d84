"""The table of a sweep, and its Pareto front."""

import csv
import html
import io
import json
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from snugc import _core
from snugc._points import Cell, Row


def mark_front(rows: Sequence[Row], goals: Sequence[str]) -> None:
    """Sets "pareto" where no other row of the same model is as good in each figure and better in one."""
    fronts: dict[Cell, list[list[Any]]] = {}
    scored: list[tuple[list[Any], Row]] = [
        ([row[name] for name in goals], row) for row in rows if row["status"] == "ok"
    ]
    # Whatever beats a row comes before it.
    for figures, row in sorted(scored, key=lambda pair: pair[0]):
        front = fronts.setdefault(row["model"], [])
        row["pareto"] = not any(
            other != figures and all(map(operator.le, other, figures)) for other in reversed(front)
        )
        if row["pareto"]:
            front.append(figures)


def inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and (cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in tuple("\t\r"))
    return f"'{cell}" if is_formula else cell


def shown(cell: Cell) -> str:
    if cell is None or isinstance(cell, bool):
        return {None: "", True: "yes", False: "no"}[cell]
    if isinstance(cell, str):
        return "".join(character if character.isprintable() else " " for character in cell)
    return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:g}"


@dataclass(frozen=True)
class Table:
    """A row for each point. `pandas.DataFrame(table.rows)` makes a frame of it."""

    columns: list[str]
    rows: list[Row]

    def pareto(self) -> "Table":
        return Table(self.columns, [row for row in self.rows if row["pareto"]])

    def to_csv(self) -> str:
        text = io.StringIO()
        # Text is quoted, so that a semicolon in it starts no cell where that is the separator.
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([inert(cell) for cell in cells] for cells in self._cells())
        return text.getvalue()

    def html(self) -> str:
        """One page, which works offline, with the front drawn."""
        return _core.sweep_html(json.dumps({"columns": self.columns, "rows": self.rows}))

    def _cells(self) -> list[Sequence[Cell]]:
        return [self.columns, *([row[name] for name in self.columns] for row in self.rows)]

    def _repr_html_(self) -> str:
        rows = ("".join(f"<td>{html.escape(shown(cell))}</td>" for cell in cells) for cells in self._cells())
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    def __str__(self) -> str:
        columns = []
        for cells in zip(*self._cells(), strict=True):
            width = max(len(shown(cell)) for cell in cells)
            align = ">" if any(type(cell) in (int, float) for cell in cells) else "<"
            columns.append([f"{shown(cell):{align}{width}}" for cell in cells])
        return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
