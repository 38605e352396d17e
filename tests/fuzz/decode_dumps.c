/* SPDX-License-Identifier: MIT */

/* i915 error states and xe coredumps. */
#include "decode.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   fuzz_decode(data, size, (struct stream_options){0});
   return 0;
}
