"""Build systems: the CMake package, the examples that use it, and what --package writes."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from command_line import (
    DIGITS,
    ROOT,
    SNUGC,
    STRICT,
    call,
    compiler,
    contents,
    copying_model,
    run_example,
    snugc,
)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("an installation")
    call("cmake", "--install", SNUGC.parent, "--prefix", prefix)
    return prefix


def build(folder, *flags):
    call("cmake", "-G", "Ninja", "-S", folder, "-B", folder / "build", *flags)
    return call("cmake", "--build", folder / "build").stdout


def test_a_project_regenerates_when_its_model_changes(installed, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(firmware C)
        find_package(snugc 0.1 REQUIRED)
        snugc_add_model(ear MODEL "my model.tflite" TARGET portable FLAGS --optimize speed)
        add_executable(firmware main.c)
        target_link_libraries(firmware PRIVATE ear)""")
    (tmp_path / "main.c").write_text(
        '#include "ear.h"\nint main(void) { return ear_run(0) + EAR_INPUT0_BYTES; }'
    )
    copying_model(tmp_path / "my model.tflite", (2, 3))
    build(tmp_path, f"-DCMAKE_PREFIX_PATH={installed}")
    call(tmp_path / "build/firmware", status=5)
    assert "no work to do" in build(tmp_path)
    copying_model(tmp_path / "my model.tflite", (4, 3))
    call("cmake", "--build", tmp_path / "build")
    call(tmp_path / "build/firmware", status=11)


def test_a_cpp_program_links_the_library(installed, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(tool CXX)
        find_package(snugc REQUIRED COMPONENTS library)
        add_executable(tool main.cc)
        target_link_libraries(tool PRIVATE snugc::snugc)""")
    (tmp_path / "main.cc").write_text("""
        #include "formats/formats.h"
        #include "import/import.h"
        int main(int, char** argv) {
          const snugc::Compilation model = snugc::compile(snugc::import_model(argv[1]), {});
          snugc::write_models({&model, 1}, {}, argv[2]);
        }""")
    build(tmp_path, f"-DCMAKE_PREFIX_PATH={installed}")
    call(tmp_path / "build/tool", DIGITS, tmp_path / "library")
    snugc("compile", DIGITS, "-o", tmp_path / "command")
    assert contents(tmp_path / "library") == contents(tmp_path / "command")


@pytest.mark.parametrize("example", ["bare-metal", "camera", "microtvm"])
def test_an_example_does_what_its_readme_says(example, tmp_path):
    text = (ROOT / "examples" / example / "README.md").read_text()
    assert re.search(r"It prints `(.*?)`", text)[1] in run_example(example, tmp_path)
    if example != "camera":
        return
    qemu = re.search(r"qemu-system-arm -M.*?pgm", text, re.DOTALL)[0]
    for digit, shift, line in (2, 4, "The camera sees a 2\n"), (7, 7, "A line came too early\n"):
        changed = qemu.replace("7.pgm", f"{digit}.pgm").replace("shift=4", f"shift={shift}")
        assert call("sh", "-c", changed, cwd=tmp_path).stderr == 3 * line


# Neither SDK is a package, so these stand in for the commands that each documents.
SDKS = {
    "zephyr": """
        set(CONFIG_SNUGC_NET y)
        macro(zephyr_library_named name)
          add_library(${name} STATIC)
        endmacro()
        macro(zephyr_library_sources)
          target_sources(net PRIVATE ${ARGN})
        endmacro()
        macro(zephyr_include_directories)
          target_include_directories(net PUBLIC ${ARGN})
        endmacro()""",
    "esp-idf": """
        macro(idf_component_register)
          cmake_parse_arguments(arg "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
          set(COMPONENT_LIB net)
          add_library(net STATIC ${arg_SRCS})
          target_include_directories(net PUBLIC ${arg_INCLUDE_DIRS})
        endmacro()""",
}


@pytest.mark.parametrize("sdk", SDKS)
def test_a_module_lists_all_its_sources(sdk, tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path / "net", "--package", sdk, "--target=portable", "--name=net")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(firmware C){SDKS[sdk]}
        add_subdirectory(net)
        add_executable(firmware main.c)
        target_link_libraries(firmware PRIVATE net)""")
    (tmp_path / "main.c").write_text('#include "net.h"\nint main(void) { return net_run(0); }')
    build(tmp_path)
    assert (tmp_path / "net/zephyr/module.yml").exists() == (sdk == "zephyr")


# The least of a board that arduino-builder accepts. Like real ones, it gives the assembler no CPU, and has a
# net.h.
PLATFORM = """
name=Test
version=1.0.0
cpu=-mcpu=cortex-m4 -mthumb -Wall -Werror
tail={includes} "{source_file}" -o "{object_file}"
recipe.c.o.pattern=arm-none-eabi-gcc -c {cpu} {tail}
recipe.S.o.pattern=arm-none-eabi-gcc -c {tail}
recipe.cpp.o.pattern=arm-none-eabi-g++ -c -fno-exceptions {cpu} {tail}
recipe.preproc.macros=arm-none-eabi-g++ -w -x c++ -E -CC {includes} "{source_file}" -o "{preprocessed_file_path}"
recipe.ar.pattern=arm-none-eabi-ar rcs "{archive_file_path}" "{object_file}"
recipe.c.combine.pattern=arm-none-eabi-gcc {cpu} --specs=nosys.specs {object_files} "{archive_file_path}" -o "{build.path}/sketch.elf"
"""  # noqa: E501
CORE = {
    "boards.txt": "board.name=Board\nboard.build.core=core\nboard.build.board=BOARD\n",
    "platform.txt": PLATFORM,
    "cores/core/Arduino.h": """#include <string.h>
        extern struct Port { void begin(int) {} template <class T> void println(T) {} } Serial;
        inline unsigned long micros() { return 0; }
        void setup(), loop();""",
    "cores/core/net.h": "",
    "cores/core/main.cpp": '#include "Arduino.h"\nPort Serial;\nint main() { setup(), loop(); }',
}


@pytest.mark.parametrize("flags", [[], ["--stream-input", "--external-io"]])
def test_arduinos_builder_builds_the_example_sketch(flags, tmp_path):
    library = tmp_path / "libraries/digits"
    snugc("compile", DIGITS, "-o", library, "--package=arduino", "--target=cortex-m4", *flags)
    for name, text in CORE.items():
        (tmp_path / "hardware/test/arm" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "hardware/test/arm" / name).write_text(text)
    (tmp_path / "build").mkdir()
    places = ["-hardware=/usr/share/arduino-builder", f"-hardware={tmp_path}/hardware", "-tools=/usr/bin"]
    places += [f"-libraries={library.parent}", f"-build-path={tmp_path}/build"]
    call("arduino-builder", *places, "-fqbn=test:arm:board", library / "examples/run/run.ino")
    assert " T digits_step" in call("arm-none-eabi-nm", tmp_path / "build/sketch.elf").stdout

    snugc("compile", DIGITS, "-o", library, "--name=digits")
    assert set(contents(library)) == {
        "report.json",
        *json.loads((library / "report.json").read_text())["files"],
    }


def test_a_component_for_the_esp32s3_refuses_other_chips(tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, "--package=esp-idf", "--target=esp32s3", "--name=net")
    (tmp_path / "project.cmake").write_text("""
        macro(idf_component_register)
          message("registered ${ARGN}")
        endmacro()
        macro(target_compile_options)
        endmacro()
        include(${CMAKE_CURRENT_LIST_DIR}/CMakeLists.txt)""")

    def configure(chip):
        command = ["cmake", f"-DIDF_TARGET={chip}", "-P", tmp_path / "project.cmake"]
        return " ".join(subprocess.run(command, capture_output=True, text=True).stderr.split())

    def preprocess(chip):
        config = f'#define CONFIG_IDF_TARGET "{chip}"\n#define CONFIG_IDF_TARGET_{chip.upper()} 1\n'
        (tmp_path / "sdkconfig.h").write_text(config)
        command = ["clang-22", "--target=xtensa", "-DESP_PLATFORM", "-I.", "-E", "net_assembly.S"]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stderr

    assert "net_assembly.S" in configure("esp32s3")
    assert preprocess("esp32s3") == ""
    for chip in ("esp32", "esp32c3"):
        assert f"compiled for esp32s3, and this project is for {chip}." in configure(chip)
        assert "registered" not in configure(chip)
        assert "compiled for the ESP32-S3" in preprocess(chip)


@pytest.mark.parametrize("sdk", ["arduino", "zephyr", "esp-idf", "platformio", "cmsis-pack"])
def test_a_package_needs_a_target(sdk, tmp_path):
    assert "--target" in snugc("compile", DIGITS, "-o", tmp_path, "--package", sdk, status=2)


@pytest.mark.parametrize(
    ("file", "name"), [("Wake word", "wake_word"), ("net", "model_net"), ("3d", "model_3d")]
)
def test_a_zephyr_module_takes_the_models_name_and_zephyrs_section(file, name, tmp_path):
    model = shutil.copy(DIGITS, tmp_path / f"{file}.tflite")
    snugc("compile", model, "-o", tmp_path, "--package=zephyr", "--target", ROOT / "targets/stm32h743.yaml")
    assert f'{name.upper()}_DTCM_SECTION ".dtcm_noinit"' in (tmp_path / f"{name}.h").read_text()


def link_for_arm(folder, cpu, sources, headers):
    """Nothing but those files may be needed."""
    (folder / "main.c").write_text('#include "eye.h"\nint main(void) { return eye_run(0); }')
    flags = [f"-mcpu={cpu}", *STRICT, f"-I{headers}", "--specs=nosys.specs", "-o", folder / "image"]
    call(*compiler("gcc", True), *flags, folder / "main.c", *sources)


@pytest.mark.parametrize(
    ("target", "accepted"),
    [
        ("cortex-m4", {"Cortex-M4", "Cortex-M7", "DSP"}),
        ("cortex-m55", {"MVE", "FP_MVE"}),
    ],
)
def test_a_cmsis_pack_lists_its_files_and_its_devices(target, accepted, tmp_path):
    pack = tmp_path / "pack"
    snugc(
        "compile",
        DIGITS,
        "-o",
        pack,
        "--package=cmsis-pack",
        "--target",
        target,
        "--name=eye",
        "--weights=bin",
    )
    package = ElementTree.parse(pack / "snugc.eye.pdsc").getroot()
    assert (package.findtext("vendor"), package.findtext("name")) == ("snugc", "eye")
    assert {value for test in package.iter("accept") for value in test.attrib.values()} == accepted
    categories = {file.get("name"): file.get("category") for file in package.iter("file")}
    assert {*categories, "snugc.eye.pdsc", "report.json"} == {*contents(pack)}
    assert (categories["eye.h"], [*pack.glob("*.S")]) == ("header", [])
    sources = [pack / name for name, category in categories.items() if category == "sourceC"]
    link_for_arm(tmp_path, target, sources, pack)


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--target=esp32"], "not esp32"), (["--target=portable", "--name=x"], "3 to 32")],
)
def test_a_cmsis_pack_that_no_tool_would_take_is_refused(flags, words, tmp_path):
    assert words in snugc("compile", DIGITS, "-o", tmp_path, "--package=cmsis-pack", *flags, status=2)


def test_a_platformio_library_builds_from_its_folder_and_is_replaced_whole(tmp_path):
    library = tmp_path / "eye"
    model = shutil.copy(DIGITS, tmp_path / "eye.tflite")
    snugc("compile", model, "-o", library, "--package=platformio", "--target=cortex-m4")
    manifest = json.loads((library / "library.json").read_text())
    assert (manifest["name"], manifest["headers"]) == ("eye", "eye.h")
    link_for_arm(tmp_path, "cortex-m4", library.glob("src/*.c"), library / "src")
    snugc("compile", model, "-o", library, "--package=cmsis-pack", "--target=cortex-m4", "--name=eye")
    snugc("compile", model, "-o", library, "--name=eye")
    assert not [name for name in contents(library) if name.startswith(("src", "library", "snugc"))]
