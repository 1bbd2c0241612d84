"""snugc explore: ZigZag's results, its faults as tests, and what locality promises."""

import csv
import itertools
import json
import os
import random
from pathlib import Path

import pytest
import variants
from command_line import DIGITS, ROOT, snugc
from onnx_model import Model, saved

NPU = ROOT / "examples/accelerator/small_npu.yaml"
CORPUS = Path(os.environ.get("SNUGC_CORPUS", "")) / "accelerators"
needs_corpus = pytest.mark.skipif("SNUGC_CORPUS" not in os.environ, reason="SNUGC_CORPUS is not set")
RESULTS = list(csv.DictReader((CORPUS / "results.csv").read_text().splitlines())) if CORPUS.exists() else []
RECORDED = list(csv.DictReader(Path(__file__).with_name("zigzag.csv").read_text().splitlines()))
OBJECTIVES = ("latency", "energy", "edp")
LOCALITIES = ("off", "layers", "cascades")
COMPATIBLE = ["--compat=zigzag", "--locality=off"]
GEMM = variants.gemm(4, 16, 24)
MAPPING = """
- name: default
  spatial_mapping:
    D1: ["K, 8"]
    D2: ["C, 8"]
  temporal_ordering: [[C, 2], [D, 4], [K, 3]]
"""


def explore(workload, *flags, accelerator=NPU):
    result = json.loads(snugc("explore", workload, "--accelerator", accelerator, "--json", *flags))
    for figure in ("energy_pj", "latency_cycles"):
        assert result[figure] == pytest.approx(sum(layer[figure] for layer in result["layers"]))
    assert all(memory["peak_bytes"] <= memory["size_bytes"] for memory in result["memories"])
    return result


def on_zigzags(workload, hardware, mapping, *flags):
    mapping_flags = ["--mapping", CORPUS / f"mapping/{mapping}.yaml"] if mapping else []
    return explore(
        CORPUS / "workload" / workload,
        *mapping_flags,
        *flags,
        accelerator=CORPUS / f"hardware/{hardware}.yaml",
    )


def score_of(result, objective):
    return result["energy_pj"] ** (objective != "latency") * result["latency_cycles"] ** (
        objective != "energy"
    )


def text_file(path, text):
    path.write_text(text)
    return path


def expect_recorded(hardware, result):
    expected = {row["name"]: row for row in RECORDED if row["hardware"] == hardware}
    assert sorted(layer["name"] for layer in result["layers"]) == sorted(expected)
    for layer in result["layers"]:
        for figure, text in [*expected[layer["name"]].items()][2:]:
            assert not text or (result | layer)[figure] == pytest.approx(float(text), rel=1e-9), (
                layer["name"],
                figure,
            )


@pytest.mark.parametrize("name", variants.HARDWARE)
def test_each_kind_of_array_gives_zigzags_figures(name, tmp_path):
    workload, hardware, mapping = variants.files_of(name, tmp_path)
    expect_recorded(name, explore(workload, "--mapping", mapping, *COMPATIBLE, accelerator=hardware))


@needs_corpus
@pytest.mark.parametrize("name", ["tpu_like", "tesla_npu_like"])
def test_each_layer_of_a_network_gives_zigzags_figures(name, tmp_path):
    text = (CORPUS / f"hardware/{name}.yaml").read_text()
    # The corpus has the file of a release that knew no systolic arrays.
    if name == "tpu_like":
        text = text.replace("operational_array:\n", "operational_array:\n  systolic_dimensions: [D1, D2]\n")
    flags = ["--mapping", CORPUS / f"mapping/{name}.yaml", *COMPATIBLE]
    expect_recorded(
        name,
        explore(
            CORPUS / "workload/resnet18.onnx", *flags, accelerator=text_file(tmp_path / "npu.yaml", text)
        ),
    )


@needs_corpus
@pytest.mark.parametrize(
    "row",
    [r for r in RESULTS if (r["locality"], r["criterion"]) == ("off", "energy")],
    ids=lambda r: " ".join([*r.values()][:2]),
)
def test_zigzags_least_energies_reproduce(row):
    result = on_zigzags(
        row["workload"], row["accelerator"], row["mapping"], *COMPATIBLE, "--objective=energy"
    )
    assert result["energy_pj"] == pytest.approx(float(row["energy_pJ"]), rel=1e-6)


@needs_corpus
@pytest.mark.parametrize(
    ("workload", "most_pj"), [("resnet18", 0.92 * 1721599850), ("mobilenetv2", 0.85 * 964725867)]
)
def test_whole_graph_locality_beats_zigzags(workload, most_pj):
    flags = ["--compat=zigzag", "--locality=layers", "--objective=energy"]
    assert on_zigzags(f"{workload}.onnx", "tpu_like", "tpu_like", *flags)["energy_pj"] <= most_pj


@needs_corpus
def test_a_searched_unrolling_rescues_depthwise_layers():
    given, searched = (
        on_zigzags("mobilenetv2.onnx", "tpu_like", m, "--locality=layers") for m in ("tpu_like", None)
    )
    assert 5 * searched["latency_cycles"] <= given["latency_cycles"]


@needs_corpus
def test_cascades_keep_what_layers_spill():
    flags = ["mobilenetv2.onnx", "tpu_like", "tpu_like", "--set=sram_2MB.size=256KiB", "--locality"]
    layers, cascades = (
        on_zigzags(*flags, kind)["offchip_activation_bytes"] for kind in ("layers", "cascades")
    )
    assert 3 * cascades <= layers


@needs_corpus
def test_a_tensor_made_whole_gives_up_its_rows_one_by_one():
    """A block's two expansions of 147 KiB then share 256 KiB, and little but the input is off the chip."""
    flags = ["--set=sram_2MB.size=256KiB", "--objective=energy"]
    result = on_zigzags("mobilenetv2.onnx", "tpu_like", None, *flags)
    assert result["offchip_activation_bytes"] < 1.2 * 3 * 224 * 224


@needs_corpus
def test_latency_buys_no_few_cycles_with_many_times_the_energy():
    fastest, balanced = (
        on_zigzags("mobilenetv2.onnx", "tpu_like", "tpu_like", "--locality=layers", "--objective", objective)
        for objective in ("latency", "edp")
    )
    assert fastest["latency_cycles"] < balanced["latency_cycles"]
    assert fastest["energy_pj"] < 1.5 * balanced["energy_pj"]


def test_the_default_mapping_holds_for_a_product_of_any_name(tmp_path):
    workload = text_file(tmp_path / "gemm.yaml", GEMM.replace("Gemm", "Projection"))
    mapping = text_file(tmp_path / "map.yaml", '- {name: default, spatial_mapping: {D1: ["D, 2"], D2: []}}')
    [layer] = explore(workload, "--mapping", mapping)["layers"]
    assert layer["compute_cycles"] == 4 * 16 * 24 / 2


def test_a_small_energy_is_shown_in_nanojoules(tmp_path):
    workload = text_file(tmp_path / "gemm.yaml", GEMM)
    assert f"{explore(workload)['energy_pj'] / 1e3:.2f}  nJ" in snugc(
        "explore", workload, "--accelerator", NPU
    )


def test_a_small_product_can_be_checked_by_hand(tmp_path):
    mapping = text_file(tmp_path / "map.yaml", MAPPING)
    [layer] = explore(text_file(tmp_path / "gemm.yaml", GEMM), "--mapping", mapping)["layers"]
    assert [(loop["loop"], loop["size"]) for loop in layer["loops"]] == [("C", 2), ("D", 4), ("K", 3)]
    assert (layer["macs"], layer["compute_cycles"], layer["offchip_activation_bytes"]) == (1536, 24, 64 + 96)
    far = {operand["name"]: operand["levels"][-1]["energy_pj"] for operand in layer["operands"]}
    assert far == {"O": 96 / 4 * 420, "I": 64 / 4 * 400, "W": 384 / 4 * 400}


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("sram", ["2KiB", "6KiB"])
def test_more_locality_is_never_worse(objective, sram):
    flags = ["--objective", objective, f"--set=sram.size={sram}", "--locality"]
    results = [explore(DIGITS, *flags, kind) for kind in LOCALITIES]
    scores = [score_of(result, objective) for result in results]
    assert scores[0] > scores[1] > scores[2]
    assert len({result["macs"] for result in results}) == 1


SUM_ON_TWO_PATHS = 290  # its Add is best with one input in the memory for weights, however large the other


@pytest.mark.parametrize(
    "seed", sorted({*range(int(os.environ.get("SNUGC_EXPLORE_SEEDS", "27"))), SUM_ON_TWO_PATHS})
)
def test_more_memory_at_the_same_prices_is_never_worse(seed, tmp_path):
    draw, m = random.Random(seed), Model()
    side = draw.choice([8, 12, 16, 24])
    x, depth = m.input(1, 4, side, side), 4
    for _ in range(draw.randint(1, 4)):
        if draw.random() < 0.2:
            x = m.Add(m.conv(x, depth, depth), x)
        else:
            x = m.conv(x, depth, depth := draw.choice([4, 8, 12, 16, 32]), draw.choice([1, 3, 3]))
    model, objective = saved(m.proto(x), tmp_path), OBJECTIVES[seed % 3]
    memory = draw.choice(["sram", "sram", "sram", "weights", "sums"])
    price_pj, exponents = (0.05, (5, 11)) if memory == "sums" else (16, (11, 18.5))
    flags = [
        f"--objective={objective}",
        f"--locality={LOCALITIES[seed // 3 % 3]}",
        f"--set=array.sizes={draw.choice(['8x8', '8x8', '4x16', '32x32'])}",
        *(f"--set={memory}.{cost}={price_pj}" for cost in ("r_cost", "w_cost")),
        "--lpf-limit=5",
    ]
    sizes_bits = sorted(round(2 ** draw.uniform(*exponents)) for _ in range(7))
    scores = [
        score_of(explore(model, *flags, f"--set={memory}.size={bits}"), objective) for bits in sizes_bits
    ]
    worst = max(larger / smaller for smaller, larger in itertools.pairwise(scores))
    assert worst < 1 + 1e-9, (flags, sizes_bits)


def test_energy_and_area_follow_a_memorys_size_and_width(tmp_path):
    workload = text_file(tmp_path / "gemm.yaml", GEMM)

    def figures(memory, *changes):
        flags = ["--mapping", text_file(tmp_path / "map.yaml", MAPPING), "--locality=off", "--compat=zigzag"]
        result = explore(workload, *flags, *(f"--set={memory}.{change}" for change in changes))
        assert result["area_mm2"] == pytest.approx(
            result["array_area_mm2"] + sum(m["area_mm2"] for m in result["memories"])
        )
        return next((m["energy_pj"], m["area_mm2"]) for m in result["memories"] if m["name"] == memory)

    energy_pj, area_mm2 = figures("sram")
    larger_pj, larger_mm2 = figures("sram", "size=512KiB")
    assert 4 < larger_pj / energy_pj < 6  # about the root of 16
    assert 12 < larger_mm2 / area_mm2 < 16
    assert figures("sram", "r_cost=16", "w_cost=18", "area=2", "size=512KiB") == (energy_pj, 2)
    assert (
        figures("dram", "size=1000MiB", "bandwidth=64")
        == figures("dram")
        == (96 / 4 * 420 + (64 + 384) / 4 * 400, 0)
    )


def test_a_memory_without_costs_gets_those_of_an_sram(tmp_path):
    """CACTI gives 134.9 pJ to read 256 bits of 2 MiB, and 3.67 square millimetres."""
    text = NPU.read_text().replace(
        "size: 262144, r_cost: 16, w_cost: 18,", "size: 16777216, auto_cost_extraction: true,"
    )
    result = explore(
        text_file(tmp_path / "gemm.yaml", GEMM), accelerator=text_file(tmp_path / "npu.yaml", text)
    )
    level = next(o for o in result["layers"][0]["operands"] if o["name"] == "I")["levels"][0]
    assert 1 / 2 < level["energy_pj"] / ((level["read_bytes"] + level["written_bytes"]) / 32) / 134.9 < 2
    assert 1 / 2 < result["memories"][2]["area_mm2"] / 3.67 < 2


def test_the_steps_of_a_recurrent_layer_run_in_turn(tmp_path):
    m = Model()
    y = m.GRU(m.input(200, 1, 2), m.values(1, 6, 2), m.values(1, 6, 2), hidden_size=2)
    wide = ["--set=array.sizes=32x32", "--set=sram.bandwidth=2048", "--set=dram.bandwidth=2048"]
    layer = next(
        layer for layer in explore(saved(m.proto(y), tmp_path), *wide)["layers"] if layer["type"] == "Gemm"
    )
    assert layer["compute_cycles"] == 200
    assert layer["loops"][-1] == {"loop": "T", "size": 200}


def test_a_mappings_names_match_in_any_case_or_are_reported(tmp_path):
    entries = (
        MAPPING.replace("default", "DEFAULT")
        + '- {name: gemm, spatial_mapping: {D1: ["D, 4"], D2: []}}\n- {name: Layr0}\n'
    )
    result = explore(
        text_file(tmp_path / "gemm.yaml", GEMM), "--mapping", text_file(tmp_path / "map.yaml", entries)
    )
    assert [part["loop"] for part in result["layers"][0]["unrollings"]] == ["D"]
    assert result["notes"] == [
        "The mapping's entry 'Layr0', on line 8, matches no layer (did you mean 'Layer0'?)."
    ]


def test_threads_do_not_change_the_result():
    assert explore(DIGITS, "--jobs=1") == explore(DIGITS, "--jobs=3")


@pytest.mark.parametrize("compat", [[], ["--compat=zigzag"]])
def test_the_graphs_that_crash_zigzag_keep_every_edge(compat, tmp_path):
    m = Model()
    x = m.input(1, 4, 8, 8)
    branches = [m.conv(x, 4, 4) for _ in range(3)]
    joined = m.conv(m.Concat(*branches, axis=1), 12, 4)
    result = explore(saved(m.proto(m.conv(m.Add(joined, branches[2]), 4, 4), joined), tmp_path), *compat)
    names = [layer["name"] for layer in result["layers"]]
    assert len(names) == (5 if compat else 7)
    tensors = [
        tensor for tensor in result["tensors"] if not tensor["is_weights"] and tensor["first_layer"] <= 2
    ]
    assert max(tensor["last_layer"] for tensor in tensors if tensor["bytes"] == 256) == (3 if compat else 5)
    assert result["offchip_activation_bytes"] == (0 if compat else pytest.approx(256 * 6, rel=0.6))


@needs_corpus
def test_the_products_that_overfill_zigzags_memory_do_not(tmp_path):
    m = Model()
    x = m.input(128, 16)
    for depth, width in ((16, 16), (16, 512), (512, 192)):
        x = m.Gemm(x, m.values(depth, width), output_size=32)
    flags = ["--compat=zigzag", "--objective=energy", "--locality"]
    hardware = CORPUS / "hardware/gemm_l1_l3.yaml"
    off, layers = (
        explore(saved(m.proto(x), tmp_path), *flags, kind, accelerator=hardware) for kind in ("off", "layers")
    )
    assert layers["energy_pj"] < off["energy_pj"]
    for index in range(3):
        alive = [
            t for t in layers["tensors"] if t["is_weights"] or t["first_layer"] <= index <= t["last_layer"]
        ]
        assert sum(tensor["held_bytes"] for tensor in alive if tensor["memory"] == "l1") <= 117_964


def test_zigzags_attributes_set_the_precision(tmp_path):
    m = Model()
    result = explore(
        saved(m.proto(m.Gemm(m.input(4, 16), m.values(16, 24), weight_size=4, act_size=16)), tmp_path)
    )
    assert sorted(tensor["bytes"] for tensor in result["tensors"]) == [4 * 16 * 2, 16 * 24 // 2, 4 * 24 * 2]


def test_the_honest_account_counts_what_zigzag_leaves_out():
    honest, compatible = (
        explore(DIGITS, "--locality=layers"),
        explore(DIGITS, "--locality=layers", "--compat=zigzag"),
    )
    assert {layer["type"] for layer in honest["layers"]} >= {"Add", "Pooling", "Conv", "Gemm"}
    assert honest["offchip_activation_bytes"] >= 64 * 64 + 10 > compatible["offchip_activation_bytes"]


@pytest.mark.parametrize(
    ("file", "old", "new", "status", "words"),
    [
        ("hardware", "sizes: [8, 8]", "sizes: [8]", 2, ["line 4", "sizes", "2 dimensions"]),
        ("hardware", "r_cost: 20", "r_cots: 20", 2, ["line 11", "r_cots", "r_cost"]),
        ("hardware", '"I2, fh"', '"I2, up"', 2, ["line 13", "allocation", "I2, up"]),
        ("hardware", '"I1, fh", ', "", 2, ["line 15", "ports", "I1, fh"]),
        ("hardware", "unit_area: 1", "is_imc: true", 2, ["line 4", "imc_type"]),
        ("hardware", "unit_area: 1", "systolic_dimensions: [D3]", 2, ["line 4", "no dimension 'D3'"]),
        ("hardware", "size: 1000000000", "size: 100", 4, ["Layer0"]),
        ("mapping", "D2", "D3", 2, ["line 5", "D3", "no such dimension"]),
        ("mapping", "K, 8", "K 8", 2, ["line 4", "D1", "K 8"]),
        ("mapping", "default", "Conv", 2, ["default"]),
        ("workload", "[c][k]", "[c][z]", 2, ["line 4", "equation", "Z"]),
        ("workload", "16, 24", "16, 0", 2, ["line 6", "loop_sizes", "0"]),
    ],
)
def test_a_wrong_file_gets_its_line_its_key_and_the_cause(file, old, new, status, words, tmp_path):
    texts = {"hardware": NPU.read_text(), "mapping": MAPPING, "workload": GEMM}
    texts[file] = texts[file].replace(old, new)
    paths = {name: text_file(tmp_path / f"{name}.yaml", text) for name, text in texts.items()}
    flags = ["--accelerator", paths["hardware"], "--mapping", paths["mapping"]]
    message = snugc("explore", paths["workload"], *flags, status=status)
    assert all(word in message for word in words), message


def test_the_tables_name_each_layer_and_memory():
    text = snugc("explore", DIGITS, "--accelerator", NPU, "--loops")
    assert all(word in text for word in ("Energy", "utilised", "stalled", "sram", "Layer 0", "buffers"))


def test_a_layer_may_read_weights_alone(tmp_path):
    (tmp_path / "workload.yaml").write_text(GEMM.replace("I[d][c]*", ""))
    assert [layer["macs"] for layer in explore(tmp_path / "workload.yaml")["layers"]] == [4 * 16 * 24]
