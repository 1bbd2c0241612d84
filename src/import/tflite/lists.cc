// Lists of tensors. All their items have one shape, so each is a tensor with one more axis.
#include <algorithm>

#include "base/error.h"
#include "import/tflite/translators.h"
#include "rewrite/carry.h"

namespace snugc::tflite {
namespace {

using enum schema::Builtin;

const Operation* written_by(const File& file, TensorId id, schema::Builtin code, size_t inputs) {
  const Operation* writer = writer_of(file, id);
  const bool suits = writer != nullptr && writer->code == code && writer->inputs.size() == inputs &&
                     std::ranges::count(writer->inputs, omitted) == 0;
  return suits ? writer : nullptr;
}

bool is_all(const File& file, TensorId id, int32_t number) {
  if (file.tensors[id]->type() != schema::ElementType::INT32 || file.tensors[id]->sparsity() != nullptr)
    return false;
  const std::optional<Constant> values = read_tensor(file, id).constant;
  return values && values->size_bytes() <= max_rank * int64_t{sizeof number} &&
         std::ranges::all_of(values->elements<int32_t>(), [&](int32_t value) { return value == number; });
}

// The scalar i, if `id` is the list [i, rest, rest ...].
std::optional<TensorId> leading_index(const File& file, TensorId id, int32_t rest) {
  const Operation* list = written_by(file, id, CONCATENATION, 2);
  if (list == nullptr || !is_all(file, list->inputs[1], rest)) return std::nullopt;
  for (const schema::Builtin code : {RESHAPE, EXPAND_DIMS}) {
    const Operation* view = written_by(file, list->inputs[0], code, 2);
    if (view != nullptr && read_shape(file, view->inputs[0]).empty()) return view->inputs[0];
  }
  return std::nullopt;
}

// The converter sets an item by concat(list[:i], item, list[i + 1:]), whose parts change their sizes.
void update_in_place(const File& file, Operation& concat) {
  const auto* options = concat.table->options_as_ConcatOptions();
  if (concat.code != CONCATENATION || concat.inputs.size() != 3 || concat.inputs[1] == omitted ||
      (options != nullptr && (options->axis() != 0 || options->activation() != schema::Fused::NONE)))
    return;
  const Operation *head = written_by(file, concat.inputs[0], SLICE, 3),
                  *tail = written_by(file, concat.inputs[2], SLICE, 3);
  const Shape item = read_shape(file, concat.inputs[1]);
  if (head == nullptr || tail == nullptr || head->inputs[0] != tail->inputs[0] || item.empty() ||
      item[0] != 1 || !is_all(file, head->inputs[1], 0) || !is_all(file, tail->inputs[2], -1))
    return;
  const std::optional<TensorId> index = leading_index(file, head->inputs[2], -1),
                                next = leading_index(file, tail->inputs[1], 0);
  const Operation* sum = index && next ? written_by(file, *next, ADD, 2) : nullptr;
  if (sum == nullptr || sum->inputs[0] != index || !is_all(file, sum->inputs[1], 1)) return;
  // The size of the head serves as the item's corner, since a -1 there is moved to 0.
  concat.code = DYNAMIC_UPDATE_SLICE;
  concat.inputs = {head->inputs[0], concat.inputs[1], head->inputs[2]};
}

TensorId list_input(const Call& call) {
  const TensorId list = call.input(0);
  if (call.shape(list).empty()) fail(Fault::invalid, "its list has no items");
  return list;
}

}  // namespace

void update_lists_in_place(File& file) {
  for (Operation& operation : file.operations) update_in_place(file, operation);
}

void translate_new_list(const Call& call) {
  Shape shape = call.integers(0, "shape of items");
  if (call.input_shape(0).empty() ||
      std::ranges::count(shape, -1) > (!shape.empty() && shape[0] == -1 ? 1 : 0))
    fail(Fault::unsupported, "the model does not give the shape of its items");
  std::ranges::replace(shape, -1, call.variables().model().batch);
  shape.insert(shape.begin(), call.integers(1, "length", 1)[0]);
  Tensor zeros = call.tensor(call.shape_output(shape));
  zeros.constant = zeros_like(zeros);
  call.emit(Reshape{}, {call.add_tensor(zeros)}, call.output());
}

void translate_list_view(const Call& call) {
  const TensorId list = list_input(call);
  call.emit(Reshape{}, {list}, call.shape_output(call.shape(list)));
}

void translate_get_item(const Call& call) {
  const TensorId list = list_input(call), index = call.reshaped(call.input(1), {});
  const Shape shape = call.shape(list);
  call.emit(Gather{.counts_from_end = false}, {list, index},
            call.shape_output({shape.begin() + 1, shape.end()}));
}

void translate_set_item(const Call& call) {
  const TensorId list = list_input(call), output = call.shape_output(call.shape(list));
  Shape row = call.shape(call.input(2));
  row.insert(row.begin(), call.shape(list)[0]);
  if (row != call.shape(list))
    fail(Fault::unsupported, "it puts {} in a list of {}", to_text(call.shape(call.input(2))),
         to_text(call.shape(list)));
  if (std::exchange(row[0], 1) == 1) return call.emit(Reshape{}, {call.input(2)}, output);
  // Along the other axes, any index is moved to 0.
  const TensorId index = call.input(1);
  const TensorId corner = call.compute(Broadcast{}, {index}, call.tensor(index).type, {std::ssize(row)});
  call.emit(UpdateSlice{}, {list, call.reshaped(call.input(2), row), corner}, output);
}

}  // namespace snugc::tflite
