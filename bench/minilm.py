"""Xenova/all-MiniLM-L6-v2, from Hugging Face, as generated C beside ONNX Runtime.

The exit status is 1 if the native layout is over 1e-4 away, or a token's cosine similarity is under 0.999.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from common import argument_parser, print_table, run
from huggingface_hub import hf_hub_download

TOKENS = 16


def main() -> None:
    snugc = argument_parser(__doc__).parse_args().snugc
    model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    words = np.random.default_rng(1).integers(2000, 30000, TOKENS - 4)
    ids = np.array([[101, *words, 102, 0, 0]])  # [CLS], [SEP], and padding
    feeds = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
    (expected,) = onnxruntime.InferenceSession(model).run(None, feeds)
    rows, is_close = [], True
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"{name}.npy") for name in feeds]
        for file, values in zip(files, feeds.values(), strict=True):
            np.save(file, values)
        for layout in ("native", "zdnn"):
            flags = [
                *(f"--shape={name}=1x{TOKENS}" for name in feeds),
                "--weights=bin",
                f"--weight-layout={layout}",
            ]
            compiled = run(snugc, "compile", model, "-o", Path(scratch, layout), *flags)
            run(snugc, "run", model, "-i", *files, "-o", scratch, *flags)
            ours = np.load(Path(scratch, "output0.npy"))
            lengths = np.linalg.norm(ours, axis=-1) * np.linalg.norm(expected, axis=-1)
            cosine, error = ((ours * expected).sum(-1) / lengths).min(), np.abs(ours - expected).max()
            is_close = is_close and cosine > 0.999 and (layout == "zdnn" or error < 1e-4)
            rows.append([layout, compiled.peak_bytes >> 20, f"{error:.1e}", f"{cosine:.6f}"])
    print_table(["layout", "peak MiB to compile", "largest difference", "least cosine"], rows)
    sys.exit(not is_close)


if __name__ == "__main__":
    main()
