"""Help, suggestions, colour, completion and drawn graphs."""

import os
import pty
import re
import subprocess
from xml.etree import ElementTree

import pytest
from command_line import DIGITS, SNUGC, call, snugc
from onnx_model import Model, saved

COMMANDS = [
    "compile",
    "analyze",
    "run",
    "validate",
    "quantize",
    "explore",
    "sweep",
    "alloc",
    "ops",
    "completion",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_use_its_own_flags(command):
    assert re.search(rf"^  {command} ", snugc("--help"), re.MULTILINE)
    flags, examples = snugc(command, "--help").split("Examples:")
    assert f"snugc {command}" in examples
    assert set(re.findall(r"--[a-z-]+", examples)) <= set(re.findall(r"--[a-z-]+", flags))


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        (["analyse", DIGITS], "analyze"),
        (["analyze", DIGITS, "--strem-input"], "--stream-input"),
        (["analyze", DIGITS, "--target", "cortex_m55"], "cortex-m55"),
        (["analyze", DIGITS, "--optimize", "sped"], "speed"),
    ],
)
def test_a_slip_gets_a_suggestion(words, meant):
    assert re.search(f"id you mean '?{meant}", snugc(*words, status=2))


def on_a_terminal(**variables):
    reader, writer = pty.openpty()
    environment = {"TERM": "xterm", **variables}
    with subprocess.Popen([SNUGC, "analyze", DIGITS], stdout=writer, env=environment):
        text = os.read(reader, 64)
    os.close(reader)
    os.close(writer)
    return text


def test_colour_is_for_terminals_that_want_it():
    assert b"\x1b[" in on_a_terminal()
    assert b"\x1b[" not in on_a_terminal(NO_COLOR="1")
    assert "\x1b[" not in snugc("analyze", DIGITS)


@pytest.mark.parametrize(
    ("line", "offered"),
    [("snugc ana", "analyze"), ("snugc run --prof", "--profile"), ("snugc compile --optimize sp", "speed")],
)
def test_bash_completes(line, offered):
    script = snugc("completion", "bash")
    script += f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _snugc 2>/dev/null; echo ${{COMPREPLY[*]}}"
    assert call("bash", "-c", script).stdout.split() == [offered]


@pytest.mark.parametrize("view", ["planned", "imported"])
def test_a_drawn_graph_keeps_names_as_text(view, tmp_path):
    m = Model(prefix='"]<b>&\\N')
    model = saved(m.proto(m.conv(m.input(1, 2, 8, 8), 2, 4)), tmp_path)
    snugc("analyze", model, "--graph", tmp_path / "graph.svg", "--graph-view", view)
    assert '"]<b>&\\' in "".join(ElementTree.parse(tmp_path / "graph.svg").getroot().itertext())
