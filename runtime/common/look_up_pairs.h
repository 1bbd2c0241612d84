/* Each byte of a code picks two weights from the table. */
#pragma once

#include "common/coded.h"

snug_unpack snug_look_up_pairs;
