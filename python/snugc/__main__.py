"""Starts the program that comes in this package."""

import os
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).parent / "bin" / "snugc"
    os.execve(program, ["snugc", *sys.argv[1:]], {**os.environ, "SNUGC_PYTHON": sys.executable})


if __name__ == "__main__":
    main()
