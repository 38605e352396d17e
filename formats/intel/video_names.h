/* SPDX-License-Identifier: MIT */

/* The video engines have pipeline commands of their own, whose opcodes mean others elsewhere. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* NULL if none is built in. The enhancement engine (VEBOX) shares opcodes with the codecs. */
const char *intel_video_name(uint16_t opcode, unsigned gen, bool on_vebox);
