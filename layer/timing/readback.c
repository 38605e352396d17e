/* SPDX-License-Identifier: MIT */
#include "timing/readback.h"

#define LEAST_SLICE_LOG2 4
#define LEAST_BUFFER_WORDS (32u << 10)
#define MAX_TOTAL_WORDS (32u << 20)

void
readback_finish(struct readback *readback, struct vulkan_device *device)
{
   gt_array_foreach(buffer, &readback->buffers)
      mapped_buffer_finish(buffer, device);
   gt_array_finish(&readback->buffers);

   for (unsigned i = 0; i < ARRAY_SIZE(readback->spare); i++)
      gt_array_finish(&readback->spare[i]);
}

static bool
add_buffer(struct readback *readback, struct vulkan_device *device, uint32_t words)
{
   const uint32_t size = MAX2(words, MAX2(LEAST_BUFFER_WORDS, readback->total / 2));
   struct mapped_buffer buffer = {0};
   uint64_t offset = 0;

   if (readback->total + size > MAX_TOTAL_WORDS || !gt_array_reserve(&readback->buffers, 1))
      return false;

   if (readback->allocate_raw)
      buffer.data = readback->allocate_raw(device, size * sizeof(uint64_t), &offset);
   else if (mapped_buffer_init(&buffer, device, size * sizeof(uint64_t)))
      readback->buffers.items[readback->buffers.count++] = buffer;
   if (!buffer.data)
      return false;

   readback->next = (struct readback_slice){buffer.handle, offset, buffer.data};
   readback->left = size;
   readback->total += size;
   return true;
}

void
readback_release(struct readback *readback, struct readback_slice *slice)
{
   if (slice->words)
      (void)gt_array_push(&readback->spare[slice->size_log2], *slice);
   slice->words = NULL;
}

bool
readback_fit(struct readback *readback, struct vulkan_device *device, struct readback_slice *slice,
             uint32_t words)
{
   if (slice->words && words <= 1u << slice->size_log2)
      return true;
   if (words > MAX_TOTAL_WORDS)
      return false;

   unsigned size_log2 = LEAST_SLICE_LOG2;
   while (1u << size_log2 < words)
      size_log2++;

   readback_release(readback, slice);
   if (readback->spare[size_log2].count) {
      *slice = readback->spare[size_log2].items[--readback->spare[size_log2].count];
      return true;
   }

   const uint32_t size = 1u << size_log2;
   if (readback->left < size && !add_buffer(readback, device, size))
      return false;

   *slice = readback->next;
   slice->size_log2 = size_log2;
   readback->next.offset += size * sizeof(uint64_t);
   readback->next.words += size;
   readback->left -= size;
   return true;
}
