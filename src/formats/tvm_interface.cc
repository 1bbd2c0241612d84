#include "formats/tvm_interface.h"

#include "base/c_names.h"
#include "base/text.h"
#include "emit/c_text.h"

namespace snugc {
namespace {

using Pools = FormatOptions::Pools;

struct Side {
  std::string name;  // "input" or "output"
  const std::vector<Port>& ports;
  std::vector<std::string> members;
};

class Writer {
 public:
  Writer(const Module& module, const std::string& name, Pools pools)
      : module_(module), prefix_("tvmgen_" + name), pools_(pools) {}

  std::string header() const {
    const std::string macro = to_upper(prefix_);
    std::string text = banner(module_, "microTVM's interface to the model") +
                       fmt::format(
                           "#ifndef {0}_H_\n#define {0}_H_\n\n#include <stdint.h>\n\n#ifdef "
                           "__cplusplus\nextern \"C\" {{\n#endif\n\n",
                           macro);
    text += size_macros();
    for (const Side& side : sides_) {
      append(text, "\n/* Each is aligned to 4 bytes. */\nstruct {}_{}s {{\n", prefix_, side.name);
      for (const std::string& member : side.members) append(text, "  void *{};\n", member);
      text += side.members.empty() ? "  void *unused;\n};\n" : "};\n";
    }
    if (pools_ != Pools::internal) {
      append(text, "\n/* Each is aligned to its ALIGNMENT. */\nstruct {}_workspace_pools {{\n", prefix_);
      for (const Memory* pool : memories()) append(text, "  void *{};\n", pool->name);
      text += "};\n";
    }
    append(text, "\n/* Returns 0 on success. */\n{};\n", run_head());
    if (pools_ == Pools::internal)
      append(text, "\n/* The same, as TVM's template for Arduino calls it. */\n{};\n", main_head());
    if (has_state())
      append(text, "\n/* Makes the next run forget the earlier ones. */\nvoid {}_reset(void);\n", prefix_);
    for (const Side& side : sides_) {
      if (pools_ == Pools::caller_io) append(text, "\n{};\n", map_head(side));
    }
    return text + "\n#ifdef __cplusplus\n}\n#endif\n#endif\n";
  }

  std::string source() const {
    const std::string& own = module_.name;
    std::string text = banner(module_, "microTVM's run function") +
                       fmt::format("#include \"{}.h\"\n#include \"{}.h\"\n\n", prefix_, own);
    std::string settings;
    for (const Memory* pool : memories()) {
      if (pools_ != Pools::internal) {
        append(settings, "  context.{0} = workspace_pools->{0};\n", pool->name);
      } else if (pool->bytes > 0) {
        append(text, "static uint8_t {0}_pool[{1}_BYTES] {1}_ATTRIBUTES;\n", pool->name,
               to_upper(own + "_" + pool->name));
        append(settings, "  context.{0} = {0}_pool;\n", pool->name);
      }
    }
    const std::string start = fmt::format("  {}_context context = {{0}};\n{}", own, settings);
    if (has_state()) append(text, "static int has_run;\n\nvoid {}_reset(void) {{ has_run = 0; }}\n", prefix_);
    append(text, "\n{} {{\n{}", run_head(), start);
    for (const Side& side : sides_) {
      for (size_t index = 0; pools_ != Pools::caller_io && index < side.members.size(); ++index)
        append(text, "  context.{0}s[{1}] = {0}s->{2};\n", side.name, index, side.members[index]);
      if (pools_ != Pools::caller_io && side.members.empty()) append(text, "  (void){}s;\n", side.name);
    }
    if (has_state())
      append(text, "  if (!has_run && {0}_init(&context) != 0) return -1;\n  has_run = 1;\n", own);
    append(text, "  return {}_run(&context);\n}}\n", own);
    if (pools_ == Pools::internal) text += main_function();
    for (const Side& side : sides_) {
      if (pools_ != Pools::caller_io) break;
      append(text, "\n{} {{\n{}  struct {}_{}s ports = {{0}};\n", map_head(side), start, prefix_, side.name);
      for (size_t index = 0; index < side.members.size(); ++index)
        append(text, "  ports.{} = (void *)(uintptr_t){}_{}(&context, {});\n", side.members[index], own,
               side.name, index);
      text += side.members.empty() ? "  (void)context;\n  return ports;\n}\n" : "  return ports;\n}\n";
    }
    return text;
  }

 private:
  bool has_state() const { return !module_.program.states.empty(); }

  std::vector<const Memory*> memories() const {
    std::vector<const Memory*> pools;
    for (const MemoryId id : writable_memories(module_.plan)) pools.push_back(&module_.plan.memories[id]);
    return pools;
  }

  std::string size_macros() const {
    std::string text;
    DistinctNames macros(DistinctNames::Case::is_ignored);
    const auto define = [&](const std::string& stem, const std::string& suffix, int64_t value) {
      append(text, "#define {} {}\n", to_upper(macros.take(prefix_ + "_" + stem, "_" + suffix)), value);
    };
    int64_t total_bytes = 0;
    for (const Memory* pool : memories()) total_bytes += pool->bytes;
    define("workspace", "size", total_bytes);
    for (const Memory* pool : memories()) {
      if (pools_ == Pools::internal) break;
      define(pool->name, "workspace_pool_size", pool->bytes);
      define(pool->name, "workspace_pool_alignment", pool->spec.alignment_bytes);
    }
    define(module_.plan.memories[constant_memory].name, "constant_pool_size",
           module_.plan.memories[constant_memory].bytes);
    for (const Side& side : sides_) {
      for (size_t index = 0; index < side.ports.size(); ++index)
        define(side.members[index], "size", module_.graph.tensors[side.ports[index].tensor].size_bytes());
    }
    return text;
  }

  std::string run_head() const {
    std::vector<std::string> arguments;
    for (const std::string_view part : {"inputs", "outputs", "workspace_pools"}) {
      if (pools_ != (part == "workspace_pools" ? Pools::internal : Pools::caller_io))
        arguments.push_back(fmt::format("struct {0}_{1} *{1}", prefix_, part));
    }
    return fmt::format("int32_t {}_run({})", prefix_, join(arguments, ", "));
  }

  static std::vector<std::string> arguments_for(const Side& side) {
    std::vector<std::string> names(side.members.size());
    for (size_t index = 0; index < names.size(); ++index) names[index] = side.name + std::to_string(index);
    return names;
  }

  std::string main_head() const {
    std::vector<std::string> arguments;
    for (const Side& side : sides_) {
      for (const std::string& name : arguments_for(side)) arguments.push_back("void *" + name);
    }
    return fmt::format("int32_t {}___tvm_main__({})", prefix_, join(arguments, ", "));
  }

  std::string main_function() const {
    std::string text = fmt::format("\n{} {{\n", main_head());
    for (const Side& side : sides_) {
      append(text, "  struct {0}_{1}s {1}s = {{{2}}};\n", prefix_, side.name,
             side.members.empty() ? "0" : join(arguments_for(side), ", "));
    }
    return text + fmt::format("  return {}_run(&inputs, &outputs);\n}}\n", prefix_);
  }

  std::string map_head(const Side& side) const {
    return fmt::format("struct {0}_{1}s {0}_map_{1}s(struct {0}_workspace_pools *workspace_pools)", prefix_,
                       side.name);
  }

  Side side_of(const char* name, const std::vector<Port>& ports) const {
    return {name, ports, port_identifiers(module_, ports, name)};
  }

  const Module& module_;
  std::string prefix_;
  Pools pools_;
  std::vector<Side> sides_ = {side_of("input", module_.program.inputs),
                              side_of("output", module_.program.outputs)};
};

}  // namespace

TvmInterface tvm_interface(const Module& module, const std::string& name, FormatOptions::Pools pools) {
  const Writer writer(module, name, pools);
  return {writer.header(), writer.source()};
}

}  // namespace snugc
