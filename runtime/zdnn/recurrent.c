#include "zdnn/recurrent.h"

void snug_zdnn_find_gates(const snug_float_recurrent_params *p, const snug_call *call, const snug_gates *g) {
  const int32_t gate_strips = (p->units + SNUG_STICK_CELLS - 1) / SNUG_STICK_CELLS, chunk = p->chunk_units;
  const size_t strips = (size_t)p->gates * (size_t)gate_strips;
  const size_t input_pitch = snug_strip_bytes(p->inputs), hidden_pitch = snug_strip_bytes(p->units);
  const uint8_t *on_hidden = call->weights + strips * input_pitch;
  float *of_input = g->of_input, *of_hidden = g->of_hidden;

  for (int32_t gate = g->first_gate; gate < g->first_gate + g->gates;
       gate++, of_input += chunk, of_hidden += chunk) {
    const int32_t place = p->kind == SNUG_LSTM && gate < 2 ? 1 - gate : gate;
    const int32_t column = place * gate_strips * SNUG_STICK_CELLS + g->first_unit;
    const uint8_t *biases = snug_column(on_hidden + strips * hidden_pitch, SNUG_PAGE_BYTES, column);
    for (int i = 0; i < chunk; i++) of_input[i] = of_hidden[i] = 0.0f;
    snug_add_columns(of_input, chunk, snug_column(call->weights, input_pitch, column), g->in, p->inputs, 1);
    snug_add_columns(of_hidden, chunk, snug_column(on_hidden, hidden_pitch, column), g->hidden, p->units, 1);
    for (int i = 0; i < chunk; i++) {
      of_input[i] += snug_cell(biases + (ptrdiff_t)2 * i);
      if (p->kind == SNUG_GRU)
        of_hidden[i] += snug_cell(biases + strips * SNUG_PAGE_BYTES + (ptrdiff_t)2 * i);
    }
  }
}
