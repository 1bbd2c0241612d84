"""Usage: unchecked_sources.py STAMPS SOURCE... < DEPENDENCIES

From clang-scan-deps' rules, prints each C++ source that clang-tidy has not passed as it now stands, with its
headers, and after it the stamp that will say so.
"""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@cache
def digest_of(path: str) -> bytes:
    """Nothing for a system's header, which changes only with the tool."""
    file = Path(path).resolve()
    return hashlib.sha256(file.read_bytes()).digest() if file.is_relative_to(ROOT) else b""


def main() -> None:
    stamps, digests = Path(sys.argv[1]), {}
    for rule in sys.stdin.read().replace("\\\n", "").splitlines():
        paths = [path.replace("\\ ", " ") for path in re.split(r"(?<!\\) +", rule.partition(": ")[2].strip())]
        own = b"".join(digest_of(path) for path in paths if "cmake_pch" not in path)
        digests.update({Path(path).resolve(): own for path in paths if path.endswith(".cc")})
    for source in sys.argv[2:]:
        # A source that the scan could not follow is checked every time.
        digest = digests.get(Path(source).resolve())
        stamp = stamps / (hashlib.sha256(source.encode() + digest).hexdigest() if digest else "unknown")
        if digest is None or not stamp.exists():
            print(source, stamp)


if __name__ == "__main__":
    main()
