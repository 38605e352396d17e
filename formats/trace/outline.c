/* SPDX-License-Identifier: MIT */
#include "formats/trace/outline.h"

#include "formats/need.h"

#define MAX_BLOCKS 4096
#define LEAST_BLOCK_SIZE 1024

bool
gt_trace_read_outlining(const struct input *input, const struct gt_trace_visitor *visitor,
                        void *data, struct gt_packets_result *result,
                        struct gt_trace_outline *outline)
{
   assert(visitor->slice && visitor->call);

   if (input->is_folder || input->is_only_head)
      return gt_trace_read_from(input, visitor, data, result);

   const size_t block_size = MAX2(input->size / MAX_BLOCKS, LEAST_BLOCK_SIZE);
   struct trace_reader *reader = gt_trace_reader_create(input->path, visitor, data);
   struct gt_packets_cursor cursor = gt_packets_start(input, gt_trace_reader_visit, reader, result);

   while (!cursor.has_ended) {
      gt_packets_advance(&cursor, cursor.offset + block_size);
      while (!cursor.has_ended && gt_trace_reader_is_inside_span(reader))
         gt_packets_advance(&cursor, cursor.offset + 1);

      /* The last one takes in any damage, where a second pass then ends too. */
      const struct gt_trace_block block = {cursor.has_ended ? input->size : cursor.offset,
                                           gt_trace_reader_take_extent(reader)};
      need_memory(gt_array_push(&outline->blocks, block));
   }
   return gt_trace_reader_conclude(reader, !cursor.was_stopped, result);
}

bool
gt_trace_read_wanted(const struct input *input, const struct gt_trace_outline *outline,
                     bool (*wants)(void *data, const struct gt_read_extent *extent),
                     const struct gt_trace_visitor *visitor, void *data)
{
   struct gt_packets_result result;

   if (!outline->blocks.count)
      return gt_trace_read_from(input, visitor, data, &result);

   struct trace_reader *reader = gt_trace_reader_create(input->path, visitor, data);
   struct gt_packets_cursor cursor =
      gt_packets_start(input, gt_trace_reader_visit, reader, &result);

   gt_array_foreach(block, &outline->blocks) {
      if (block->extent.describes || wants(data, &block->extent))
         gt_packets_advance(&cursor, block->end);
      else
         gt_packets_skip(&cursor, block->end);
   }
   return gt_trace_reader_conclude(reader, !cursor.was_stopped, &result);
}

void
gt_trace_outline_finish(struct gt_trace_outline *outline)
{
   gt_array_finish(&outline->blocks);
}
