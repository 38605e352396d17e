/* SPDX-License-Identifier: MIT */
#pragma once

#include "formats/trace/decode.h"

/* Whether these bytes begin as a trace does, and as text and other formats do not. */
bool gt_packets_recognise(struct pb_message bytes);
