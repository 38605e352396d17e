/* SPDX-License-Identifier: MIT */
#include "execution.h"

#include "clock/host.h"
#include "queue.h"

#define COPY_IS_WHOLE 1

/* Gathering the recordings */

static bool
add_runs(struct execution *execution, struct recording *recording)
{
   const struct run run = {
      .recording = recording,
      .first_result = execution->result_count,
      .before = STAMP_UNWANTED,
      .after = STAMP_UNWANTED,
   };
   if (!gt_array_push(&execution->runs, run))
      return false;

   recording_ref(recording);
   execution->result_count += recording->stamp_count;
   gt_array_foreach(secondary, &recording->secondaries) {
      if (!add_runs(execution, *secondary))
         return false;
   }
   return true;
}

/* Only a simultaneous-use primary can both have stamps and come twice. */
static bool
ran_since_last_copy(const struct execution *execution, const struct recording *recording)
{
   for (uint32_t u = execution->units.count; recording->simultaneous && u-- > 0;) {
      const struct unit *unit = &execution->units.items[u];

      for (uint32_t r = unit->first_run; r < unit->end_run; r++) {
         if (execution->runs.items[r].recording == recording)
            return true;
      }
      if (unit->repeats)
         break;
   }
   return false;
}

bool
execution_add(struct execution *execution, VkCommandBuffer handle)
{
   const struct command_buffer *buffer = command_buffer_of(handle);
   struct recording *recording = buffer->recording;
   const uint32_t index = execution->handles.count, first_run = execution->runs.count;

   /* Without a recording we cannot tell what is legal around it. */
   if (!recording || !gt_array_push(&execution->handles, handle))
      return false;

   if (!recording->resumes || !execution->units.count) {
      const struct unit unit = {index, index, first_run, first_run, .timed_outside = true};
      if (!gt_array_push(&execution->units, unit))
         return false;
   }

   struct unit *unit = gt_array_last(&execution->units);
   unit->repeats |= recording->stamped && ran_since_last_copy(execution, recording);
   unit->timed_outside &= !recording->stamped;
   if (!add_runs(execution, recording))
      return false;

   unit->end_buffer = index + 1;
   unit->end_run = execution->runs.count;
   execution->runs.items[first_run].name = buffer->name;
   execution->runs.items[first_run].is_primary = true;
   return true;
}

void
execution_forgo(struct execution *execution, enum gt_loss why)
{
   execution->forgone = true;
   execution->why_unread = why;
}

/* Our command buffers */

struct planner {
   struct execution *execution;
   struct queue *queue;
   const struct device_table *vk;
   bool on_queue;        /* queries are reset there, not on the host */
   VkCommandBuffer open; /* ours, being recorded */
   bool failed;
};

/* The command buffer of ours at this point in the batch, or NULL. */
static VkCommandBuffer
our_commands(struct planner *planner)
{
   struct execution *execution = planner->execution;
   struct device *device = planner->queue->device;

   if (planner->open || planner->failed)
      return planner->open;

   if (execution->ours_used == execution->ours.count && gt_array_reserve(&execution->ours, 1)) {
      VkCommandBuffer fresh = device_allocate_commands(device, planner->queue->command_pool);
      if (fresh)
         execution->ours.items[execution->ours.count++] = fresh;
   }

   if (execution->ours_used < execution->ours.count &&
       device_begin_commands(device, execution->ours.items[execution->ours_used]))
      planner->open = execution->ours.items[execution->ours_used++];
   else
      planner->failed = true;
   return planner->open;
}

static void
place(struct planner *planner, VkCommandBuffer handle, uint32_t original)
{
   planner->failed |=
      !gt_array_push(&planner->execution->placed, (struct placed){handle, original});
}

static void
close_our_commands(struct planner *planner)
{
   if (!planner->open)
      return;

   planner->failed |= planner->vk->EndCommandBuffer(planner->open) != VK_SUCCESS;
   place(planner, planner->open, PLACED_OURS);
   planner->open = NULL;
}

static void
reset_queries(struct planner *planner, const struct recording *recording)
{
   gt_array_foreach(block, &recording->blocks) {
      if (our_commands(planner))
         planner->vk->CmdResetQueryPool(planner->open, block->pool, 0, block->used);
   }
}

/* Without WAIT a query may be copied before it is written, so ranges hold only written ones. */
static void
copy_results(struct planner *planner, const struct recording *recording, uint32_t result)
{
   const struct readback_slice *copy = &planner->execution->copy;

   gt_array_foreach(range, &recording->ranges) {
      if (our_commands(planner))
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
   if (!our_commands(planner))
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
   const uint32_t stamp = our_commands(planner)
                             ? recording_add_stamp(planner->execution->outside, 1, &pool, &query)
                             : STAMP_MISSING;
   if (stamp == STAMP_MISSING) {
      planner->failed = true;
      return stamp;
   }

   if (planner->on_queue)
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

   close_our_commands(planner);
   for (uint32_t i = unit->first_buffer; i < unit->end_buffer; i++)
      place(planner, execution->handles.items[i], i);
   if (!stamp)
      return;

   /* The buffers of a suspended pass become one slice, which the first one stands for. */
   const uint32_t after = stamp_outside(planner, ENDING);
   for (uint32_t r = unit->first_run; r < unit->end_run; r++) {
      struct run *run = &execution->runs.items[r];
      if (r == unit->first_run) {
         run->before = before;
         run->after = after;
      } else {
         run->merged = true;
      }
   }
}

/* Places units up to the next one that repeats a recording, and returns that one. */
static const struct unit *
place_segment(struct planner *planner, const struct unit *first, const struct unit *limit)
{
   struct execution *execution = planner->execution;
   const struct unit *end = first + 1;
   while (end < limit && !end->repeats)
      end++;

   for (uint32_t r = first->first_run; planner->on_queue && r < end[-1].end_run; r++)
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

bool
execution_plan(struct execution *execution, struct queue *queue)
{
   struct device *device = queue->device;
   const bool host_resets = device->extras.usable[EXTRA_HOST_QUERY_RESET];
   struct planner planner = {
      .execution = execution,
      .queue = queue,
      .vk = &device->vk,
      .on_queue = queue->family->can_copy && !(host_resets && runs_only_once(execution)),
   };

   if (execution->kind == EXECUTION_PROBE &&
       !gt_array_push(&execution->units, (struct unit){.timed_outside = true}))
      return false;
   if (!execution->units.count)
      return true;

   if (!queue->family->can_copy)
      reset_on_host(execution, device);

   if (execution->in_window && !execution->forgone) {
      if (prepare_reading(execution, queue, planner.on_queue))
         execution->reading = planner.on_queue ? READ_FROM_COPY : READ_ON_HOST;
      else
         execution_forgo(execution, GT_LOSS_MEMORY);
   }

   const struct unit *unit = execution->units.items, *limit = unit + execution->units.count;
   while (unit < limit)
      unit = place_segment(&planner, unit, limit);

   if (execution->reading == READ_FROM_COPY) {
      if (execution->outside)
         copy_results(&planner, execution->outside, execution->outside_result);
      mark_copy_whole(&planner);
   }
   close_our_commands(&planner);
   return !planner.failed;
}

/* Afterwards */

/* Newest first: if anything is still running, the first call says so. */
static VkResult
read_on_host(struct device *device, const struct recording *recording, uint64_t *results)
{
   VkResult result = VK_SUCCESS;

   results += recording->stamp_count;
   for (uint32_t i = recording->ranges.count; result == VK_SUCCESS && i-- > 0;) {
      const struct query_range *range = &recording->ranges.items[i];

      results -= range->count;
      result = device->vk.GetQueryPoolResults(device->handle, range->pool, range->first,
                                              range->count, range->count * sizeof(*results),
                                              results, sizeof(*results), VK_QUERY_RESULT_64_BIT);
   }
   return result;
}

static bool
was_overwritten(const struct execution *execution)
{
   gt_array_foreach(run, &execution->runs) {
      if (run->generation != run->recording->generation)
         return true;
   }
   return false;
}

static bool
harvest_on_host(struct execution *execution, struct device *device)
{
   uint64_t *results = execution->host_results.items;
   VkResult result = VK_SUCCESS;

   if (execution->outside)
      result = read_on_host(device, execution->outside, results + execution->outside_result);
   for (uint32_t i = execution->runs.count; result == VK_SUCCESS && i-- > 0;) {
      const struct run *run = &execution->runs.items[i];
      result = read_on_host(device, run->recording, results + run->first_result);
   }

   if (result == VK_ERROR_DEVICE_LOST) {
      device->lost = true;
      return false;
   }

   if (was_overwritten(execution))
      execution->why_unread = GT_LOSS_OVERWRITTEN;
   else if (result == VK_SUCCESS)
      execution->results = results;
   else if (result == VK_NOT_READY)
      return false;
   return true;
}

bool
execution_harvest(struct execution *execution, struct device *device, bool may_call_driver)
{
   if (execution->reading == READ_ON_HOST) {
      if (!may_call_driver || !harvest_on_host(execution, device))
         return false;
   } else if (execution->reading == READ_FROM_COPY) {
      if (atomic_load((_Atomic uint32_t *)execution->copy.words) != COPY_IS_WHOLE)
         return false;
      execution->results = execution->copy.words + 1;
   }

   execution->seen_done = gt_now();
   return true;
}

void
execution_consume(struct execution *execution)
{
   gt_array_foreach(run, &execution->runs)
      recording_unref(run->recording);
   recording_unref(execution->outside);
   execution->consumed = true;
}

void
execution_destroy(struct execution *execution)
{
   if (!execution->consumed)
      execution_consume(execution);

   gt_array_finish(&execution->runs);
   gt_array_finish(&execution->units);
   gt_array_finish(&execution->placed);
   gt_array_finish(&execution->ours);
   gt_array_finish(&execution->handles);
   gt_array_finish(&execution->submitted_handles);
   gt_array_finish(&execution->device_masks);
   gt_array_finish(&execution->infos);
   gt_array_finish(&execution->chain);
   gt_array_finish(&execution->host_results);
   free(execution);
}

void
execution_reset(struct execution *execution, enum execution_kind kind)
{
   execution->consumed = false;
   execution->kind = kind;
   execution->reading = READ_NOTHING;
   execution->in_window = execution->forgone = execution->unfinished = false;
   execution->why_unread = GT_LOSS_MEMORY;
   execution->outside = NULL;
   execution->results = NULL;
   execution->result_count = execution->ours_used = 0;
   execution->runs.count = execution->units.count = execution->placed.count = 0;
   execution->handles.count = 0;
}
