#pragma once

#include "floats/recurrent.h"
#include "zdnn/stick.h"

/* Weights, each as FICO or ZRH: those on the input, their biases, those on the hidden state, and theirs.
 * Each has one direction for the first of these functions, and two for the others. */
snug_gate_finder snug_zdnn_find_gates, snug_zdnn_find_forward_gates, snug_zdnn_find_backward_gates;
