/* SPDX-License-Identifier: MIT */

/* Memory that was captured as separate buffers. Sort between adding and reading. */
#pragma once

#include "formats/stream/walk.h"

struct stream_buffer {
   uint64_t address;
   struct stream_bytes bytes; /* borrowed */
   uint32_t number;           /* in the order of adding, from 0 */
};

struct stream_image {
   struct stream_memory memory;
   GT_ARRAY(struct stream_buffer) buffers;
   bool is_sorted;
};

void stream_image_init(struct stream_image *image);
void stream_image_finish(struct stream_image *image);
void stream_image_add(struct stream_image *image, uint64_t address, struct stream_bytes bytes);
void stream_image_sort(struct stream_image *image);

/* The buffer that starts nearest below or at the address, or NULL. Of equals, the first added. */
struct stream_buffer *stream_image_find(const struct stream_image *image, uint64_t address);

/* The buffer's bytes from the address on. None if it is NULL or ends before. */
struct stream_bytes stream_buffer_from(const struct stream_buffer *buffer, uint64_t address);

/* Whether two buffers give different bytes for one address; and if so, where the second starts. */
bool stream_image_conflicts(const struct stream_image *image, uint64_t *address);
