/* SPDX-License-Identifier: MIT */
#include "formats/rgp/window.h"

#include <assert.h>

#include "formats/rgp/container.h"

#define WINDOW_BYTES (256 << 10)
#define RELEASE_BYTES (4 << 20)

/* A frame that needs more memory than this is refused. zstd's levels up to 20 need no more. */
#define MAX_ZSTD_WINDOW_LOG 25

/* Fills the buffer from `filled` up to `size`, and returns how far it got. */
static size_t
unpack(struct tt_window *window, size_t filled, size_t size)
{
   ZSTD_inBuffer input = {window->payload->bytes.data, window->payload->bytes.size, window->taken};
   ZSTD_outBuffer output = {window->buffer, size, filled};

   while (output.pos < size && !window->error) {
      const size_t before = input.pos + output.pos;
      const size_t result = ZSTD_decompressStream(window->zstd, &output, &input);

      if (ZSTD_isError(result))
         window->error = ZSTD_getErrorName(result);
      else if (input.pos + output.pos == before)
         window->error = "the data ends early";
   }
   window->taken = input.pos;
   return output.pos;
}

static void
release(struct tt_window *window, size_t end)
{
   tt_release(window->input,
              tt_slice(window->payload->bytes, window->released, end - window->released));
   window->released = end;
}

void
tt_window_slide(struct tt_window *window, size_t bytes)
{
   assert(!window->is_last);
   assert(bytes <= window->bytes.size);

   const struct tt_bytes kept = tt_slice(window->bytes, bytes, UINT64_MAX);
   const uint64_t rest = window->payload->size - (window->offset += bytes);
   const size_t size = MIN2(rest, WINDOW_BYTES);

   if (window->zstd) {
      memmove(window->buffer, kept.data, kept.size);
      window->bytes = (struct tt_bytes){window->buffer, unpack(window, kept.size, size)};
   } else {
      window->bytes = tt_slice(window->payload->bytes, window->offset, size);
      window->taken = window->offset;
   }

   window->is_last = size == rest || window->error;
   if (window->is_last) {
      window->bytes.data = memmove(window->buffer, window->bytes.data, window->bytes.size);
      memset(window->buffer + window->bytes.size, 0, TT_LOOKAHEAD_BYTES);
   }
   assert(window->is_last || window->bytes.size > TT_LOOKAHEAD_BYTES);
   if (window->taken - window->released >= RELEASE_BYTES)
      release(window, window->taken);
}

void
tt_window_init(struct tt_window *window, const struct input *input,
               const struct tt_payload *payload)
{
   uint8_t *buffer = tt_allocate(WINDOW_BYTES + TT_LOOKAHEAD_BYTES, 1);

   *window = (struct tt_window){{buffer}, .input = input, .payload = payload, .buffer = buffer};
   if (payload->is_compressed) {
      window->zstd = ZSTD_createDCtx();
      need_memory(window->zstd);
      ZSTD_DCtx_setParameter(window->zstd, ZSTD_d_windowLogMax, MAX_ZSTD_WINDOW_LOG);
   }
   tt_window_slide(window, 0);
}

void
tt_window_finish(struct tt_window *window)
{
   release(window, window->payload->bytes.size);
   ZSTD_freeDCtx(window->zstd);
   free(window->buffer);
}
