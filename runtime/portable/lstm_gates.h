#pragma once

#include "portable/lstm_s8.h"

snug_lstm_gates snug_plain_lstm_gates;
