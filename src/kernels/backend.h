// The seam between lowering and kernels. Lowering describes a layer; a CPU's back ends are asked in turn, and
// the first that has any candidates gives them all. They trade scratch for speed, and the planner chooses.
#pragma once

#include <variant>
#include <vector>

#include "kernels/block.h"
#include "kernels/layers.h"
#include "kernels/moves.h"
#include "program/kernel.h"

namespace snugc {

using Layer =
    std::variant<ConvLayer, BlockLayer, DenseRowsLayer, PartialDenseLayer, MatMulLayer, RecurrentLayer,
                 SvdfLayer, BinaryLayer, BroadcastLayer, SlopesLayer, MapLayer, LookupLayer, QuantizeLayer,
                 DequantizeLayer, QuantizePlanesLayer, PoolLayer, GlobalPoolLayer, FoldLayer, TotalsLayer,
                 SumsLayer, QuotientLayer, VectorLayer, AxisLayer, ResizeLayer, CustomLayer, ControlLayer,
                 CopyLayer, StridedLayer, ConcatRowsLayer, ConcatRunsLayer, PadLayer, BorderLayer, PickLayer,
                 ScatterLayer, UpdateSliceLayer, SlideLayer, HistoryFilterLayer, FourierLayer, TopKLayer,
                 SuppressionLayer, ScanLayer, FramesLayer, SignalLayer, BandedLayer, ImageLayer>;

using Kernels = std::vector<Kernel>;

struct KernelLookup;

// What the tile functions of runtime/floats are written for.
enum class FloatUnit : uint8_t { none, fpu, helium, avx, neon };

struct Backend {
  std::string_view name;  // of its folders, in src/kernels and in runtime
  // None, for a layer that it leaves to the next.
  Kernels (*kernels)(const Layer&, const KernelLookup&) = nullptr;
  // Whether its code can be the same for any weights and quantisation.
  bool is_updatable = false;
  // If not, the layers for which it can.
  bool (*can_update)(const Layer&) = nullptr;
  // Of snug_copy_bytes(), if it has its own.
  Work (*copy_work)(int64_t bytes) = nullptr;
  // Whether it lays out a node's weights for others to read. They are then stored once, and whole.
  bool (*publishes_weights)(const Graph&, const Node&) = nullptr;
  FloatUnit float_unit = FloatUnit::none;
};

// Makes a Backend::kernels of overloads, each of which takes a layer of one kind and the lookup.
#define SNUGC_KERNELS_BY(overloads)                               \
  [](const Layer& any, const KernelLookup& lookup) {              \
    return std::visit(                                            \
        [&](const auto& layer) -> Kernels {                       \
          if constexpr (requires { overloads(layer, lookup); }) { \
            return overloads(layer, lookup);                      \
          } else {                                                \
            return {};                                            \
          }                                                       \
        },                                                        \
        any);                                                     \
  }

// What kernels give up to save flash.
struct Thrift {
  enum class Routines {
    tuned,  // unrolled, and written for each shape and border
    brief,  // fewer and shorter ones
    plain   // C, which all layers share
  };
  Routines routines = Routines::tuned;
  // A layer takes leaner kernels still, if they cost no more than this for each byte that they save.
  double byte_cycles = 0;
  // Weights that half their bytes can hold may be stored so, and unpacked a slice at a time.
  enum class Coding { never, if_it_pays, always };
  Coding coding = Coding::never;
};

struct KernelLookup {
  std::vector<const Backend*> backends;
  Prices prices;
  bool is_updatable = false;     // no kernel's code may depend on weights or quantisation
  bool is_word_aligned = false;  // no kernel may ask for more
  bool is_for_stages = false;    // a kernel's calls may start at any row, and it gets no state
  // Its back end is asked before the CPU's.
  std::shared_ptr<const ethos::Npu> npu;
  Thrift thrift;

  Kernels find(const Layer& layer) const;
  // The CPU's, with the thrift's own routines, and weights as they are.
  Kernels ask_backends(const Layer& layer) const;

  // Whether find() would give it to the NPU.
  bool suits_npu(const Layer& layer) const;

  // For a kernel that another calls.
  Kernels find_stages(const Layer& layer) const;

  int64_t cycles_of(const Kernel& kernel, CallShape call = {}) const {
    return prices.cycles_of(kernel.work(call));
  }
  Work copy_work(int64_t bytes) const;
  FloatUnit float_unit() const;
  bool publishes_weights(const Graph& graph, const Node& node) const;
};

// Declares snug_call, through which every kernel is called.
SourceRef calling_convention();

enum class WeightLayout { native, zdnn };

// A CPU's back ends, behind any that the layout needs.
std::vector<const Backend*> backends_for(WeightLayout layout, std::vector<const Backend*> of_cpu);

}  // namespace snugc
