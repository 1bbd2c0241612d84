"""Activations that spill from 64 KiB of SRAM, beside Vela, which it runs too."""

from pathlib import Path

from common import analyze, argument_parser, core_models, corpus, print_table, vela_summary

MODELS = ("resnet8", "vww", "mcunet_vww", "yolo_fastest", "mbv2_224_nchw")
VELA_FLAGS = (
    "--accelerator-config ethos-u65-256 --system-config Ethos_U65_High_End --memory-mode Dedicated_Sram "
    "--optimise Performance --arena-cache-size 65536"
)


def measure(snugc: Path, name: str, model: Path) -> list[object]:
    flags = ["--target", corpus() / "targets/m55-dedicated-sram.yaml", "--optimize=speed"]
    ours, layerwise = analyze(snugc, model, *flags), analyze(snugc, model, *flags, "--no-cascade")
    far = ours["memories"][1]
    summary = vela_summary(model, VELA_FLAGS)
    keys = ("dram_feature_map_read_bytes", "dram_feature_map_write_bytes")
    vela = round(sum(float(summary[key]) for key in keys)) if summary else "fails"
    ratio = ours["estimated_cycles"] / layerwise["estimated_cycles"]
    return [
        name,
        vela,
        far["read_bytes"] + far["written_bytes"],
        ours["memories"][0]["bytes"],
        far["bytes"],
        f"{ratio:.2f}x",
    ]


def main() -> None:
    snugc, models = argument_parser(__doc__).parse_args().snugc, core_models()
    header = ["model", "Vela's traffic", "snugc's traffic", "SRAM", "far RAM", "time / `--no-cascade`"]
    print_table(header, (measure(snugc, name, models[name]) for name in MODELS))


if __name__ == "__main__":
    main()
