#pragma once

#include "pie/pairs.h"

snug_pair_loop snug_pie_multiply, snug_pie_multiply_lanes;
