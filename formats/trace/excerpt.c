/* SPDX-License-Identifier: MIT */
#include "formats/trace/excerpt.h"

#include "formats/trace/reader.h"
#include "util/macros.h"

/* The snapshot, the start of a sequence, a track and a name come before the range. */
#define HEAD_PACKETS 8

struct excerpt_search {
   struct trace_reader *reader;
   unsigned packets;
};

static void
take_range(void *range, const struct gt_read_instant *instant)
{
   if (strcmp(instant->name, GT_EVENT_CUT) != 0)
      return;

   const uint64_t duration = gt_read_number(instant, "duration_ns");
   *(struct gt_time_range *)range = (struct gt_time_range){
      instant->time,
      instant->time + MIN2(duration, UINT64_MAX - instant->time),
   };
}

static bool
read_head(void *data, const struct gt_packet *packet)
{
   struct excerpt_search *search = data;
   return gt_trace_reader_visit(search->reader, packet) && ++search->packets < HEAD_PACKETS;
}

struct gt_time_range
gt_excerpt_range(const struct input *input)
{
   static const struct gt_trace_visitor visitor = {.instant = take_range};
   struct gt_time_range range = {0, UINT64_MAX};

   if (!input->is_folder) {
      struct excerpt_search search = {gt_trace_reader_create(input->path, &visitor, &range)};

      gt_packets_walk_from(input, read_head, &search, &(struct gt_packets_result){0});
      gt_trace_reader_destroy(search.reader);
   }
   return range;
}
