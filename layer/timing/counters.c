/* SPDX-License-Identifier: MIT */
#include "timing/counters.h"

struct recording_counters {
   GT_ARRAY(struct query_range) ranges;
   struct query_block *blocks[2]; /* the latest outside a pass, and inside */
   uint32_t result_count;
   uint32_t first_result; /* COUNT_MISSING until they are part of the recording */

   VkQueryPool active_pool; /* or VK_NULL_HANDLE */
   uint32_t active_query;
};

static bool
is_asked_for(const struct gt_options *options)
{
   return options->counters;
}

static bool
takes_part(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   if (!device->extras.has_pipeline_statistics)
      gt_record_note("%.200s has no pipeline statistics, so invocations are not counted",
                     device->gpu.name);
   else if (device->detail != GT_DETAIL_SUBMIT)
      gt_record_note(
         "--counters puts a query around each dispatch and in each pass, which can slow "
         "them and keep them from overlapping");
   return device->extras.has_pipeline_statistics;
}

/* A mesh shader may not run while vertices are counted. */
static enum query_class
class_in_pass(const struct vulkan_device *device)
{
   return device->has_mesh_shaders ? QUERIES_FRAGMENTS : QUERIES_VERTICES_AND_FRAGMENTS;
}

static void
begin_counters(struct command_buffer *buffer, VkCommandBufferUsageFlags usage)
{
   struct recording_counters *counters = calloc(1, sizeof(*counters));

   if (counters)
      counters->first_result = COUNT_MISSING;
   buffer->recording->state[INSTRUMENT_COUNTERS] = counters;
}

static void
free_counters(void *state)
{
   gt_array_finish(&((struct recording_counters *)state)->ranges);
   free(state);
}

static struct query_block *
block_with_room(struct command_buffer *buffer, struct recording_counters *counters,
                enum query_class kind)
{
   struct recording *recording = buffer->recording;
   struct query_block **block = &counters->blocks[buffer->at.in_pass];

   if (*block && (*block)->next < (*block)->end)
      return *block;

   *block = gt_array_reserve(&recording->blocks, 1) ? query_store_lend(buffer->device, kind) : NULL;
   if (*block)
      recording->blocks.items[recording->blocks.count++] = *block;
   return *block;
}

static bool
add_to_ranges(struct recording_counters *counters, struct query_range query)
{
   if (counters->ranges.count) {
      struct query_range *last = gt_array_last(&counters->ranges);

      if (last->pool == query.pool && last->first + last->count == query.first) {
         last->count++;
         return true;
      }
   }
   return gt_array_push(&counters->ranges, query);
}

/* Returns the entry's `count`. */
static uint32_t
begin_query(struct command_buffer *buffer, struct recording_counters *counters)
{
   const enum query_class kind =
      buffer->at.in_pass ? class_in_pass(buffer->device) : QUERIES_COMPUTE;
   const uint32_t width = kind == QUERIES_VERTICES_AND_FRAGMENTS ? 2 : 1;

   /* With several views a query takes as many, and not every driver fills them all. */
   if (buffer->at.has_program_statistics || buffer->at.views > 1) {
      GT_NOTE_ONCE("invocations are not counted inside the program's own statistics queries, nor "
                   "in passes with several views");
      return COUNT_MISSING;
   }

   struct query_block *block =
      buffer->recording->stamped ? block_with_room(buffer, counters, kind) : NULL;
   if (!block)
      return COUNT_MISSING;

   if (!add_to_ranges(counters, (struct query_range){block->pool, block->next, 1, width}))
      return COUNT_MISSING;

   counters->active_pool = block->pool;
   counters->active_query = block->next++;
   buffer->device->vk.CmdBeginQuery(buffer->handle, block->pool, counters->active_query, 0);
   counters->result_count += width;
   return counters->result_count - width;
}

static void
end_query(struct command_buffer *buffer)
{
   struct recording_counters *counters = buffer->recording->state[INSTRUMENT_COUNTERS];

   if (counters && counters->active_pool) {
      buffer->device->vk.CmdEndQuery(buffer->handle, counters->active_pool, counters->active_query);
      counters->active_pool = VK_NULL_HANDLE;
   }
}

/* Ray tracing is a dispatch too, but has no statistic. */
static void
count_command(struct command_buffer *buffer, struct entry *entry)
{
   struct recording_counters *counters = buffer->recording->state[INSTRUMENT_COUNTERS];

   if (!counters || entry->kind != ENTRY_COMMAND)
      return;

   const bool is_counted = buffer->at.in_pass
                              ? entry->stage == GT_STAGE_DRAW
                              : entry->stage == GT_STAGE_DISPATCH &&
                                   entry->name != buffer->at.bound[BIND_RAY_TRACING].name;
   entry->command.count =
      is_counted && !counters->active_pool ? begin_query(buffer, counters) : COUNT_NONE;
}

static void
end_command(struct command_buffer *buffer, struct entry *entry)
{
   if (!buffer->at.in_pass)
      end_query(buffer);
}

static void
join_recording(struct command_buffer *buffer)
{
   struct recording *recording = buffer->recording;
   struct recording_counters *counters = recording->state[INSTRUMENT_COUNTERS];

   if (!counters || !gt_array_reserve(&recording->ranges, counters->ranges.count))
      return;

   gt_array_foreach(range, &counters->ranges)
      recording->ranges.items[recording->ranges.count++] = *range;
   counters->first_result = recording->stamp_count;
   recording->stamp_count += counters->result_count;
   recording->room = 0;
}

uint32_t
counters_first_result(const struct recording *recording)
{
   const struct recording_counters *counters = recording->state[INSTRUMENT_COUNTERS];
   return counters ? MIN2(counters->first_result, recording->stamp_count) : recording->stamp_count;
}

void
counters_add(struct invocation_counts *counts, const struct recording *recording,
             const struct entry *entry, const uint64_t *results)
{
   const uint32_t first = counters_first_result(recording);

   if (entry->command.count == COUNT_NONE)
      return;
   if (entry->command.count == COUNT_MISSING || !results || first == recording->stamp_count) {
      counts->is_partial = true;
      return;
   }

   results += first + entry->command.count;
   if (entry->stage == GT_STAGE_DISPATCH) {
      counts->compute += *results;
      counts->has_compute = true;
      return;
   }
   if (class_in_pass(recording->pool->device) == QUERIES_VERTICES_AND_FRAGMENTS) {
      counts->vertices += *results++;
      counts->has_vertices = true;
   }
   counts->fragments += *results;
   counts->has_fragments = true;
}

uint32_t
counters_as_fields(const struct invocation_counts *counts, struct gt_field *fields)
{
   uint32_t count = 0;

   if (counts->has_compute)
      fields[count++] = (struct gt_field){GT_EXTRA_INVOCATIONS, .number = counts->compute};
   if (counts->has_vertices)
      fields[count++] = (struct gt_field){GT_EXTRA_VERTICES, .number = counts->vertices};
   if (counts->has_fragments)
      fields[count++] = (struct gt_field){GT_EXTRA_FRAGMENTS, .number = counts->fragments};
   return counts->is_partial ? 0 : count;
}

const struct instrument counters_instrument = {
   .name = "counters",
   .is_asked_for = is_asked_for,
   .extras = WANTS_PIPELINE_STATISTICS,
   .device_created = takes_part,
   .buffer_begun = begin_counters,
   .buffer_ended = join_recording,
   .before_boundary = end_query,
   .before_command = count_command,
   .after_command = end_command,
   .recording_released = free_counters,
};
