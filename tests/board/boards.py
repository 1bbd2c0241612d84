"""Boards for the tests: firmware under QEMU or as a process, behind a pseudo-terminal that may be noisy."""

import contextlib
import os
import pty
import random
import re
import select
import subprocess
import threading
import tty
from collections import Counter
from pathlib import Path

from command_line import ROOT, STRICT, call, snugc

MACHINES = {"cortex-m4": "mps2-an386", "cortex-m55": "mps3-an547"}
# No test depends on the machine's load.
PATIENT = "--timeout=900"
NANOSECONDS_PER_INSTRUCTION = 256


class Firmware:
    """A model with its self-test and its agent, for QEMU's board or for this machine."""

    def __init__(self, folder, model, *plan, cpu="portable", compile_flags=("--self-test",), cc_flags=()):
        self.folder, self.cpu = Path(folder), cpu
        self.plan = (
            [model, *plan] if any("--target" in str(x) for x in plan) else [model, *plan, "--target", cpu]
        )
        snugc("compile", *self.plan, "-o", self.folder, *compile_flags)
        if cpu in MACHINES:
            self.cc = ["arm-none-eabi-gcc", f"-mcpu={cpu}", "-mthumb", "-mfloat-abi=hard", "-O2"]
        else:
            self.cc = ["cc"]
        self.cc += [f"-I{self.folder}", *cc_flags]
        sources = [*self.folder.glob("*.c"), *self.folder.glob("*.S")]
        call(*self.cc, "-std=c99", *STRICT, "-c", *sources, cwd=self.folder)

    def link(self, program):
        """`program` is self_test or agent."""
        image = self.folder / f"{program}.elf"
        own = [Path(__file__).with_name("process.c"), f"-DRUNS_{program.upper()}"]
        if self.cpu in MACHINES:
            own = [ROOT / f"examples/board/{name}.c" for name in (program, "uart")]
            own += [
                ROOT / "harness/board.c",
                "-nostartfiles",
                f"-L{ROOT}/harness",
                f"-T{MACHINES[self.cpu]}.ld",
            ]
        if not image.exists():
            call(*self.cc, *self.folder.glob("*.o"), *own, "-lm", "-o", image)
        return image

    def command(self, image, serial):
        if self.cpu not in MACHINES:
            return [image]
        clock = f"shift={NANOSECONDS_PER_INSTRUCTION.bit_length() - 1}"
        machine = ["qemu-system-arm", "-M", MACHINES[self.cpu], "-display", "none", "-monitor", "none"]
        return [*machine, "-icount", clock, "-semihosting", "-serial", serial, "-kernel", image]

    def with_wrong_weight(self, program, offset):
        """An image in which the top bit of one byte of the constants has flipped."""
        listed = re.sub(r"/\*.*?\*/", "", (self.folder / "net_weights.c").read_text(), flags=re.DOTALL)
        words = re.findall(r"(?<!\(0x.{8}, )0x(\w{8})", listed)  # of two, the little-endian one
        weights = b"".join(bytes.fromhex(word)[::-1] for word in words)
        weights = weights or bytes(map(int, re.findall(r"(\d+),", listed)))
        image = bytearray(self.link(program).read_bytes())
        image[image.index(weights) + offset] ^= 0x80
        path = self.folder / f"wrong_{program}.elf"
        path.write_bytes(image)
        path.chmod(0o755)
        return path

    def self_test(self, image=None, status=0):
        command = self.command(image or self.link("self_test"), "stdio")
        return call(*command, status=status, stdin=subprocess.DEVNULL).stdout

    @contextlib.contextmanager
    def port(self, image=None, **environment):
        """The device at which its agent answers."""
        command = self.command(image or self.link("agent"), "pty")
        with terminal() as (near, device):
            streams = {"stdin": near, "stdout": near}
            if self.cpu in MACHINES:
                streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            with subprocess.Popen(command, env=os.environ | environment, **streams) as board:
                try:
                    if self.cpu in MACHINES:
                        device = next(m[0] for line in board.stdout if (m := re.search(r"/dev/\S+", line)))
                    yield device
                finally:
                    board.kill()

    def ask(self, command, device, *flags, status=0):
        return snugc(command, *self.plan, "--port", device, PATIENT, *flags, status=status)


@contextlib.contextmanager
def terminal():
    near, far = pty.openpty()
    tty.setraw(far)
    try:
        yield near, os.ttyname(far)
    finally:
        os.close(near)
        os.close(far)


class Noise:
    """Damages one direction of a line, at seeded distances that a whole frame can pass between."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.done = Counter()
        self.distance = 5

    def __call__(self, data):
        result = bytearray()
        for byte in data:
            self.distance -= 1
            if self.distance > 0:
                result.append(byte)
                continue
            self.distance = self.random.randrange(100, 900)
            kinds = {
                "dropped": [],
                "garbled": [byte ^ self.random.randrange(1, 256)],
                "added": [byte, *self.random.choices(b"\x7e\x7d\0\r\nlog", k=self.random.randrange(1, 400))],
            }
            kind = [*kinds][self.done.total() % len(kinds)]
            self.done[kind] += 1
            result.extend(kinds[kind])
        return result


@contextlib.contextmanager
def relay(device, to_board, from_board):
    """Another device for the same board. Each function turns what is sent one way into what arrives."""
    board = os.open(device, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
    tty.setraw(board)
    has_ended = threading.Event()

    def pass_on(near):
        os.set_blocking(near, False)
        while not has_ended.is_set():
            for source in select.select([near, board], [], [], 0.05)[0]:
                change, sink = (to_board, board) if source == near else (from_board, near)
                with contextlib.suppress(BlockingIOError):  # a full line loses bytes too
                    os.write(sink, change(os.read(source, 4096)))

    with terminal() as (near, other_device):
        thread = threading.Thread(target=pass_on, args=[near])
        thread.start()
        try:
            yield other_device
        finally:
            has_ended.set()
            thread.join()
            os.close(board)
