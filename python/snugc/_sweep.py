"""Every combination of models and options, as a table."""

import functools
import itertools
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from snugc._errors import InvalidInput
from snugc._journal import open_journal, record
from snugc._options import ExploreOptions, PathLike, PlanOptions, Size, text_of
from snugc._points import (
    EXPLORE_FIGURES,
    EXPLORE_GOALS,
    FILE_OPTIONS,
    PASSING_STATUSES,
    PLAN_FIGURES,
    PLAN_GOALS,
    Cell,
    Point,
    Row,
    data_paths,
    digest_of,
)
from snugc._table import Table, mark_front
from snugc._workers import locally, on_cluster, usable_cores


def check_names(names: set[str]) -> None:
    explores = "accelerator" in names
    known = {"model", "accelerator", *(ExploreOptions if explores else PlanOptions).__annotations__}
    for name in sorted(names - known):
        if not (explores and "." in name):
            raise InvalidInput(
                f"'{name}' is not an option of a sweep over {'accelerators' if explores else 'targets'}"
            )


def points_of(combinations: Sequence[Mapping[str, Any]]) -> list[Point]:
    data_of = functools.cache(data_paths)
    points = []
    for options in combinations:
        named = {name: os.fspath(options[name]) for name in FILE_OPTIONS if options.get(name)}
        # A worker may stand in another folder.
        files = {
            name: str(Path(path).absolute())
            for name, path in named.items()
            if Path(path).suffix or Path(path).is_file()
        }
        paths = [*files.values(), *data_of(files.get("model", ""))]
        points.append(Point({**options, **files}, {path: digest_of(path) for path in paths}))
    return points


def cell_of(value: object) -> Cell:
    return value if value is None or isinstance(value, int | float) else text_of(value)


def write_table(table: Table, path: Path) -> None:
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(table.to_csv(), encoding="utf-8", newline="")
    draft.replace(path)


def sweep(
    models: PathLike | Sequence[PathLike],
    *,
    targets: Sequence[PathLike] = (),
    budgets: Sequence[Size | None] = (),
    accelerators: Sequence[PathLike] = (),
    vary: Mapping[str, Sequence[object]] | None = None,
    options: Mapping[str, object] | None = None,
    output: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Table:
    """Analyses each model for each target and budget, or explores it on each accelerator.

    `vary` adds axes: options of analyze() or explore(), or figures of the hardware, as "sram.size".
    `options` hold for every point. With `output`, the table is written as CSV, and a later call repeats no
    finished point. Points run on `jobs` new processes, so a script needs `if __name__ == "__main__":`; or
    on the Dask cluster of `scheduler`, whose workers see the same files. Progress shows on a terminal,
    unless `progress` says otherwise.
    """
    given = {"model": models, "target": targets, "ram": budgets, "accelerator": accelerators}
    axes: dict[str, Sequence[object]] = {}
    for name, values in [
        *((name, values) for name, values in given.items() if values or name == "model"),
        *(vary or {}).items(),
    ]:
        if name in axes or name in (options or {}):
            raise InvalidInput(f"'{name}' is given twice")
        axes[name] = [values] if isinstance(values, str | os.PathLike) else values
        if not axes[name]:
            raise InvalidInput(f"'{name}' has no values")
    check_names({*axes, *(options or {})})
    if jobs is not None and jobs < 1:
        raise InvalidInput(f"jobs must be at least 1, not {jobs}")
    combinations = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    points = points_of([{**(options or {}), **combination} for combination in combinations])

    journal = None if output is None else Path(f"{os.fspath(output)}.journal")
    if output is not None and Path(output).exists() and not Path(output).is_file():
        raise InvalidInput(f"{os.fspath(output)} is not a regular file")
    if output is not None and journal and Path(output).exists() and not journal.exists():
        raise InvalidInput(
            f"{os.fspath(output)} has no journal beside it, so it is not this sweep's and would be lost"
        )
    results = open_journal(journal) if journal else {}
    left = list({point.key: point for point in points if point.key not in results}.values())
    hidden = None if progress is None else not progress
    stream = on_cluster(left, scheduler) if scheduler else locally(left, jobs or usable_cores())
    with (
        closing(stream),
        tqdm(total=len(points), initial=len(points) - len(left), unit="point", disable=hidden) as bar,
    ):
        for point, result in stream:
            results[point.key] = result
            if journal and result["status"] not in PASSING_STATUSES:
                record(journal, point.key, result)
            bar.update()

    explores = "accelerator" in points[0].options
    figures, goals = (EXPLORE_FIGURES, EXPLORE_GOALS) if explores else (PLAN_FIGURES, PLAN_GOALS)
    columns = [*axes, "status", *figures, "pareto", "message"]
    rows: list[Row] = [
        {
            **dict.fromkeys(columns),
            "pareto": False,
            **{name: cell_of(value) for name, value in combination.items()},
            **results[point.key],
        }
        for combination, point in zip(combinations, points, strict=True)
    ]
    mark_front(rows, goals)
    table = Table(columns, rows)
    if output is not None:
        write_table(table, Path(output))
    return table
