"""The results of a sweep so far, one JSON object a line, so that it can resume."""

import json
from pathlib import Path

from snugc._errors import InvalidInput
from snugc._points import Row

HEADER = json.dumps({"generator": "snugc sweep", "format": 1})


def open_journal(path: Path) -> dict[str, Row]:
    """Starts the journal or reads it, and leaves it ready for a further line."""
    try:
        text = path.read_text(errors="replace") if path.exists() else ""
        if text and text.splitlines()[0] != HEADER:
            raise InvalidInput(f"{path} is not the journal of a sweep; move it, or choose another output")
        with path.open("a") as file:
            file.write(f"{HEADER}\n" if not text else "" if text.endswith("\n") else "\n")
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
    results: dict[str, Row] = {}
    for line in text.splitlines()[1:]:
        try:
            results.update(json.loads(line))
        except json.JSONDecodeError:
            continue  # cut short by an interrupt; its point runs again
    return results


def record(path: Path, key: str, result: Row) -> None:
    with path.open("a") as file:
        file.write(json.dumps({key: result}) + "\n")
