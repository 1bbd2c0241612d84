#pragma once

#include "pie/pairs.h"

snug_pair_loop snug_pie_add, snug_pie_add_lanes;
