"""`snugc sweep`."""

from pathlib import Path

from snugc._command import Flags, exit_code_of, flags_of, named, value_of
from snugc._errors import InvalidInput
from snugc._sweep import sweep
from snugc._table import Table

MOST_ROWS_SHOWN = 40


def table_for(flags: Flags) -> Table:
    output, jobs, scheduler = (
        next(iter(flags[name]), None) for name in ("--output", "--jobs", "--scheduler")
    )
    if jobs is not None and not jobs.isdecimal():
        raise InvalidInput(f"--jobs takes a number, not '{jobs}'")
    return sweep(
        flags["--model"],
        targets=flags["--target"],
        budgets=flags["--ram"],
        accelerators=flags["--accelerator"],
        vary={
            name: [*map(value_of, text.split(","))] for name, text in named("--vary", flags["--vary"]).items()
        },
        options={name: value_of(text) for name, text in named("--with", flags["--with"]).items()},
        output=output,
        jobs=None if jobs is None else int(jobs),
        scheduler=scheduler,
    )


def run(flags: Flags) -> None:
    table = table_for(flags)
    front, good = table.pareto(), sum(row["status"] == "ok" for row in table.rows)
    print(
        f"{good:,} of {len(table.rows):,} points have a result; {len(front.rows):,} are on the Pareto front\n"
    )
    print(front if flags["--output"] and len(table.rows) > MOST_ROWS_SHOWN else table)
    for path in flags["--output"]:
        print(f"\nWrote {path}")
    for path in flags["--html"]:
        Path(path).write_text(table.html(), encoding="utf-8")


def main(words: list[str]) -> int:
    flags = flags_of(words)
    return exit_code_of(run, flags, "; the same command resumes" if flags["--output"] else "")
