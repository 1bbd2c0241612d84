"""Small accelerators and one product, on which bench/accelerators.py records what ZigZag gives."""

from pathlib import Path

IMC = (Path(__file__).parents[2] / "examples/accelerator/small_imc.yaml").read_text()
ARRAY = "is_imc: true, imc_type: analog, input_precision: [8, 8], bit_serial_precision: 2, adc_resolution: 6"
PLAIN = IMC.replace(ARRAY, "unit_energy: 0.1, unit_area: 1")
SMALL = PLAIN.replace("size: 262144,", "size: 65536,")
DIGITAL = IMC.replace("analog,", "digital,").replace(", adc_resolution: 6", "")
HARDWARE = {
    "analogue": IMC,
    "analogue in one pass": IMC.replace("bit_serial_precision: 2", "bit_serial_precision: 8"),
    "digital": DIGITAL,
    "digital by single bits": DIGITAL.replace("bit_serial_precision: 2", "bit_serial_precision: 1"),
    "systolic": PLAIN.replace("unit_area: 1", "unit_area: 1, systolic_dimensions: [D1, D2]"),
    "one buffer": SMALL,
    "two buffers": SMALL.replace("size: 65536,", "size: 65536, force_double_buffering: true,"),
}
MAPPING = """
- name: default
  spatial_mapping: {D1: ["K, 16"], D2: ["C, 45"]}
  memory_operand_links: {O: O, W: I2, I: I1}
"""


def gemm(rows: int, depth: int, columns: int) -> str:
    return f"""
- id: 0
  operator_type: Gemm
  equation: O[d][k]+=I[d][c]*W[c][k]
  loop_dims: [D, C, K]
  loop_sizes: [{rows}, {depth}, {columns}]
  operand_precision: {{W: 8, I: 8, O: 16, O_final: 8}}
  operand_source: {{W: 0, I: 0}}
"""


def files_of(name: str, folder: Path) -> list[Path]:
    texts = {"workload": gemm(120, 90, 48), "hardware": HARDWARE[name], "mapping": MAPPING}
    for kind, text in texts.items():
        (folder / f"{kind}.yaml").write_text(text)
    return [folder / f"{kind}.yaml" for kind in texts]
