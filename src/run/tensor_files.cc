#include "run/tensor_files.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "run/image_files.h"
#include "run/values.h"

namespace snugc {
namespace {

namespace fs = std::filesystem;

bool shape_suits(const Shape& given, const Shape& wanted) {
  return given == wanted ||
         (!wanted.empty() && wanted[0] == 1 && given == Shape(wanted.begin() + 1, wanted.end()));
}

bool counts_runs(const Shape& given, const Shape& wanted) {
  return !given.empty() && given[0] > 0 && Shape(given.begin() + 1, given.end()) == wanted;
}

std::string quantization_advice(const Array& given, const Tensor& wanted) {
  const Quantization& quantization = wanted.quantization;
  if (!given.type.starts_with("float") || wanted.type == DType::float32 || quantization.scales.size() != 1)
    return "";
  return fmt::format("; a real x is stored as round(x / {}) {} {}", quantization.scale(),
                     quantization.zero_point < 0 ? '-' : '+', std::abs(quantization.zero_point));
}

Array read_array(const std::string& path, const Graph& graph, TensorId tensor) {
  const SharedBytes file = map_file(path);
  try {
    if (is_image_file(file.bytes)) return frame_from_image(file.bytes, graph, tensor);
    return parse_npy(file.bytes);
  } catch (const Error& error) {
    fail(Fault::invalid, "cannot read {}: {}", printable(path), error.what());
  }
}

void check_count(int64_t count, std::string_view noun, const Graph& graph,
                 const std::vector<TensorId>& tensors, std::string_view role) {
  if (count == std::ssize(tensors)) return;
  std::string list;
  for (size_t i = 0; i < tensors.size(); ++i)
    append(list, "\n  {} {} is {}", role, i, describe(graph.tensors[tensors[i]]));
  fail(Fault::invalid, "the model has {}, but {} given{}", counted(std::ssize(tensors), role),
       counted(count, noun) + (count == 1 ? " was" : " were"), list);
}

fs::path output_name(size_t index) { return fmt::format("output{}.npy", index); }

std::vector<fs::path> stale_outputs(const fs::path& directory, size_t count,
                                    const std::vector<std::string>& inputs) {
  std::vector<fs::path> stale;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with("output")) continue;
    const size_t index = std::strtoul(name.c_str() + std::string_view("output").size(), nullptr, 10);
    const auto is_it = [&](const std::string& input) {
      std::error_code missing;
      return fs::equivalent(input, entry.path(), missing);
    };
    if (index >= count && name == output_name(index) && is_own_npy(entry.path()) &&
        std::ranges::none_of(inputs, is_it))
      stale.push_back(entry.path());
  }
  return stale;
}

std::vector<fs::path> replace_outputs(const fs::path& directory, const Graph& graph,
                                      const TensorRuns& outputs, const std::vector<std::string>& inputs) {
  const OutputDirectory output(directory);
  std::vector<fs::path> paths;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const fs::path& path = paths.emplace_back(directory / output_name(i));
    if (fs::exists(fs::symlink_status(path)) && !is_own_npy(path)) {
      fail(Fault::invalid,
           "{} was not written by snugc and would be lost; move it, or choose another directory",
           printable(path.string()));
    }
    write_file(output.drafts() / output_name(i), output_file(graph, outputs, i));
  }
  const std::vector<fs::path> stale = stale_outputs(directory, graph.outputs.size(), inputs);
  for (const fs::path& path : paths) fs::rename(output.drafts() / path.filename(), path);
  for (const fs::path& path : stale) fs::remove(path);
  return paths;
}

}  // namespace

TensorRuns read_tensors(const std::vector<std::string>& paths, const Graph& graph,
                        const std::vector<TensorId>& tensors, std::string_view role, int sample_rate_hz) {
  check_count(std::ssize(paths), "file", graph, tensors, role);
  std::vector<Array> arrays(paths.size());
  std::ranges::transform(paths, tensors, arrays.begin(), [&](const std::string& path, TensorId id) {
    return is_sound_file(path) ? read_sound(path, graph.tensors[id], sample_rate_hz)
                               : read_array(path, graph, id);
  });
  return runs_of(arrays, paths, graph, tensors, role);
}

TensorRuns runs_of(const std::vector<Array>& arrays, const std::vector<std::string>& names,
                   const Graph& graph, const std::vector<TensorId>& tensors, std::string_view role) {
  check_count(std::ssize(arrays), "array", graph, tensors, role);
  TensorRuns values{.runs = {{}}};
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Tensor& tensor = graph.tensors[tensors[i]];
    const Array& array = arrays[i];
    if (array.type != name_of(tensor.type) ||
        !(shape_suits(array.shape, tensor.shape) || counts_runs(array.shape, tensor.shape))) {
      fail(Fault::invalid, "{} holds {} {}, but {} {} is {}{}", printable(names[i]), array.type,
           to_text(array.shape), role, i, describe(tensor), quantization_advice(array, tensor));
    }
    const int64_t count = std::ssize(array.bytes) / tensor.size_bytes();
    if (i == 0) values.runs.resize(count);
    if (count != std::ssize(values.runs)) {
      fail(Fault::invalid, "{} holds {}, but {} holds {}", printable(names[i]), counted(count, "run"),
           printable(names[0]), values.runs.size());
    }
    values.has_run_axis = values.has_run_axis || counts_runs(array.shape, tensor.shape);
    auto next = array.bytes.begin();
    for (std::vector<Bytes>& run : values.runs) {
      run.emplace_back(next, next + tensor.size_bytes());
      next += tensor.size_bytes();
    }
  }
  return values;
}

std::string output_file(const Graph& graph, const TensorRuns& outputs, size_t index) {
  Tensor tensor = graph.tensors[graph.outputs[index]];
  if (outputs.has_run_axis) tensor.shape.insert(tensor.shape.begin(), std::ssize(outputs.runs));
  Bytes bytes;
  for (const std::vector<Bytes>& run : outputs.runs)
    bytes.insert(bytes.end(), run[index].begin(), run[index].end());
  return npy_file(tensor, bytes);
}

std::vector<fs::path> write_outputs(const fs::path& directory, const Graph& graph, const TensorRuns& outputs,
                                    const std::vector<std::string>& inputs) {
  check_unchanged(graph.files);
  try {
    return replace_outputs(directory, graph, outputs, inputs);
  } catch (const fs::filesystem_error& error) {
    fail(Fault::invalid, "cannot write in '{}': {}", printable(directory.string()), error.code().message());
  }
}

}  // namespace snugc
