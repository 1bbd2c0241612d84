// A CPU is one record and one back end, even if its kernels need more alignment and taller tiles than any
// other.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "kernels/portable/portable.h"
#include "ops/interpreter.h"
#include "run/executable.h"
#include "support/graph_builder.h"
#include "support/random_layers.h"
#include "verify/verify.h"

namespace snugc {
namespace {

constexpr const char* checking_text = R"({0} {{
  const uint32_t row_bytes = call->inputs[0].row_bytes;
  const uintptr_t input = row_bytes % 16 ? 0 : (uintptr_t)snug_row(call, 0, {2});
  const uintptr_t output = {3} % 16 ? 0 : (uintptr_t)call->output;
  if (input % 16 || output % 16 || (uintptr_t)call->scratch % 32 || call->first_row % {4}) *call->status = -99;
  {1}(params, call);
}}
)";

// The portable kernel does the sums. This fails the run unless it gets what it asked for.
Kernel checking(Kernel kernel, const ConvLayer& layer, int64_t tile_rows) {
  const int64_t row_bytes = layer.output.width * layer.output_pixel_bytes();
  const bool reads_same_rows = is_pointwise(layer);
  const std::string name =
      fmt::format("{}_toy{}_{}_{:d}", kernel.function, tile_rows, row_bytes, reads_same_rows);
  const std::string head = fmt::format("void {0}(const {0}_params *params, const snug_call *call)", name);
  const Source source{
      .name = name,
      .declarations = fmt::format("typedef {}_params {}_params;\n{};\n", kernel.function, name, head),
      .definitions = fmt::format(checking_text, head, kernel.function,
                                 reads_same_rows ? "call->first_row" : "0", row_bytes, tile_rows),
      .callees = {kernel.source},
      .structs = {{name + "_params", {kernel.function + "_params"}}}};
  kernel.name = "toy conv";
  kernel.function = name;
  kernel.source = std::make_shared<Source>(source);
  kernel.scratch_bytes = 20;
  kernel.tile_rows = tile_rows;
  kernel.alignment = {.row_bytes = 16, .scratch_bytes = 32};
  return kernel;
}

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup) {
  if (layer.value_bytes() != 2 || layer.kind != ConvLayer::Kind::ordinary) return {};
  const Kernel plain = portable::kernels_for(layer, lookup).at(0);
  return {checking(plain, layer, 1), checking(plain, layer, 2)};
}

const Backend toy_backend = {.kernels = SNUGC_KERNELS_BY(kernels_for)};
const Cpu toy_cpu = {.name = "toy",
                     .backends = {&toy_backend, &portable::backend},
                     .prices = {.instruction_cycles = 3},
                     .measured_as = "x86-64"};

std::vector<Kernel> toy_kernels(const Compilation& model) {
  std::vector<Kernel> kernels;
  for (const TaskId task : running_tasks(model.plan)) {
    const Kernel* kernel = kernel_of(model.program, model.plan, task);
    if (kernel && kernel->name == "toy conv") kernels.push_back(*kernel);
  }
  return kernels;
}

TEST(NewCpu, ItsKernelsRunWithTheirAlignmentAndTiles) {
  std::vector<Compilation> models;
  int tall_tiles = 0;
  for (uint64_t seed = 0; models.size() < 16; ++seed) {
    Compilation model =
        compile(random_layers(seed), {.target = {"toy", &toy_cpu}, .planning = {.random_seed = seed}});
    for (const Kernel& kernel : toy_kernels(model)) tall_tiles += kernel.tile_rows > 1 ? 1 : 0;
    if (!toy_kernels(model).empty()) models.push_back(std::move(model));
  }
  EXPECT_GT(tall_tiles, 0);
  const Executable executable(models, {.flags = {"-O0"}});
  for (int index = 0; index < std::ssize(models); ++index) {
    const std::vector<Bytes> inputs = random_inputs(models[index].imported, index);
    EXPECT_EQ(executable.run(inputs, index).outputs, interpret(models[index].imported, inputs));
  }
}

TEST(NewCpu, TheVerifierHoldsAPlanToThatAlignment) {
  GraphBuilder builder;
  const Graph graph = builder.finish({builder.conv(builder.input({1, 6, 4, 4}), 4)});
  Compilation model = compile(graph, {.target = find_target("portable")});
  for (Task& task : model.program.tasks) task.kernels[0].alignment.row_bytes = 16;
  for (std::optional<Storage>& storage : model.plan.storage) storage.value().band_offsets_bytes[0] += 4;
  model.plan.memories[arena_memory].bytes += 4;
  EXPECT_THAT([&] { verify(model.program, model.plan); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("misaligned")));
  for (Task& task : model.program.tasks) task.kernels[0].alignment = {};
  verify(model.program, model.plan);
}

TEST(NewCpu, ItsPricesSetTheCycles) {
  GraphBuilder builder;
  const Graph graph = builder.finish({builder.conv(builder.input({1, 6, 4, 4}), 4)});
  Cpu quick = toy_cpu;
  quick.prices.instruction_cycles = 1;
  EXPECT_EQ(total_cycles(compile(graph, {.target = {"toy", &toy_cpu}}).plan),
            3 * total_cycles(compile(graph, {.target = {"toy", &quick}}).plan));
}

}  // namespace
}  // namespace snugc
