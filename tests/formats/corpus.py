"""Real models, from the folder that SNUGC_CORPUS names."""

import json
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("SNUGC_CORPUS", "")) / "models"
needs_corpus = pytest.mark.skipif("SNUGC_CORPUS" not in os.environ, reason="SNUGC_CORPUS is not set")


def entries():
    if "SNUGC_CORPUS" not in os.environ:
        return {}
    return {entry["name"]: entry for entry in json.loads((FOLDER / "manifest.json").read_text())}


def first_run(name, side):
    entry = entries()[name]
    data = [(FOLDER / name / f"{side}{i}.bin").read_bytes() for i in range(len(entry[f"{side}puts"]))]
    return [each[: len(each) // entry["runs"]] for each in data]
