"""The memory and time of compiling large models, beside those of copying their weights.

It needs about 10 GB in $TMPDIR, and 8 GB of RAM for the eager rows.
"""

import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx
from common import Finished, argument_parser, print_table, run
from onnx import TensorProto, helper

TOKENS = 8


class Network:
    """Writes each weight to the external file as it is made."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.random = np.random.default_rng(1)

    def weight(self, *shape: int) -> str:
        tensor = TensorProto(name=f"w{len(self.weights)}", dims=shape, data_type=TensorProto.FLOAT)
        with (self.folder / "data").open("ab") as file:
            place = {"location": "data", "offset": file.tell(), "length": 4 * math.prod(shape)}
            (self.random.random(shape, np.float32) - 0.5).tofile(file)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.weights.append(tensor)
        return tensor.name

    def integers(self, *values: int) -> str:
        self.weights.append(
            helper.make_tensor(f"w{len(self.weights)}", TensorProto.INT64, [len(values)], values)
        )
        return self.weights[-1].name

    def apply(self, operator: str, *inputs: str, perm: tuple[int, ...] | None = None) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [f"t{len(self.nodes)}"], perm=perm))
        return str(self.nodes[-1].output[0])

    def dense(self, x: str, depth: int, width: int) -> str:
        return self.apply("Add", self.apply("MatMul", x, self.weight(depth, width)), self.weight(width))

    def save(self, x: onnx.ValueInfoProto, y: str) -> None:
        output = helper.make_tensor_value_info(y, TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "large", [x], [output], self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)])
        (self.folder / "model.onnx").write_bytes(model.SerializeToString())


def one_matrix(n: Network) -> None:
    n.save(helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 16384]), n.dense("x", 16384, 16384))


def gpt2_large(n: Network) -> None:
    """Its shapes: 36 blocks of width 1,280 with 20 heads, and an embedding that the output shares."""
    width, heads = 1280, 20

    def normalised(x: str) -> str:
        return n.apply("LayerNormalization", x, n.weight(width), n.weight(width))

    def by_head(x: str, *perm: int) -> str:
        split = n.apply("Reshape", n.dense(x, width, width), n.integers(TOKENS, heads, width // heads))
        return n.apply("Transpose", split, perm=perm)

    embedding = n.weight(50257, width)
    x = n.apply("Add", n.apply("Gather", embedding, "x"), n.weight(TOKENS, width))
    for _ in range(36):
        h = normalised(x)
        attention = n.apply("Softmax", n.apply("MatMul", by_head(h, 1, 0, 2), by_head(h, 1, 2, 0)))
        h = n.apply("Transpose", n.apply("MatMul", attention, by_head(h, 1, 0, 2)), perm=(1, 0, 2))
        x = n.apply("Add", x, n.dense(n.apply("Reshape", h, n.integers(TOKENS, width)), width, width))
        h = n.apply("Gelu", n.dense(normalised(x), width, 4 * width))
        x = n.apply("Add", x, n.dense(h, 4 * width, width))
    logits = n.apply("MatMul", normalised(x), n.apply("Transpose", embedding, perm=(1, 0)))
    n.save(helper.make_tensor_value_info("x", TensorProto.INT64, [TOKENS]), logits)


def quickest(runs: int, out: Path, *command: object) -> Finished:
    """The kernel's time for fresh pages varies severalfold, so what has a goal gets several runs."""
    results = []
    for _ in range(runs):
        results.append(run(*command))
        run("rm", "-r", out)
    return min(results, key=lambda result: result.wall_seconds)


def rows(snugc: Path, name: str, build: Callable[[Network], None]) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build(Network(folder))
        run("sync")
        out = folder / "out"
        copy = quickest(5, out, "cp", "--reflink=never", folder / "data", out)
        name = f"{name}, {(folder / 'data').stat().st_size / 1e9:.2f} GB"
        yield [name, "`cp`", copy.peak_bytes >> 20, f"{copy.wall_seconds:.2f}", ""]
        for flag, runs in (
            ("--weight-layout=native", 5),
            ("--weight-layout=zdnn", 5),
            ("--eager-constants", 1),
        ):
            done = quickest(
                runs, out, snugc, "compile", folder / "model.onnx", "-o", out, "--weights=bin", flag
            )
            ratio = done.wall_seconds / copy.wall_seconds
            yield ["", f"`{flag}`", done.peak_bytes >> 20, f"{done.wall_seconds:.2f}", f"{ratio:.1f}x"]


def main() -> None:
    snugc = argument_parser(__doc__).parse_args().snugc
    models = {"One matrix": one_matrix, "GPT-2-large's shapes": gpt2_large}
    header = ["model", "run", "peak MiB", "seconds", "of `cp`"]
    print_table(header, (row for name, build in models.items() for row in rows(snugc, name, build)))


if __name__ == "__main__":
    main()
