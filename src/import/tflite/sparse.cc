#include "import/tflite/sparse.h"

#include <algorithm>
#include <cstring>

#include "base/limits.h"
#include "import/tflite/file.h"
#include "ops/ops.h"
#include "ops/strided.h"

namespace snugc::tflite {
namespace {

using Integers = std::vector<int64_t>;

// Copies, because a file need not align its vectors.
template <typename T>
Integers values_in(const flatbuffers::Vector<T>* vector) {
  std::vector<T> values(vector == nullptr ? 0 : vector->size());
  if (!values.empty()) std::memcpy(values.data(), vector->Data(), values.size() * sizeof(T));
  return {values.begin(), values.end()};
}

Integers numbers_in(schema::Numbers type, const void* table) {
  if (table == nullptr) return {};
  switch (type) {
    case schema::Numbers::Ints: return values_in(static_cast<const schema::Ints*>(table)->values());
    case schema::Numbers::Shorts: return values_in(static_cast<const schema::Shorts*>(table)->values());
    case schema::Numbers::Bytes: return values_in(static_cast<const schema::Bytes*>(table)->values());
    default: return {};
  }
}

void expect(bool holds, const Tensor& tensor) {
  if (!holds)
    fail(Fault::invalid, "the sparse tensor '{}' does not describe {}", printable(tensor.name),
         to_text(tensor.shape));
}

// The tensor's own axes count blocks, and each blocked one adds an axis after them.
StridedView blocked_view(const Tensor& tensor, const schema::Sparsity& sparsity, const Integers& order) {
  StridedView view = whole_view(tensor.shape);
  for (const int64_t axis : read_integers(sparsity.blocked_axes())) {
    const auto level = std::ranges::find(order, std::ssize(view.shape));
    expect(level != order.end() && axis >= 0 && axis < std::ssize(tensor.shape), tensor);
    const int64_t size = sparsity.levels()->Get(static_cast<uint32_t>(level - order.begin()))->extent();
    expect(size > 0 && view.shape[axis] % size == 0, tensor);
    view.shape.push_back(size);
    view.strides.push_back(view.strides[axis]);
    view.shape[axis] /= size;
    view.strides[axis] *= size;
  }
  Integers axes = order;
  std::ranges::sort(axes);
  expect(axes.size() == view.shape.size() && axes.front() == 0 && axes.back() + 1 == std::ssize(axes) &&
             std::ranges::adjacent_find(axes) == axes.end(),
         tensor);
  return view;
}

// Where each stored value goes, in elements.
std::vector<int32_t> places_of(const Tensor& tensor, const schema::Sparsity& sparsity) {
  const Integers order = read_integers(sparsity.order());
  expect(!order.empty() && order.size() <= size_t{2} * max_rank && sparsity.levels() != nullptr &&
             sparsity.levels()->size() == order.size(),
         tensor);
  const StridedView view = blocked_view(tensor, sparsity, order);
  std::vector<int32_t> places{0};
  for (uint32_t depth = 0; depth < order.size(); ++depth) {
    const schema::Level& level = *sparsity.levels()->Get(depth);
    const int64_t extent = view.shape[order[depth]], stride = view.strides[order[depth]];
    const Integers segments = numbers_in(level.segments_type(), level.segments());
    const Integers indices = numbers_in(level.indices_type(), level.indices());
    if (level.is_compressed()) {
      expect(segments.size() > places.size() && segments[0] == 0 && std::ranges::is_sorted(segments) &&
                 segments.back() <= std::ssize(indices),
             tensor);
    }
    std::vector<int32_t> next;
    for (size_t entry = 0; entry < places.size(); ++entry) {
      const int64_t count = level.is_compressed() ? segments[entry + 1] - segments[entry] : extent;
      expect(count <= extent, tensor);
      for (int64_t at = 0; at < count; ++at) {
        const int64_t index = level.is_compressed() ? indices[segments[entry] + at] : at;
        expect(index >= 0 && index < extent, tensor);
        next.push_back(static_cast<int32_t>(places[entry] + index * stride));
      }
    }
    places = std::move(next);
  }
  return places;
}

}  // namespace

Constant densified(const Tensor& tensor, const schema::Sparsity& sparsity, const Constant& stored) {
  check_tensor({tensor.name, tensor.type, tensor.shape});
  check_limit(held_limit, tensor.size_bytes());
  const int64_t size = element_bytes(tensor.type);
  std::vector<int32_t> places = places_of(tensor, sparsity);
  expect(std::ssize(places) * size <= stored.size_bytes(), tensor);
  return piecewise_constant("densify(" + stored.description() + ")", 1, tensor.size_bytes(),
                            [=, places = std::move(places)](int64_t /*piece*/, std::span<uint8_t> out) {
                              const Bytes values = stored.all_bytes();
                              for (int64_t at = 0; at < std::ssize(places); ++at)
                                std::copy_n(&values[at * size], size, &out[places[at] * size]);
                            });
}

}  // namespace snugc::tflite
