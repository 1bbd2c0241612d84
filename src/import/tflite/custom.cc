// Custom operators, which only the user can supply.
#include <algorithm>

#include "base/error.h"
#include "import/tflite/translators.h"

namespace snugc::tflite {

namespace {

void emit_custom(const Call& call) {
  const schema::Operation& table = *call.operation().table;
  Custom op{call.operation().custom_name};
  if (table.far_options_offset() > 1) fail(Fault::unsupported, "its options lie outside the FlatBuffer");

  if (const auto* bytes = table.custom_options()) op.options.assign(bytes->begin(), bytes->end());
  std::vector<TensorId> inputs(call.input_count()), outputs(call.output_count());
  for (int index = 0; index < call.input_count(); ++index) inputs[index] = call.input(index);
  for (int index = 0; index < call.output_count(); ++index) outputs[index] = call.output(index);
  // A converter that does not know the operator leaves the shapes out, which is how scalars look too.
  const auto lacks_shape = [&](TensorId id) {
    return call.shape(id).empty() && !call.file().tensors[id]->has_rank();
  };
  if (std::ranges::all_of(outputs, lacks_shape))
    fail(Fault::unsupported, "the model does not give the shape of any output");
  call.emit_several(std::move(op), std::move(inputs), std::move(outputs));
}

}  // namespace

// The flag is recommended only once the operator has passed all that the flag would ask of it.
void translate_custom(const Call& call) {
  const std::string& name = call.operation().custom_name;
  if (name == "ethos-u")
    fail(Fault::unsupported, "Vela has compiled the model already; give snugc the file that went into Vela");
  if (call.variables().model().options.custom_ops) return emit_custom(call);
  if (name == "CIRCULAR_BUFFER")
    fail(Fault::unsupported, "it ends runs early, and leaves their outputs unwritten");
  try {
    emit_custom(call);
  } catch (const Error& error) {
    if (error.fault() == Fault::internal) throw;
    fail(Fault::unsupported, "snugc has no such operator, and you cannot supply it: {}", error.what());
  }
  fail(Fault::unsupported, "snugc has no such operator; with --custom-ops, you supply it");
}

}  // namespace snugc::tflite
