"""Measures the runtime's code, stack and types, for the compiler's estimates of flash and stack.

It rewrites src/emit/measured, and compiles only the units that have changed. With --check it compiles
nothing, and fails if any has. It takes the CPUs from a snugc that has been built.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADING = "# Written by scripts/measure_runtime.py: name, bytes, stack, digest of the source, and calls.\n"
HOST_COMPILERS = [["gcc"], ["gcc", "-march=haswell"]]
FLAGS = ["-std=c99", "-O2", "-ffunction-sections", "-fdata-sections", "-w"]

# The kernels of runtime/linear and runtime/fourier are written once, and renamed for each of these.
INSTANCES = {
    "linear/f32x4": ["hybrid", "s8_offset", "s16x8", "s16x8_wide", "s16x16"],
    "linear/f32": ["s8", "u8", "s16"],
    "fourier/cf32": ["ci16", "ci32"],
}
# What generated C may name: the inline functions and types of these headers, and some of the library.
SHARED = "shared"
SHARED_HEADERS = r"(typed|common)/\w+\.h"
PLAIN_TYPES = ["float", "size_t", *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64))]
IMPLIED_CALLS = {
    "double": ["floor", "__aeabi_ddiv", "__aeabi_f2d", "__aeabi_d2f"],
    "int64-division": ["__aeabi_ldivmod"],
    "int64-to-float": ["__aeabi_l2f", "__aeabi_f2lz"],
}


@dataclass(frozen=True)
class Profile:
    """Its figures are the largest of any of its CPUs."""

    name: str
    compilers: list[list[str]]
    foreign_folders: tuple[str, ...]
    linker: list[str] | None  # the GCC whose library and tools a Clang borrows
    assembler: list[str] | None

    @property
    def counts_library(self) -> bool:
        return self.compilers[0][0].startswith("arm-none-eabi")

    def tool(self, name: str) -> str:
        return (self.linker or self.compilers[0])[0].removesuffix("gcc") + name


@dataclass
class Row:
    bytes: int = 0
    stack_bytes: int = 0
    digest: str = "-"
    calls: set[str] = field(default_factory=set)


Rows = dict[str, Row]
CallGraph = tuple[dict[str, int], dict[str, set[str]]]  # each function's frame, and its callees


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=cwd).stdout


def profiles_of(snugc: Path) -> Iterable[Profile]:
    targets = json.loads(output_of(snugc, "targets", "--json"))
    all_folders = {folder for target in targets for folder in target["backends"]}
    for name in dict.fromkeys(target["measured_as"] for target in targets):
        sharing = [target for target in targets if target["measured_as"] == name]
        compilers = dict.fromkeys(tuple(target["compiler"]) for target in sharing if target["compiler"])
        folders = all_folders - {folder for target in sharing for folder in target["backends"]}
        yield Profile(
            name,
            [*map(list, compilers)] or HOST_COMPILERS,
            tuple(f"{each}/" for each in folders),
            sharing[0]["linker"],
            sharing[0]["assembler"],
        )


def keep_largest(rows: Rows, more: Rows) -> None:
    for name, row in more.items():
        kept = rows.setdefault(name, Row(digest=row.digest))
        kept.bytes, kept.stack_bytes = max(kept.bytes, row.bytes), max(kept.stack_bytes, row.stack_bytes)
        kept.calls |= row.calls


def runtime_files() -> dict[str, str]:
    folder = ROOT / "runtime"
    files = {str(path.relative_to(folder)): path.read_text() for path in sorted(folder.glob("*/*.[ch]"))}
    headers = [path for path in files if re.fullmatch(SHARED_HEADERS, path)]
    for path, text in list(files.items()):
        model = Path(path).name.partition("_")[0]
        for name in INSTANCES.get(path.partition("_")[0], []):
            if "_matmul" in path or name != "hybrid":
                files[path.replace(model, name)] = text.replace(model, name).replace(
                    model.upper(), name.upper()
                )
    return files | {f"{SHARED}.c": "".join(f'#include "{path}"\n' for path in headers)}


def whole_text(path: str, files: Mapping[str, str], seen: set[str]) -> str:
    """With what it includes, and without comments."""
    if path in seen:
        return ""
    seen.add(path)
    text = re.sub(r"/\*.*?\*/", "", files[path], flags=re.DOTALL)
    return re.sub(r'#include "(.*)"', lambda match: whole_text(match[1], files, seen), text)


def digest_of(unit: str, files: Mapping[str, str]) -> str:
    return hashlib.sha256("".join(whole_text(f"{unit}.c", files, set()).split()).encode()).hexdigest()[:8]


def functions_of(text: str) -> list[str]:
    return re.findall(r"^(?!static)\w[\w *]*?\b(snug_\w+)\([^;]*?\) \{", text, re.MULTILINE)


def structs_of(text: str) -> list[str]:
    return re.findall(r"^\} (snug_\w+);", text, re.MULTILINE)


def deepest(name: str, frames: Mapping[str, int], calls: Mapping[str, set[str]]) -> int:
    below = (deepest(callee, frames, calls) for callee in calls.get(name, set()) - {name})
    return frames.get(name, 0) + max(below, default=0)


def outside_calls(name: str, frames: Mapping[str, int], calls: Mapping[str, set[str]]) -> set[str]:
    inner = (outside_calls(callee, frames, calls) for callee in calls.get(name, set()) - {name})
    return set().union(*inner) if name in frames else {name} - {"__indirect_call"}


def compile_with_gcc(compiler: list[str], keeps_inline: bool, folder: Path) -> CallGraph:
    keeps = ["-fkeep-inline-functions"] if keeps_inline else []
    output_of(*compiler, *FLAGS, *keeps, "-fcallgraph-info=su", "-c", "unit.c", cwd=folder)
    graph = (folder / "unit.ci").read_text().replace("unit.c:", "")
    frames = {name: int(size) for name, size in re.findall(r'title: "(.*?)" label: ".*?(\d+) bytes', graph)}
    calls: dict[str, set[str]] = {}
    for caller, callee in re.findall(r'sourcename: "(.*?)" targetname: "(.*?)"', graph):
        calls.setdefault(caller, set()).add(callee)
    return frames, calls


@cache
def headers_of(*gcc: str) -> str:
    listing = output_of(*gcc, "-M", "-include", "string.h", "-xc", os.devnull)
    return str(re.findall(r"(\S+)/string\.h", listing)[0])


def compile_with_clang(compiler: list[str], keeps_inline: bool, folder: Path, profile: Profile) -> CallGraph:
    """A function is taken to call all the others that its assembly names."""
    keeps = ["-Dinline=__attribute__((used))"] if keeps_inline else []
    headers = ["-nostdlibinc", "-isystem", headers_of(*profile.linker or [])]
    output_of(*compiler, *FLAGS, *keeps, *headers, "-fstack-usage", "-S", "unit.c", cwd=folder)
    output_of(*profile.assembler or [*compiler, "-w", "-c"], "unit.s", "-o", "unit.o", cwd=folder)
    usage = (folder / "unit.su").read_text() if (folder / "unit.su").exists() else ""
    frames = {name: int(size) for name, size in re.findall(r":(\w+)\t(\d+)", usage)}
    undefined = output_of(profile.tool("nm"), "--undefined-only", "--just-symbols", folder / "unit.o").split()
    parts = re.split(r"\.size\t(\w+), \.Lfunc_end.*", (folder / "unit.s").read_text())
    return frames, {
        name: set(re.findall(r"(?<![.\w])\w+", code)) & {*frames, *undefined}
        for code, name in zip(parts[::2], parts[1::2], strict=False)
    }


def measure_unit(unit: str, files: Mapping[str, str], profile: Profile, compiler: list[str]) -> Rows:
    """Its calls are still names of symbols."""
    text = whole_text(f"{unit}.c", files, set())
    types = [f"{name}_params" for name in functions_of(files[f"{unit}.c"]) if f"{name}_params" in text]
    # And the structs of its own header that a field points to.
    header = files.get(f"{unit}.h", "")
    types += sorted(
        set(re.findall(r"^  const (snug_\w+) \*", header, re.MULTILINE)) & set(structs_of(header))
    )
    if unit == SHARED:
        types = PLAIN_TYPES + structs_of(text)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "unit.c").write_text(
            text + "".join(f"char sizeof_{name}[sizeof({name})];\n" for name in types)
        )
        frames, calls = (
            compile_with_clang(compiler, unit == SHARED, Path(folder), profile)
            if profile.linker
            else compile_with_gcc(compiler, unit == SHARED, Path(folder))
        )
        symbols = output_of(profile.tool("nm"), "--portability", "--radix=d", Path(folder, "unit.o"))
        sections = output_of(profile.tool("size"), "-A", Path(folder, "unit.o"))
    sizes = {name: int(size) for name, size in re.findall(r"^(\S+) \w \d+ (\d+)$", symbols, re.MULTILINE)}
    digest = digest_of(unit, files)
    rows = {f"sizeof:{name}": Row(sizes[f"sizeof_{name}"], 0, digest) for name in types}
    if unit == SHARED:
        for name in frames.keys() & sizes.keys():
            rows[name] = Row(
                sizes[name], deepest(name, frames, calls), digest, outside_calls(name, frames, calls)
            )
        return rows | {unit: Row(digest=digest)}

    # A static function that none calls is called through a pointer, perhaps from the deepest of the others.
    exported = set(re.findall(r"^(\S+) T ", symbols, re.MULTILINE))
    pointed_at = frames.keys() - exported - set().union(*calls.values())
    stack_bytes = sum(
        max((deepest(name, frames, calls) for name in names), default=0) for names in (exported, pointed_at)
    )
    code_bytes = sum(
        int(size) + 2
        for size in re.findall(r"^\.(?:text|literal|s?rodata|s?data)\S* +([1-9]\d*)", sections, re.MULTILINE)
    )
    return rows | {
        unit: Row(code_bytes, stack_bytes, digest, set(re.findall(r"^(\S+) U", symbols, re.MULTILINE)))
    }


def frame_bytes(disassembly: str) -> int:
    """Of the function that takes the most."""

    def count(registers: str) -> int:
        ranges = re.findall(r"([a-z]+?)(\d*)(?:-[a-z](\d+))?(?:,|$)", registers)
        return sum(
            (8 if kind == "d" else 4) * (int(last) - int(first) + 1 if last else 1)
            for kind, first, last in ranges
        )

    def of_function(text: str) -> int:
        pushed = re.findall(r"\t(?:v?push\S*\t|v?stmdb\S*\tsp!, )\{(.*?)\}", text)
        reserved = re.findall(r"\tsub\S*\tsp, (?:sp, )?#(\d+)|\[sp, #-(\d+)\]!", text)
        return sum(map(count, pushed)) + sum(int(first or second) for first, second in reserved)

    return max(map(of_function, disassembly.split("\n\n")))


class Library:
    """The members of newlib and libgcc, for one CPU."""

    def __init__(self, profile: Profile, compiler: list[str]) -> None:
        self.profile = profile
        self.definers: dict[str, tuple[str, str]] = {}
        for name in ("libm.a", "libgcc.a", "libc.a"):
            archive = output_of(*compiler, f"-print-file-name={name}").strip()
            listing = output_of(profile.tool("nm"), "--quiet", "--portability", "--print-file-name", archive)
            for member, symbol in re.findall(r"\[(.*?)\]: (\S+) [TWDRBV]", listing):
                self.definers.setdefault(symbol, (archive, member))

    def rows_for(self, symbols: Iterable[str]) -> Rows:
        """A row for each symbol, which calls its member, and one for each member that comes with them."""
        rows = {
            symbol: Row(calls={self.definers[symbol][1]}) for symbol in symbols if symbol in self.definers
        }
        waiting = {self.definers[symbol] for symbol in rows}
        while waiting:
            archive, member = waiting.pop()
            with tempfile.TemporaryDirectory() as folder:
                output_of(self.profile.tool("ar"), "x", archive, member, cwd=Path(folder))
                path = Path(folder, member)
                text, data = output_of(self.profile.tool("size"), path).splitlines()[1].split()[:2]
                undefined = output_of(
                    self.profile.tool("nm"), "--undefined-only", "--just-symbols", path
                ).split()
                stack_bytes = frame_bytes(output_of(self.profile.tool("objdump"), "-d", path))
            # The unwinder is named by tables that C never reads, and is not linked.
            needed = {
                self.definers[name] for name in undefined if name in self.definers and "unwind" not in name
            }
            rows[member] = Row(int(text) + int(data) + 4, stack_bytes, calls={name for _, name in needed})
            waiting |= {entry for entry in needed if entry[1] not in rows}
        return rows


def read_rows(path: Path) -> Rows:
    text = path.read_text() if path.exists() else ""
    lines = [line.split() for line in text.splitlines() if not line.startswith("#")]
    return {
        name: Row(int(size), int(stack), digest, set(calls)) for name, size, stack, digest, *calls in lines
    }


def update(profile: Profile, files: Mapping[str, str], only_check: bool) -> None:
    path = ROOT / f"src/emit/measured/{profile.name}.txt"
    units = [
        name[:-2] for name in files if name.endswith(".c") and not name.startswith(profile.foreign_folders)
    ]
    digests = {unit: digest_of(unit, files) for unit in units}
    rows = {name: row for name, row in read_rows(path).items() if row.digest in digests.values()}
    changed = [unit for unit in units if unit not in rows]
    if only_check and changed:
        sys.exit(f"{path.name} is out of date for {', '.join(changed)}; run scripts/measure_runtime.py")
    if only_check:
        return

    definers = {function: unit for unit in units for function in functions_of(files[f"{unit}.c"])}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(measure_unit, unit, files, profile, cpu)
            for unit in changed
            for cpu in profile.compilers
        ]
        for job in jobs:
            keep_largest(rows, job.result())
    for row in rows.values():
        row.calls = {
            definers.get(name, name) for name in row.calls if name in definers or not name.startswith("snug_")
        }
    if profile.counts_library:
        formulas = (ROOT / "src/kernels/portable/typed/formula.cc").read_text()
        named = {"memcpy", "memset", "memcmp", *re.findall(r"\b(\w+f)\(", formulas)} - {"fabsf"}
        rows |= {name: Row(calls=set(calls)) for name, calls in IMPLIED_CALLS.items()}
        symbols = named.union(*(row.calls for row in rows.values()))
        for cpu in profile.compilers:
            keep_largest(rows, Library(profile, cpu).rows_for(symbols))
    lines = (
        " ".join([name, str(row.bytes), str(row.stack_bytes), row.digest, *sorted(row.calls & rows.keys())])
        + "\n"
        for name, row in sorted(rows.items())
    )
    path.write_text(HEADING + "".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--snugc", type=Path, default=os.environ.get("SNUGC", ROOT / "build/release/snugc"))
    options = parser.parse_args()
    files = runtime_files()
    for profile in profiles_of(options.snugc):
        update(profile, files, options.check)


if __name__ == "__main__":
    main()
