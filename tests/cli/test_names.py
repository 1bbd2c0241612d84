"""Whatever a model calls its tensors and operators stays text in everything that snugc writes."""

import json
import re
import tarfile
from xml.etree import ElementTree

import pytest
from command_line import STRICT, call, snugc
from onnx_model import Model, saved

NAMES = {
    "comment": "*/\n#error escaped\n/* /*",
    "splice": "a *\\\n/ #error ??/\n ??= \\",
    "quotes": "\"'); system(`id`); $(id) ${x} {} {0} %s%n \\N @name@ snug_ SNUG_",
    "path": "../../etc/../name\r\x1b[2J\u202e\0end",
    "markup": "]]></text></script><!--<b>&amp;",
    "bytes": "ÿÿ",
    "keyword": "int",
    "long": "é" * 5000,
}


@pytest.fixture(params=NAMES)
def model(request, tmp_path):
    m = Model(prefix=NAMES[request.param])
    first, second = m.input(1, 2, 6, 6), m.input(1, 4, 6, 6)
    y = m.Add(m.conv(first, 2, 4), second)
    # The last name is left as bytes that are no UTF-8.
    return saved(
        m.proto(y, m.Relu(y)).SerializeToString().replace("ÿÿ".encode(), b"\xff\xc3\xfe\x80"), tmp_path
    )


def assert_plain(text):
    assert not re.search("[\0-\x08\x0b-\x1f\u202e]", text)


@pytest.mark.parametrize("flags", [[], ["--executor=graph"], ["--weights=bin", "--weight-layout=zdnn"]])
def test_in_c_and_json(flags, model, tmp_path):
    out = tmp_path / "out"
    assert_plain(snugc("compile", model, "-o", out, "--target=portable", *flags))
    call("cc", "-std=c99", *STRICT, "-fsyntax-only", *out.glob("*.c"))
    for path in out.iterdir():
        if path.suffix == ".json":
            json.loads(path.read_text())
        elif path.suffix in (".c", ".h", ".S", ".txt"):
            assert_plain(path.read_text())


def test_in_an_archive(model, tmp_path):
    snugc("compile", model, "-o", tmp_path / "out", "--target=portable", "--format=mlf")
    with tarfile.open(tmp_path / "out/default.tar") as archive:
        assert all(re.fullmatch(r"\.|(\./)?\w+([/.]\w+)*/?", name) for name in archive.getnames())
        archive.extractall(tmp_path / "unpacked")
    assert len(json.loads((tmp_path / "unpacked/metadata.json").read_text())["modules"]) == 1
    host = tmp_path / "unpacked/codegen/host"
    call("cc", "-std=c99", *STRICT, "-fsyntax-only", "-I", host / "include", *host.glob("src/*.c"))


def test_in_pictures_and_on_the_terminal(model, tmp_path):
    assert_plain(snugc("analyze", model, "--html", tmp_path / "page.html", "--graph", tmp_path / "graph.svg"))
    assert_plain(
        snugc("analyze", model, "--dump=import", "--dump=lower", "--dump=schedule", "--dump=allocate")
    )
    assert_plain(snugc("analyze", model, "--ram=1", status=4))
    assert not {"b", "script"} & {
        node.tag.split("}")[1] for node in ElementTree.parse(tmp_path / "graph.svg").iter()
    }
    page = (tmp_path / "page.html").read_text()
    assert page.count("<script") == page.count("</script")
    assert "<!--<b>" not in page
