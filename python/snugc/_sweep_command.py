"""`snugc sweep`. The program has checked the flags, and passes each as --flag=value."""

import sys
from collections import defaultdict

from snugc._errors import Error, InvalidInput
from snugc._sweep import sweep
from snugc._table import Table

MOST_ROWS_SHOWN = 40


def value_of(text: str) -> str | bool:
    return {"true": True, "false": False}.get(text.lower(), text)


def named(flag: str, settings: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        name = name if "." in name else name.replace("-", "_")
        if not equals or name in values:
            raise InvalidInput(f"{flag} takes NAME=VALUE, and each name once, not '{setting}'")
        values[name] = value
    return values


def table_for(flags: dict[str, list[str]]) -> Table:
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


def main(words: list[str]) -> int:
    flags: dict[str, list[str]] = defaultdict(list)
    for word in words:
        flag, _, value = word.partition("=")
        flags[flag].append(value)
    try:
        table = table_for(flags)
    except Error as error:
        print(f"snugc: error: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print(
            "snugc: interrupted" + ("; the same command resumes" if flags["--output"] else ""),
            file=sys.stderr,
        )
        return 130
    front, good = table.pareto(), sum(row["status"] == "ok" for row in table.rows)
    print(
        f"{good:,} of {len(table.rows):,} points have a result; {len(front.rows):,} are on the Pareto front\n"
    )
    print(front if flags["--output"] and len(table.rows) > MOST_ROWS_SHOWN else table)
    for path in flags["--output"]:
        print(f"\nWrote {path}")
    return 0
