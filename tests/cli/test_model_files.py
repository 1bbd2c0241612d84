"""A model is found by its content, however it was saved, and other files are told apart."""

import pickle
import shutil
import struct
import zipfile

import pytest
from command_line import DIGITS, ROOT, SEVEN, call, contents, snugc
from onnx_model import Model, saved

BYTES = DIGITS.read_bytes()


def listed(data, form="0x{:02x}"):
    return ",\n".join(", ".join(map(form.format, data[at : at + 12])) for at in range(0, len(data), 12))


def quoted(data):
    plain = {byte: chr(byte) for byte in b"TFL"} | {10: r"\n", 34: r"\"", 92: "\\\\"}
    lines = (
        "".join(plain.get(b, f"\\{b:03o}") for b in data[at : at + 20]) for at in range(0, len(data), 20)
    )
    return "\n".join(f'"{line}"' for line in lines)


XXD = f"unsigned char digits[] = {{\n{listed(BYTES)}\n}};\nunsigned int digits_len = {len(BYTES)};\n"
SOURCES = {
    "xxd": XXD.encode(),
    "windows": XXD.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": XXD.replace("\n", "\r\n").encode("utf-16"),
    "tflm": f"""// © someone. Don't write x[] = {{1, 2}}; here.
        #include "model.h"
        const int mean[] = {{1, 2, 3, 4, 5, 6, 7, 8, 9}};
        const char* names[] = {{"zero /* ", "one"}};
        alignas(16) const unsigned char g_model[{len(BYTES)}] DATA_ALIGN_ATTRIBUTE = {{ /* 0x00, */
        {listed(BYTES, "{:#X}u")},
        }};""".encode(),
    "signed": f"const int8_t m[] = {{{listed(struct.unpack(f'{len(BYTES)}b', BYTES), '{}')}}};".encode(),
    "strings": f"const char m[] =\n{quoted(BYTES)};".encode(),
}


@pytest.mark.parametrize("form", SOURCES)
def test_a_c_array_is_the_same_model(form, tmp_path):
    (tmp_path / "model.cc").write_bytes(SOURCES[form])
    for model, out in (tmp_path / "model.cc", "array"), (DIGITS, "file"):
        snugc("compile", model, "-o", tmp_path / out, "--format", "tflite")
    assert contents(tmp_path / "array") == contents(tmp_path / "file")


def test_every_command_reads_a_c_array(tmp_path):
    m = Model()
    onnx = saved(m.proto(m.conv(m.input(1, 2, 8, 8), 2, 4)), tmp_path)
    accelerator = ROOT / "examples/accelerator/small_npu.yaml"
    for model in DIGITS, onnx:
        array = tmp_path / "source" / model.name
        array.parent.mkdir(exist_ok=True)
        array.write_text(f"unsigned char model[] = {{{listed(model.read_bytes())}}};")
        for command in ["analyze", "--json"], ["explore", "--accelerator", accelerator]:
            assert snugc(*command, array) == snugc(*command, model)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (XXD[:5000], "the array 'digits': the file ends within it"),
        (XXD.replace("\n", "\n...\n", 3).replace("{\n...", "{"), "line 3 has '.'"),
        (XXD.replace("\n}", ", 0x100}"), "'0x100', which is no byte"),
        (XXD + XXD.replace("digits", "letters"), "both 'digits' and 'letters'"),
        ("extern const unsigned char g_model[];", "no C array"),
        ("char table[] = {1, 2, 3, 4, 5, 6, 7, 8};", "none of its arrays"),
    ],
    ids=lambda value: value[:20],
)
def test_a_c_array_that_is_not_one_whole_model(source, cause, tmp_path):
    (tmp_path / "model.h").write_text(source)
    assert cause in snugc("analyze", tmp_path / "model.h", status=2)


def test_other_files_are_told_what_to_do(tmp_path):
    path = tmp_path / "model.tflite"
    torch_magic = pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2)
    for content, advice in {
        b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n": "git lfs pull",
        b"\x89HDF\r\n\x1a\n" + bytes(64): "TFLiteConverter",
        torch_magic + bytes(64): "PyTorch checkpoint",
        struct.pack("<Q", 20) + b'{"w":{"dtype":"F32"}}': "safetensors",
    }.items():
        path.write_bytes(content)
        assert advice in snugc("analyze", path, status=2)
    for member, advice in {
        "metadata.json": "Keras",
        "net/data.pkl": "torch.onnx.export",
        "a": "unpack",
    }.items():
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(member, "{}")
        assert advice in snugc("analyze", path, status=2)


@pytest.mark.parametrize("name", ["model.onnx", "MODEL.TFLITE", "model.bin", "model"])
def test_the_extension_does_not_matter(name, tmp_path):
    assert snugc("analyze", shutil.copy(DIGITS, tmp_path / name), "--json") == snugc(
        "analyze", DIGITS, "--json"
    )


def test_paths_with_spaces_accents_and_shell_marks(tmp_path, monkeypatch):
    folder = tmp_path / "Mes modèles; $(touch here) 'é'"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    model, seven = shutil.copy(DIGITS, folder / "-réseau 1.tflite"), shutil.copy(SEVEN, folder / "sept é.npy")
    target = shutil.copy(ROOT / "targets/nrf52840.yaml", folder / "ma carte.YAML")
    snugc("run", model, "-i", seven, "-o", folder / "résultats 1", "--target", target, cwd=tmp_path)
    snugc("run", DIGITS, "-i", SEVEN, "-o", tmp_path / "plain", "--executor", "interpreter")
    assert contents(folder / "résultats 1") == contents(tmp_path / "plain")
    snugc("analyze", model, "--graph", folder / "le graphe.svg", cwd=tmp_path)
    snugc("compile", model, "-o", folder / "le code", cwd=tmp_path)
    call("cc", "-fsyntax-only", *(folder / "le code").glob("*.c"))
    assert not list(tmp_path.rglob("here"))
