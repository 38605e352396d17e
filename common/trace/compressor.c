/* SPDX-License-Identifier: MIT */
#include "trace/compressor.h"

#include <dlfcn.h>

#include "trace/pack.h"
#include "util/roll.h"

/* Level 6 takes over twice the time, to save a tenth. */
#define LEVEL 2

static gt_deflate *compress2;

bool
gt_compressor_init(void)
{
   void *zlib = dlopen("libz.so.1", RTLD_NOW | RTLD_LOCAL);

   compress2 = zlib ? (gt_deflate *)dlsym(zlib, "compress2") : NULL;
   if (!compress2)
      gt_message("the trace is not compressed: %s", dlerror());
   return compress2 != NULL;
}

static const uint8_t *
after_packet(const uint8_t *packet)
{
   size_t length = 0;
   unsigned shift = 0;

   do {
      length |= (size_t)(*++packet & 0x7f) << shift;
      shift += 7;
   } while (*packet & 0x80);
   return packet + 1 + length;
}

const char *
gt_compress_block(const char *block, size_t *size, bool begins_segment)
{
   static uint8_t packed[GT_BUFFER_SIZE];
   const uint8_t *start = (const uint8_t *)block, *const end = start + *size;
   const uint8_t *at = begins_segment ? after_packet(start) : start;
   uint8_t *out = mempcpy(packed, start, at - start);

   assert(*size <= sizeof(packed));
   for (start = at; start < end; start = at) {
      while (at < end && (size_t)(at - start) < GT_PACK_SIZE)
         at = after_packet(at);
      out = gt_pack(out, start, at - start, compress2, LEVEL);
   }
   *size = out - packed;
   return (const char *)packed;
}
