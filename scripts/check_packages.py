"""Has PlatformIO validate and build its package, and pyOCD's pack manager read the CMSIS pack.

Run it with a Python that has platformio, scons and cmsis-pack-manager. It needs no network.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cmsis_pack_manager import Cache, ffi, lib
from platformio.dependencies import get_core_dependencies

ROOT = Path(__file__).resolve().parent.parent
MODEL = ROOT / "examples/digits/digits.tflite"
TARGETS = ["cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-m55", "portable"]
OFFLINE = {"PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no", "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true"}

# The least of a platform. Like some real ones, it builds for size and gives the assembler no CPU.
BUILDER = """
from SCons.Script import Default, DefaultEnvironment
env = DefaultEnvironment()
cpu = ["-mcpu=cortex-m4", "-mthumb"]
env.Replace(CC="arm-none-eabi-gcc", CXX="arm-none-eabi-g++", AR="arm-none-eabi-ar")
env.Append(CCFLAGS=[*cpu, "-Os", "-Wall", "-Werror"], LINKFLAGS=[*cpu, "--specs=nosys.specs"])
Default(env.BuildProgram())
"""


def call(*command: object, **variables: str) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def write_project(folder: Path) -> None:
    """With this Python's SCons in the place of the one that PlatformIO would download."""
    scons = {"name": "tool-scons", "version": get_core_dependencies()["tool-scons"].lstrip("~")}
    spec = {"owner": "platformio", "id": 1, "name": "tool-scons", "requirements": None, "uri": None}
    files = {
        "core/packages/tool-scons/package.json": json.dumps(scons),
        "core/packages/tool-scons/.piopm": json.dumps({**scons, "type": "tool", "spec": spec}),
        "core/packages/tool-scons/scons.py": "import SCons.Script\nSCons.Script.main()\n",
        "core/platforms/plain/platform.json": '{"name": "plain", "title": "Plain", "version": "1.0.0"}',
        "core/platforms/plain/builder/main.py": BUILDER,
        "project/platformio.ini": f"[env:board]\nplatform = plain\nlib_deps = file://{folder}/digits.tar.gz\n",
        "project/src/main.c": '#include "digits.h"\nint main(void) { return digits_run(0); }\n',
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def check_platformio(snugc: Path, folder: Path, *flags: str) -> None:
    pio, variables = (
        [sys.executable, "-m", "platformio"],
        {**OFFLINE, "PLATFORMIO_CORE_DIR": f"{folder}/core"},
    )
    call(
        snugc, "compile", MODEL, "-o", folder / "digits", "--package=platformio", "--target=cortex-m4", *flags
    )
    write_project(folder)
    call(*pio, "pkg", "pack", folder / "digits", "-o", folder / "digits.tar.gz", **variables)
    log = call(*pio, "run", "--verbose", "--jobs=1", "--project-dir", folder / "project", **variables)
    (kernels,) = (line.split() for line in log.splitlines() if line.endswith("digits_kernels.c"))
    if [word for word in kernels if word.startswith("-O")] != ["-O2"]:
        sys.exit(f"The kernels are not built at -O2:\n{log}")


def check_cmsis_pack(snugc: Path, folder: Path, target: str, schema: Path | None) -> None:
    call(snugc, "compile", MODEL, "-o", folder / "pack", "--package=cmsis-pack", "--target", target)
    description = folder / "pack/snugc.net.pdsc"
    if schema:
        call("xmllint", "--noout", "--nonet", "--schema", schema, description)
    cache = Cache(True, False, json_path=str(folder), data_path=str(folder))
    # Only its C interface gives the components.
    components = json.loads(ffi.string(lib.dumps_components(cache.add_pack_from_path(str(description)))))
    sources = {file["path"] for part in components for file in part["files"] if file["category"] == "SourceC"}
    if sources != {path.name for path in folder.glob("pack/*.c")}:
        sys.exit(f"The pack manager finds other sources: {components}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--snugc", type=Path, default=ROOT / "build/release/snugc")
    parser.add_argument("--schema", type=Path, help="Open-CMSIS-Pack's PACK.xsd, for xmllint")
    arguments = parser.parse_args()
    for form in ("file", "inline"):
        with tempfile.TemporaryDirectory() as folder:
            check_platformio(arguments.snugc, Path(folder), f"--assembly={form}")
    for target in TARGETS:
        with tempfile.TemporaryDirectory() as folder:
            check_cmsis_pack(arguments.snugc, Path(folder), target, arguments.schema)
    print("Both kinds of package pass.")


if __name__ == "__main__":
    main()
