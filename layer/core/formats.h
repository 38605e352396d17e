/* SPDX-License-Identifier: MIT */

/* What generate/formats.py makes from vk.xml. */
#pragma once

#include "core/dispatch.h"

struct format_block {
   uint8_t bytes; /* 0 if the format is not known */
   uint8_t width, height, depth;
};

/* Of one plane. A format without planes has only plane 0. */
struct format_block format_block(VkFormat format, unsigned plane);
