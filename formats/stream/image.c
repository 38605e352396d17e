/* SPDX-License-Identifier: MIT */
#include "formats/stream/image.h"

#include <assert.h>

static struct stream_bytes
map(struct stream_memory *memory, uint64_t address)
{
   const struct stream_image *image = container_of(memory, struct stream_image, memory);
   return stream_buffer_from(stream_image_find(image, address), address);
}

void
stream_image_init(struct stream_image *image)
{
   *image = (struct stream_image){.memory.map = map};
}

void
stream_image_finish(struct stream_image *image)
{
   gt_array_finish(&image->buffers);
}

void
stream_image_add(struct stream_image *image, uint64_t address, struct stream_bytes bytes)
{
   const struct stream_buffer buffer = {address, bytes, image->buffers.count};
   need_memory(gt_array_push(&image->buffers, buffer));
   image->is_sorted = false;
}

static int
compare(const void *first, const void *second)
{
   const struct stream_buffer *a = first, *b = second;

   if (a->address != b->address)
      return a->address < b->address ? -1 : 1;
   return a->number > b->number ? -1 : 1;
}

void
stream_image_sort(struct stream_image *image)
{
   if (image->buffers.count)
      qsort(image->buffers.items, image->buffers.count, sizeof(struct stream_buffer), compare);
   image->is_sorted = true;
}

struct stream_buffer *
stream_image_find(const struct stream_image *image, uint64_t address)
{
   assert(image->is_sorted || image->buffers.count < 2);

   uint32_t low = 0, high = image->buffers.count;

   while (low < high) {
      const uint32_t middle = low + (high - low) / 2;
      if (image->buffers.items[middle].address <= address)
         low = middle + 1;
      else
         high = middle;
   }
   return low ? &image->buffers.items[low - 1] : NULL;
}

struct stream_bytes
stream_buffer_from(const struct stream_buffer *buffer, uint64_t address)
{
   if (!buffer || address - buffer->address >= buffer->bytes.size)
      return (struct stream_bytes){0};

   const size_t offset = address - buffer->address;
   return (struct stream_bytes){buffer->bytes.data + offset, buffer->bytes.size - offset};
}

bool
stream_image_conflicts(const struct stream_image *image, uint64_t *address)
{
   assert(image->is_sorted || image->buffers.count < 2);

   for (uint32_t i = 1; i < image->buffers.count; i++) {
      const struct stream_buffer *buffer = &image->buffers.items[i];
      const struct stream_bytes before = stream_buffer_from(buffer - 1, buffer->address);
      const size_t shared = MIN2(before.size, buffer->bytes.size);

      if (shared && memcmp(before.data, buffer->bytes.data, shared) != 0) {
         *address = buffer->address;
         return true;
      }
   }
   return false;
}
