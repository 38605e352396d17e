/* SPDX-License-Identifier: MIT */
#include "core/layer.h"

#include <string.h>

cl_icd_dispatch below;
bool takes_callstacks;

cl_int
answer(const void *data, size_t size, size_t room, void *value, size_t *size_out)
{
   if (value && room < size)
      return CL_INVALID_VALUE;

   if (value && size)
      memcpy(value, data, size);
   if (size_out)
      *size_out = size;
   return CL_SUCCESS;
}
