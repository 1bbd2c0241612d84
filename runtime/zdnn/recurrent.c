#include "zdnn/recurrent.h"

void snug_zdnn_find_gate(snug_gate_terms *terms, const snug_recurrent_f32_params *p, const snug_call *call,
                         int32_t first_unit, int32_t gate, const float *in, const float *hidden) {
  const int32_t gate_strips = (p->units + SNUG_STICK_CELLS - 1) / SNUG_STICK_CELLS;
  const int32_t place = p->kind == SNUG_LSTM && gate < 2 ? 1 - gate : gate;
  const int32_t column = place * gate_strips * SNUG_STICK_CELLS + first_unit;
  const size_t strips = (size_t)p->gates * (size_t)gate_strips;
  const size_t input_pitch = snug_strip_bytes(p->inputs), hidden_pitch = snug_strip_bytes(p->units);
  const uint8_t *on_hidden = call->weights + strips * input_pitch;
  const uint8_t *biases = snug_column(on_hidden + strips * hidden_pitch, SNUG_PAGE_BYTES, column);

  memset(terms, 0, sizeof *terms);
  snug_add_columns(terms->of_input, SNUG_RECURRENT_TILE, snug_column(call->weights, input_pitch, column), in,
                   p->inputs, 1);
  snug_add_columns(terms->of_hidden, SNUG_RECURRENT_TILE, snug_column(on_hidden, hidden_pitch, column),
                   hidden, p->units, 1);
  for (int i = 0; i < SNUG_RECURRENT_TILE; i++) {
    terms->of_input[i] += snug_cell(biases + (ptrdiff_t)2 * i);
    if (p->kind == SNUG_GRU)
      terms->of_hidden[i] += snug_cell(biases + strips * SNUG_PAGE_BYTES + (ptrdiff_t)2 * i);
  }
}
