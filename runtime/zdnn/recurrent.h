#pragma once

#include "floats/recurrent.h"
#include "zdnn/stick.h"

/* Weights, each as FICO or ZRH: those on the input, those on the hidden state, the biases, and a GRU's
 * second biases. */
snug_gate_finder snug_zdnn_find_gates;
