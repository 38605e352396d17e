/* SPDX-License-Identifier: MIT */

/* For code that only the command links. A layer never gives up on its host. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include "util/text.h"

#define EXIT_UNUSABLE 2

/* Exits with a message unless the allocation succeeded. */
static inline void
need_memory(bool allocated)
{
   if (!allocated) {
      gt_message("out of memory");
      exit(EXIT_UNUSABLE);
   }
}
