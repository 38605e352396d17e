/* SPDX-License-Identifier: MIT */

/* The input is gen9.xml, and decodes a batch of our own. */
#include <unistd.h>

#include "decode.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   static const uint32_t batch[] = {
      0x78f00105, 0xe,    0x12345678, 0x9abc,     0x3fc00000, 0xfe80ffff, 0x01000002,
      0x11000001, 0x2600, 5,          0x70f00000, 0,          0x05000000,
   };
   FILE *file = fopen("gen9.xml", "we");

   if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
      abort();
   fuzz_decode((const uint8_t *)batch, sizeof(batch) - size % 2,
               (struct stream_options){.gen = "9", .genxml = "."});
   unlink("gen9.xml");
   return 0;
}
