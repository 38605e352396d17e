/* SPDX-License-Identifier: MIT */
#include "util/options.h"

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   char *text = strndup((const char *)data, size);

   for (unsigned i = 0; i < GT_OPTION_COUNT; i++)
      gt_option_table[i].parse(&(struct gt_options){0}, text);
   free(text);
   return 0;
}
