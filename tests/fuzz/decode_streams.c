/* SPDX-License-Identifier: MIT */

/* AUB files, and bare streams of both vendors as bytes and as text. */
#include "decode.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   static const char *const gens[] = {"4", "7.5", "9", "12", "xe2"};
   const bool is_intels = size > 3 && data[3] < 0x80 && data[0] != 'c';

   fuzz_decode(data, size,
               (struct stream_options){
                  .gen = is_intels ? gens[size / 4 % ARRAY_SIZE(gens)] : NULL,
                  .engine = size % 13 ? NULL : "video",
               });
   return 0;
}
