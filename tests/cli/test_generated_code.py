"""What firmware may ask of the C: no warning from either compiler, no floating point, and no shared state."""

import re

import pytest
import stateful_models
import xxhash
from command_line import DIGITS, STRICT, call, compiler, snugc, written
from random_models import MODELS
from tflite_model import Model, as_list

CPU_FLAGS = {
    "portable": [],
    "host": ["-march=native"],
    "cortex-m4": ["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16"],
    "cortex-m55": ["-mcpu=cortex-m55"],
}


@pytest.mark.parametrize("target", CPU_FLAGS)
@pytest.mark.parametrize(
    "flags", [["--stream-input"], ["--external-io", "--ram=6K", "--updatable"], ["--optimize=speed"]]
)
def test_both_compilers_are_content(target, flags, tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, "--target", target, *flags)
    for family in "gcc", "clang":
        command = [
            *compiler(family, target.startswith("cortex")),
            *CPU_FLAGS[target],
            *STRICT,
            "-fsyntax-only",
        ]
        call(*command, "-std=c99", "-DNET_TRACE", "-DNET_PROFILE", *tmp_path.glob("*.c"))
        call(*command, "-std=c++11", "-xc++", "-", "-I", tmp_path, input='#include "net.h"\n')


def integer_models(folder):
    yield DIGITS
    builders = {name: build for name, build in MODELS.items() if "quantize" not in name}
    builders |= {name: build for name, build in stateful_models.MODELS.items() if "_int" in name}
    for name, build in builders.items():
        m = Model(1)
        outputs = as_list(build(m))
        if all(tensor.dtype.kind != "f" for tensor in m.inputs + outputs):
            yield written(folder / f"{name}.tflite", m, outputs)


@pytest.mark.parametrize("target", ["portable", "cortex-m4", "cortex-m55"])
def test_integer_models_use_no_floating_point(target, tmp_path):
    """Without an FPU, any use of it becomes a call to a support routine."""
    sources = []
    for model in integer_models(tmp_path):
        out = tmp_path / model.stem
        snugc("compile", model, "-o", out, "--target", target, "--name", f"m_{model.stem}", "--no-cascade")
        sources += [path for path in out.glob("*.c") if not path.name.endswith("_weights.c")]
    cpu = (
        ["-mcpu=cortex-m55+nofp", "-mfloat-abi=softfp"]
        if target == "cortex-m55"
        else ["-mcpu=cortex-m4", "-mfloat-abi=soft"]
    )
    call("arm-none-eabi-gcc", "-mthumb", *cpu, "-c", *sources, cwd=tmp_path)
    needed = set(re.findall(r" U (\w+)", call("arm-none-eabi-nm", *tmp_path.glob("*.o")).stdout))
    assert len(sources) > 50
    allowed = r"m_\w+|mem(cpy|move|set|cmp)|__aeabi_u?[il](div|divmod|asr|lsl|lsr|mul)"
    assert {name for name in needed if not re.fullmatch(allowed, name)} == set()


TWO_THREADS = """
#include <pthread.h>
#include <string.h>

#include "net.h"

typedef struct {
  uint8_t arena[NET_ARENA_BYTES] NET_ARENA_ATTRIBUTES;
  uint8_t scores[NET_OUTPUT0_BYTES];
} worker;
static worker workers[2];

static void *work(void *own) {
  worker *self = SHARED ? workers : own;
  net_context context = {.arena = self->arena};
  if (net_init(&context) != 0) return own;
  for (int run = 0; run < 2; run++) {
    for (int i = 0; i < NET_INPUT0_BYTES; i++) ((uint8_t *)net_input(&context, 0))[i] = (uint8_t)(i * i);
    if (net_run(&context) != 0) return own;
  }
  memcpy(self->scores, net_output(&context, 0), NET_OUTPUT0_BYTES);
  return NULL;
}

int main(void) {
  pthread_t threads[2];
  void *faults[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, &workers[i]);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], &faults[i]);
  return faults[0] || faults[1] || memcmp(workers[0].scores, workers[1].scores, NET_OUTPUT0_BYTES) != 0;
}
"""


@pytest.mark.parametrize(
    ("target", "shares_arena"), [("portable", False), ("host", False), ("portable", True)]
)
def test_two_contexts_run_on_two_threads(target, shares_arena, tmp_path):
    """With one arena between them, ThreadSanitizer must object."""
    snugc("compile", DIGITS, "-o", tmp_path, "--target", target)
    (tmp_path / "main.c").write_text(TWO_THREADS)
    flags = ["-O1", "-fsanitize=thread", "-pthread", f"-DSHARED={shares_arena:d}", *CPU_FLAGS[target]]
    call("gcc", *flags, *tmp_path.glob("*.c"), "-o", tmp_path / "threads")
    # GCC 12's sanitizer cannot start under the wide address randomisation of recent kernels.
    call(
        "setarch",
        "-R",
        tmp_path / "threads",
        status=66 * shares_arena,
        env={"TSAN_OPTIONS": "halt_on_error=1", "PATH": "/usr/bin"},
    )


@pytest.mark.parametrize("flags", [[], ["--updatable"]])
def test_each_source_names_its_origin_and_licence(flags, tmp_path):
    snugc("compile", DIGITS, "-o", tmp_path, "--target=cortex-m4", *flags)
    model = f", from the model whose XXH3 hash is {xxhash.xxh3_64_hexdigest(DIGITS.read_bytes())}"
    for source in tmp_path.glob("*.[chS]"):
        banner = source.read_text()[:500]
        assert f"/* {snugc('--version').strip()}{'' if flags else model}.\n" in banner
        assert "SPDX-License-Identifier: Apache-2.0" in banner
