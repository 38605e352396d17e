/* SPDX-License-Identifier: MIT */

/* Has a batch's queries reset before it runs, and read afterwards. */
#include "planner.h"
#include "queue.h"

static void
reset_queries(struct planner *planner, const struct recording *recording)
{
   gt_array_foreach(block, &recording->blocks) {
      if (planner_commands(planner))
         planner->vk->CmdResetQueryPool(planner->open, block->pool, 0, block->used);
   }
}

/* Without WAIT a query may be copied before it is written, so ranges hold only written ones. */
static void
copy_results(struct planner *planner, const struct recording *recording, uint32_t result)
{
   const struct readback_slice *copy = &planner->execution->copy;

   gt_array_foreach(range, &recording->ranges) {
      if (planner_commands(planner))
         planner->vk->CmdCopyQueryPoolResults(
            planner->open, range->pool, range->first, range->count, copy->buffer,
            copy->offset + (1 + result) * sizeof(uint64_t), sizeof(uint64_t),
            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
      result += range->count;
   }
}

static void
publish_to_host(struct planner *planner, VkPipelineStageFlags also_stage, VkAccessFlags also_access)
{
   const struct readback_slice *copy = &planner->execution->copy;
   const VkBufferMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_HOST_READ_BIT | also_access,
      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .buffer = copy->buffer,
      .offset = copy->offset,
      .size = sizeof(uint64_t) << copy->size_log2,
   };
   planner->vk->CmdPipelineBarrier(planner->open, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                   VK_PIPELINE_STAGE_HOST_BIT | also_stage, 0, 0, NULL, 1, &barrier,
                                   0, NULL);
}

/* Reading the word needs no call to the driver, so it works at exit too. */
static void
mark_copy_whole(struct planner *planner)
{
   const struct readback_slice *copy = &planner->execution->copy;
   if (!planner_commands(planner))
      return;

   *(uint32_t *)copy->words = 0;
   publish_to_host(planner, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT);
   planner->vk->CmdFillBuffer(planner->open, copy->buffer, copy->offset, sizeof(uint32_t),
                              COPY_IS_WHOLE);
   publish_to_host(planner, 0, 0);
}

static uint32_t
stamp_outside(struct planner *planner, VkPipelineStageFlagBits stage)
{
   VkQueryPool pool;
   uint32_t query;
   const uint32_t stamp = planner_commands(planner)
                             ? recording_add_stamp(planner->execution->outside, 1, &pool, &query)
                             : STAMP_MISSING;
   if (stamp == STAMP_MISSING) {
      planner->failed = true;
      return stamp;
   }

   if (planner->execution->resets_on_queue)
      planner->vk->CmdResetQueryPool(planner->open, pool, query, 1);
   planner->vk->CmdWriteTimestamp(planner->open, stage, pool, query);
   return stamp;
}

static void
place_unit(struct planner *planner, const struct unit *unit)
{
   struct execution *execution = planner->execution;
   const bool stamp = unit->timed_outside && execution->reading != READ_NOTHING;
   const uint32_t before = stamp ? stamp_outside(planner, STARTING) : STAMP_UNWANTED;

   planner_close(planner);
   for (uint32_t i = unit->first_buffer; i < unit->end_buffer; i++)
      planner_place(planner, execution->handles.items[i], i);
   if (stamp)
      execution_time_unit(execution, unit, before, stamp_outside(planner, ENDING));
}

/* Places units up to the next one that repeats a recording, and returns that one. */
static const struct unit *
place_segment(struct planner *planner, const struct unit *first, const struct unit *limit)
{
   struct execution *execution = planner->execution;
   const struct unit *end = first + 1;
   while (end < limit && !end->repeats)
      end++;

   for (uint32_t r = first->first_run; planner->execution->resets_on_queue && r < end[-1].end_run;
        r++)
      reset_queries(planner, execution->runs.items[r].recording);

   for (const struct unit *unit = first; unit < end; unit++)
      place_unit(planner, unit);

   for (uint32_t r = first->first_run; execution->reading == READ_FROM_COPY && r < end[-1].end_run;
        r++)
      copy_results(planner, execution->runs.items[r].recording,
                   execution->runs.items[r].first_result);
   return end;
}

/* Choosing the way */

static bool
runs_only_once(const struct execution *execution)
{
   gt_array_foreach(run, &execution->runs) {
      if (run->recording->stamp_count && !run->recording->read_on_host)
         return false;
   }
   return true;
}

/*
 * For queues that cannot reset. None of these recordings is simultaneous-use,
 * so its last execution has finished, and can be read before it is wiped.
 */
static void
reset_on_host(struct execution *execution, struct device *device)
{
   bool harvested = false;

   gt_array_foreach(run, &execution->runs) {
      struct recording *recording = run->recording;
      if (!recording->stamp_count)
         continue;

      const bool ran_before = recording->generation > 0;
      if (ran_before && !harvested)
         queues_harvest(device);
      harvested |= ran_before;

      run->generation = ++recording->generation;
      for (uint32_t i = 0; ran_before && i < recording->blocks.count; i++)
         device->vk.ResetQueryPool(device->handle, recording->blocks.items[i].pool, 0,
                                   recording->blocks.items[i].used);
   }
}

static bool
prepare_reading(struct execution *execution, struct queue *queue, bool on_queue)
{
   execution->outside_result = execution->result_count;
   gt_array_foreach(unit, &execution->units)
      execution->result_count += unit->timed_outside ? 2 : 0;

   if (execution->result_count > execution->outside_result) {
      execution->outside = queue->stamp_pool ? recording_create(queue->stamp_pool) : NULL;
      if (!execution->outside)
         return false;
   }
   return on_queue ? readback_fit(&queue->readback, queue->device, &execution->copy,
                                  1 + execution->result_count)
                   : gt_array_reserve(&execution->host_results, execution->result_count);
}

void
plan_queries(struct planner *planner)
{
   struct execution *execution = planner->execution;
   struct queue *queue = planner->queue;
   const bool host_resets = queue->device->extras.usable[EXTRA_HOST_QUERY_RESET];
   const bool on_queue = queue->family->can_copy && !(host_resets && runs_only_once(execution));

   execution->resets_on_queue = on_queue;
   if (!queue->family->can_copy)
      reset_on_host(execution, queue->device);

   if (execution->in_window && !execution->forgone) {
      if (prepare_reading(execution, queue, on_queue))
         execution->reading = on_queue ? READ_FROM_COPY : READ_ON_HOST;
      else
         execution_forgo(execution, GT_LOSS_MEMORY);
   }

   const struct unit *unit = execution->units.items, *limit = unit + execution->units.count;
   while (unit < limit)
      unit = place_segment(planner, unit, limit);

   if (execution->reading == READ_FROM_COPY) {
      if (execution->outside)
         copy_results(planner, execution->outside, execution->outside_result);
      mark_copy_whole(planner);
   }
}
