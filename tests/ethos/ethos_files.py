"""Runs a .tflite of one `ethos-u` operator on the project's simulator, whichever compiler wrote it."""

import subprocess
import sys
from math import prod
from pathlib import Path

import numpy as np
from ethosu.vela.tflite.Model import Model

ROOT = Path(__file__).parents[2]
NPUS = [f"ethos-u55-{macs}" for macs in (32, 64, 128, 256)] + ["ethos-u65-256", "ethos-u65-512"]
ELEMENT_BYTES = {0: 4, 2: 4, 4: 8, 7: 2}


def build_simulator(folder):
    sources = [ROOT / "harness" / name for name in ("simulator.c", "weight_decoder.c", "host.c")]
    program = folder / "run_payload"
    command = ["cc", "-std=c99", "-O2", "-I", ROOT / "harness", Path(__file__).with_name("run_payload.c")]
    subprocess.run([*command, *sources, "-o", program], check=True)
    return program


def by_vela(model, folder, npu, *flags):
    """None if Vela fails."""
    is_u65 = "u65" in npu
    system = "Ethos_U65_High_End" if is_u65 else "Ethos_U55_High_End_Embedded"
    mode = "Dedicated_Sram_384KB" if is_u65 else "Shared_Sram"
    command = [sys.executable, "-m", "ethosu.vela", model, "--config=Arm/vela.ini", "--output-dir", folder]
    command += ["--accelerator-config", npu, "--system-config", system, "--memory-mode", mode, *flags]
    failed = subprocess.run(command, capture_output=True).returncode
    return None if failed else folder / f"{Path(model).stem}_vela.tflite"


class NpuFile:
    def __init__(self, path):
        self.model = Model.GetRootAs(path.read_bytes(), 0)
        self.graph = self.model.Subgraphs(0)
        operators = [self.graph.Operators(i) for i in range(self.graph.OperatorsLength())]
        codes = [self.model.OperatorCodes(operator.OpcodeIndex()) for operator in operators]
        self.codes = [code.CustomCode() or code.DeprecatedBuiltinCode() for code in codes]
        self.runs_on_npu_alone = self.codes == [b"ethos-u"]
        if b"ethos-u" not in self.codes:
            return
        self.operands = operators[self.codes.index(b"ethos-u")].InputsAsNumpy()
        self.payload, self.constants = (
            self.buffer(self.graph.Tensors(i).Buffer()) for i in self.operands[:2]
        )
        entries = map(self.model.Metadata, range(self.model.MetadataLength()))
        plan = next(entry for entry in entries if entry.Name() == b"OfflineMemoryAllocation")
        self.offsets = np.frombuffer(self.buffer(plan.Buffer()), "<i4")[3:]

    def buffer(self, index):
        buffer = self.model.Buffers(index)
        return bytes(buffer.DataAsNumpy()) if buffer.DataLength() else b""

    def size(self, index):
        tensor = self.graph.Tensors(index)
        return ELEMENT_BYTES.get(tensor.Type(), 1) * prod(map(tensor.Shape, range(tensor.ShapeLength())))

    def span(self, index):
        return slice(self.offsets[index], self.offsets[index] + self.size(index))

    def commands(self):
        """Each one's position in the payload, its code, and its parameter or second word."""
        words, at = np.frombuffer(self.payload, "<u4").tolist(), 8
        while at < len(words):
            is_long = words[at] >> 14 & 1
            yield 4 * at, words[at] & 0xFFFF, words[at + 1] if is_long else words[at] >> 16
            at += 1 + is_long

    def call(self, simulator, folder, arena):
        """Returns the arena. Raises CalledProcessError if the simulator refuses the commands."""
        files = {"payload": self.payload, "constants": self.constants, "arena": arena}
        files["fast"] = b"\xa5" * self.size(self.operands[3])
        for name, data in files.items():
            (folder / name).write_bytes(data)
        subprocess.run([simulator, *files], cwd=folder, check=True, capture_output=True, text=True)
        return (folder / "arena").read_bytes()

    def run(self, simulator, folder, inputs):
        ports = [*self.graph.InputsAsNumpy(), *self.graph.OutputsAsNumpy()]
        arena = bytearray(b"\x5a" * max(self.span(i).stop for i in [self.operands[2], *ports]))
        for index, data in zip(self.graph.InputsAsNumpy(), inputs, strict=True):
            arena[self.span(index)] = data
        arena = self.call(simulator, folder, arena)
        return [arena[self.span(index)] for index in self.graph.OutputsAsNumpy()]
