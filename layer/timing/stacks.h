/* SPDX-License-Identifier: MIT */

/* The instrument of --stacks. */
#pragma once

#include "core/instrument.h"

extern const struct instrument stacks_instrument;
