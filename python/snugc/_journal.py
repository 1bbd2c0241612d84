"""The results of a sweep so far, one JSON object a line, so that it can resume."""

import json
import math
from pathlib import Path
from typing import Any

from snugc._errors import InvalidInput
from snugc._points import EXPLORE_FIGURES, PLAN_FIGURES, Row

HEADER = {"generator": "snugc sweep", "format": 1}


def object_in(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except json.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}


def is_result(row: object) -> bool:
    if not isinstance(row, dict):
        return False
    if row.get("status") != "ok":
        return row.get("status") in ("does not fit", "failed")
    return any(
        all(isinstance(row.get(name), int | float) and math.isfinite(row[name]) for name in figures)
        for figures in (PLAN_FIGURES, EXPLORE_FIGURES)
    )


def open_journal(path: Path) -> dict[str, Row]:
    """Starts the journal or reads it, and leaves it ready for a further line."""
    try:
        text = path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
        if text and object_in(text.splitlines()[0]) != HEADER:
            raise InvalidInput(f"{path} is not the journal of a sweep; move it, or choose another output")
        with path.open("a") as file:
            file.write(f"{json.dumps(HEADER)}\n" if not text else "" if text.endswith("\n") else "\n")
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
    # A line may have been cut short by an interrupt, or spoilt in an editor. Its point runs again.
    lines = text.splitlines()[1:]
    return {key: row for line in lines for key, row in object_in(line).items() if is_result(row)}


def record(path: Path, key: str, result: Row) -> None:
    with path.open("a") as file:
        file.write(json.dumps({key: result}) + "\n")
