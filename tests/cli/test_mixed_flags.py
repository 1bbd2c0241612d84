"""Seeded models under seeded mixes of flags. Each call gives a right result or a refusal, never a fault."""

import os
import random
import subprocess

import pytest
import random_graphs
import random_models
import stateful_models
import test_layers
from command_line import ROOT, SNUGC, STRICT, call, compiler, written
from onnx_model import saved
from tflite_model import Model, as_list

SEEDS = int(os.environ.get("SNUGC_FLAG_SEEDS", "40"))
# Even small models spill from it.
TIGHT = """cpu: cortex-m55
memories:
  - {name: near, size: 1K}
  - {name: far, size: 1M, bytes_per_cycle: 0.5}
  - {name: flash, size: 4M, read_only: true, bytes_per_cycle: 0.25}
"""
PLANS = [
    "--optimize=speed",
    "--ram=2K",
    "--no-cascade",
    "--preserve-input",
    "--external-io",
    "--disable=fusion",
    "--disable=in-place",
    "--eager-constants",
    "--weight-layout=zdnn",
]
NOT_FOR_TVM = ["--stream-input", "--weights=bin", "--updatable"]
FORMATS = [
    "--package=cmake",
    "--package=zephyr",
    "--package=arduino",
    "--package=platformio",
    "--package=cmsis-pack",
    "--executor=graph",
    "--format=mlf --executor=graph",
    "--format=mlf",
    "--format=mlf --pools=caller",
    "--format=mlf --pools=caller-io",
]

HOP_REFUSALS = [
    "is more than the window",
    "does not suit the strides",
    "do not lie along one axis",
    "--hop needs",
    "needs an input that has rows to stream",
]


def is_long(seed):
    """The planner divides such a model into sections. Each call takes seconds."""
    return seed % 50 == 49


def draw_model(draw, seed, folder):
    kind = draw.choice(["integers", "layer", "state", "floats", "quantised"])
    if is_long(seed):
        m, outputs = random_graphs.float_graph(seed, operators=120)
    elif kind == "floats":
        m, outputs = random_graphs.float_graph(seed)
    elif kind == "quantised":
        m, *outputs, _ = random_graphs.quantized_graph(seed)
    elif kind == "layer":
        (folder / "model.tflite").write_bytes(
            test_layers.build(*draw.choice(test_layers.CASES), seed, False)[0]
        )
        return folder / "model.tflite"
    else:
        m, makers = Model(seed), (stateful_models if kind == "state" else random_models).MODELS
        return written(folder / "model.tflite", m, as_list(draw.choice(list(makers.values()))(m)))
    return saved(m.proto(*outputs), folder)


IMAGES = ["gray:20x14", "rgb888:9x30", "rgb565be:16x16", "yuv422-video:40x6"]
IMAGE_DETAILS = ["--image-fit=stretch", "--image-resize=bilinear", "--image-channels=bgr"]


def draw_ports(seed, model):
    """Those flags that suit the model. With their own generator, they leave the other draws alone."""
    draw = random.Random(f"ports {seed}")
    image = [
        f"--image={draw.choice(IMAGES)}",
        "--image-std=64",
        *draw.sample(IMAGE_DETAILS, draw.randrange(3)),
    ]
    offers = [[f"--{side}-type={draw.choice(['int8', 'uint8'])}"] for side in ("input", "output")]
    offers += [["--input-layout=nhwc"], image]
    refusals = ["needs a quantised", "needs an input that is", "--image cannot give", "as they are"]
    return [
        flag
        for flags in offers
        if draw.random() < (0.8 if flags is image else 0.3)
        and succeeds("analyze", model, "--no-cascade", *flags, refusals=refusals)
        for flag in flags
    ]


def draw_streams(seed, model, ports):
    draw = random.Random(f"streams {seed}")
    pace = [
        f"--line-rate={draw.choice([10, 3000, 100000])}",
        "--clock=1MHz",
        f"--headroom={draw.randrange(50)}",
    ]
    is_paced = draw.random() < 0.4 and succeeds(
        "analyze", model, "--no-cascade", *ports, *pace, refusals=["has rows to stream"]
    )
    return ["--stream-output"] * (draw.random() < 0.4) + pace * is_paced


def succeeds(*arguments, refusals=()):
    """Status 4 is for a budget that is too small. Any other refusal must be one of those given."""
    result = subprocess.run([SNUGC, *map(str, arguments)], capture_output=True, text=True)
    is_refusal = result.returncode == 4 or any(words in result.stderr for words in refusals)
    assert result.returncode == 0 or is_refusal, f"{arguments}\n{result.stdout}{result.stderr}"
    return result.returncode == 0


def with_hop(draw, plan, own=()):
    """Any model has rows, though most have too few, or strides that refuse a short hop."""
    for hop in draw.sample([1, 2, 4, 6], 4):
        if succeeds("analyze", *plan, *own, f"--hop={hop}", refusals=HOP_REFUSALS):
            return [*plan, f"--hop={hop}"]
    return plan


def link(folder, cpu):
    for archive in folder.glob("*.tar"):
        call("tar", "-xf", archive, cwd=folder)
    is_for_arm = cpu.startswith("cortex")
    flags = ["-std=c99", *STRICT, *[f"-mcpu={cpu}"] * is_for_arm, "-nostdlib", "-r", "-o", folder / "all.o"]
    includes = {f"-I{header.parent}" for header in folder.rglob("*.h")}
    call(*compiler("gcc", is_for_arm), *flags, *includes, *folder.rglob("*.c"))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_command(seed, tmp_path):
    draw = random.Random(seed)
    model = draw_model(draw, seed, tmp_path)
    (tmp_path / "tight.yaml").write_text(TIGHT)
    target = draw.choice(
        ["host", "portable", "cortex-m4", "cortex-m33", "cortex-m55", tmp_path / "tight.yaml"]
    )
    plan = [model, "--target", target, *(flag for flag in PLANS if draw.random() < 0.2)]
    plan += [f"--flash={draw.choice([6, 9, 14])}K"] * (seed % 4 == 1)
    plan += ["--assembly=inline"] * (seed % 3 == 1)
    own = [flag for flag in NOT_FOR_TVM if draw.random() < 0.3]

    if is_long(seed):
        succeeds("validate", *plan, *own, refusals=["axes; the limit is 6"])  # they pile up along the chain
        return
    ports = draw_ports(seed, model)
    plan += ports
    own += draw_streams(seed, model, ports)
    if seed % 3 == 2:
        plan = with_hop(draw, plan, own)
    succeeds("validate", *plan, *own)
    view = draw.choice(["planned", "imported"])
    pictures = ["--html", tmp_path / "a.html", "--graph", tmp_path / "a.dot", "--graph-view", view]
    succeeds("analyze", *plan, *own, *pictures, *draw.choice([[], ["--json"], ["--frontier"]]))
    refusals = ["the graph executor has one memory", "graph executor keeps none", "contradicts --external-io"]
    refusals += ["--image takes whole frames"]
    refusals.append("Cortex-M or portable, not host")
    linked = draw.choice(FORMATS)
    for index, form in enumerate(FORMATS):
        flags = [*plan, *form.split(), *(own if form.startswith("--package") else [])]
        folder = tmp_path / f"out{index}"
        if succeeds("compile", "-o", folder, *flags, refusals=refusals) and form == linked:
            link(folder, target if isinstance(target, str) else "cortex-m55")
    accelerator = ["--accelerator", ROOT / "examples/accelerator/small_npu.yaml", "--lpf-limit=3", "--jobs=1"]
    result = subprocess.run([SNUGC, "explore", model, *accelerator], capture_output=True, text=True)
    assert result.returncode in (0, 3, 4), result.stderr


NPU_PLANS = [
    "--optimize=speed",
    "--ram=2K",
    "--no-cascade",
    "--preserve-input",
    "--disable=free-tiles",
    "--flash=12K",
    "--eager-constants",
]
NPUS = [
    "ethos-u55-32",
    "ethos-u55-128 --memory-mode=Sram_Only",
    "ethos-u55-256",
    "ethos-u65-512 --memory-mode=Dedicated_Sram",
]


@pytest.mark.parametrize("seed", [seed for seed in range(SEEDS // 8) if not is_long(seed)])
def test_every_command_with_an_npu(seed, tmp_path):
    draw = random.Random(seed)
    plan = [draw_model(draw, seed, tmp_path), "--target=portable", "--npu", *draw.choice(NPUS).split()]
    plan += [flag for flag in NPU_PLANS if draw.random() < 0.2]
    if seed % 3 == 2:
        plan = with_hop(draw, plan)
    own = ["--stream-input"] * (draw.random() < 0.3) + ["--stream-output"] * (seed % 2)
    succeeds("validate", *plan, *own, *draw_ports(seed, plan[0]))
    succeeds("analyze", *plan, "--html", tmp_path / "a.html", "--graph", tmp_path / "a.dot")
    succeeds(
        "compile",
        "-o",
        tmp_path / "out",
        *plan,
        "--format=tflite",
        refusals=["The default format, C", "without --npu"],
    )


def test_a_plan_may_be_smaller_than_its_estimate(tmp_path):
    """It has two sections, and a value that passes between them has rows that the second never reads."""
    m = random_graphs.Drawn()
    assert succeeds("validate", saved(m.proto(m.LRN(m.input(1, 4, 7, 2), size=124)), tmp_path))
