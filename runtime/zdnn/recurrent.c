#include "zdnn/recurrent.h"

/* A vector times some columns, with their biases. Returns where the next tensor starts. */
static const uint8_t *snug_zdnn_term(float *sums, int32_t count, const uint8_t *weights, size_t strips,
                                     int32_t column, const float *vector, int32_t length) {
  const size_t pitch = snug_strip_bytes(length);
  const uint8_t *const biases = weights + strips * pitch;
  for (int32_t i = 0; i < count; i++) sums[i] = 0.0f;
  snug_add_columns(sums, count, snug_column(weights, pitch, column), vector, length, 1);
  for (int32_t i = 0; i < count; i++) sums[i] += snug_cell(snug_column(biases, SNUG_PAGE_BYTES, column + i));
  return biases + strips * SNUG_PAGE_BYTES;
}

static void snug_zdnn_gates(const snug_float_recurrent_params *p, const snug_call *call, const snug_gates *g,
                            int32_t direction, int32_t directions) {
  const int32_t gate_strips = (p->units + SNUG_STICK_CELLS - 1) / SNUG_STICK_CELLS, chunk = p->chunk_units;
  const size_t strips = (size_t)(directions * p->gates) * (size_t)gate_strips;
  float *of_input = g->of_input, *of_hidden = g->of_hidden;
  for (int32_t gate = 0; gate < p->gates; gate++, of_input += chunk, of_hidden += chunk) {
    const int32_t place = direction * p->gates + (p->kind == SNUG_LSTM && gate < 2 ? 1 - gate : gate);
    const int32_t column = place * gate_strips * SNUG_STICK_CELLS + g->first_unit;
    const uint8_t *on_hidden =
        snug_zdnn_term(of_input, chunk, call->weights, strips, column, g->in, p->inputs);
    snug_zdnn_term(of_hidden, chunk, on_hidden, strips, column, g->hidden, p->units);
  }
}

void snug_zdnn_find_gates(const snug_float_recurrent_params *p, const snug_call *call, const snug_gates *g) {
  snug_zdnn_gates(p, call, g, 0, 1);
}

void snug_zdnn_find_forward_gates(const snug_float_recurrent_params *p, const snug_call *call,
                                  const snug_gates *g) {
  snug_zdnn_gates(p, call, g, 0, 2);
}

void snug_zdnn_find_backward_gates(const snug_float_recurrent_params *p, const snug_call *call,
                                   const snug_gates *g) {
  snug_zdnn_gates(p, call, g, 1, 2);
}
