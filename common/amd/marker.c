/* SPDX-License-Identifier: MIT */
#include "amd/marker.h"

#include <string.h>

#include "util/text.h"

enum marker_type {
   MARKER_EVENT = 0,
   MARKER_BUFFER_START = 1,
   MARKER_BUFFER_END = 2,
   MARKER_BARRIER_START = 3,
   MARKER_BARRIER_END = 4,
   MARKER_LABEL = 5,
   MARKER_CALL = 6,
   MARKER_BIND = 12,
};

#define SUBJECT(number) ((number) << 7) /* a command buffer, a call or an event */
#define BUFFER_FAMILY(family) ((family) << 27)
#define CALL_IS_END (1u << 27)
#define EVENT_HAS_GRID (1u << 31)
#define BIND_IS_COMPUTE (1u << 7)
#define BIND_BUFFER(buffer) ((buffer) << 8)
#define LABEL_KIND(kind) ((kind) << 12)

#define MARKER(pm4, ...)                                                                           \
   do {                                                                                            \
      const uint32_t dwords[] = {__VA_ARGS__};                                                     \
      pm4_user_data(pm4, dwords, ARRAY_SIZE(dwords));                                              \
   } while (0)

void
amd_mark_buffer_start(struct pm4 *pm4, uint32_t buffer, uint64_t device, uint32_t family,
                      uint32_t queue_flags)
{
   MARKER(pm4, MARKER_BUFFER_START | SUBJECT(buffer) | BUFFER_FAMILY(family), device, device >> 32,
          queue_flags);
}

void
amd_mark_buffer_end(struct pm4 *pm4, uint32_t buffer, uint64_t device)
{
   MARKER(pm4, MARKER_BUFFER_END | SUBJECT(buffer), device, device >> 32);
}

void
amd_mark_call(struct pm4 *pm4, uint32_t call, bool is_end)
{
   MARKER(pm4, MARKER_CALL | SUBJECT(call) | (is_end ? CALL_IS_END : 0));
}

void
amd_mark_event(struct pm4 *pm4, uint32_t buffer, uint32_t event, uint32_t number,
               const uint32_t *grid)
{
   if (grid)
      MARKER(pm4, MARKER_EVENT | SUBJECT(event) | EVENT_HAS_GRID, buffer, number, grid[0], grid[1],
             grid[2]);
   else
      MARKER(pm4, MARKER_EVENT | SUBJECT(event), buffer, number);
}

void
amd_mark_barrier_start(struct pm4 *pm4, uint32_t buffer, enum amd_barrier_reason reason)
{
   MARKER(pm4, MARKER_BARRIER_START | SUBJECT(buffer), reason);
}

void
amd_mark_barrier_end(struct pm4 *pm4, uint32_t buffer)
{
   MARKER(pm4, MARKER_BARRIER_END | SUBJECT(buffer), 0);
}

void
amd_mark_bind(struct pm4 *pm4, uint32_t buffer, bool is_compute, uint64_t pipeline_hash)
{
   MARKER(pm4, MARKER_BIND | (is_compute ? BIND_IS_COMPUTE : 0) | BIND_BUFFER(buffer),
          pipeline_hash, pipeline_hash >> 32);
}

void
amd_mark_label(struct pm4 *pm4, enum amd_label_kind kind, const char *text)
{
   if (kind == AMD_LABEL_POP) {
      MARKER(pm4, MARKER_LABEL | LABEL_KIND(kind));
      return;
   }

   const size_t length = gt_text_prefix(text, AMD_MAX_LABEL);
   uint32_t dwords[2 + AMD_MAX_LABEL / 4] = {MARKER_LABEL | LABEL_KIND(kind), ALIGN_UP(length, 4)};

   memcpy(&dwords[2], text, length);
   pm4_user_data(pm4, dwords, 2 + dwords[1] / 4);
}
