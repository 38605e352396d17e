/* SPDX-License-Identifier: MIT */
#include "timing/execution.h"

#include "clock/host.h"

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
static void
note_repeat(struct execution *execution, struct recording *recording)
{
   const uint32_t unit = execution->units.count - 1;

   if (recording->last_serial == execution->serial &&
       recording->last_unit >= execution->last_repeat) {
      execution->units.items[unit].repeats = true;
      execution->last_repeat = unit;
   }
   recording->last_serial = execution->serial;
   recording->last_unit = unit;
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
   if (recording->stamped && recording->simultaneous)
      note_repeat(execution, recording);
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

void
execution_time_unit(struct execution *execution, const struct unit *unit, uint32_t before,
                    uint32_t after)
{
   /* The buffers of a suspended pass become one slice, which the first one stands for. */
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

/* Afterwards */

/* Newest first: if anything is still running, the first call says so. */
static VkResult
read_on_host(struct vulkan_device *device, const struct recording *recording, uint64_t *results)
{
   VkResult result = VK_SUCCESS;

   results += recording->stamp_count;
   for (uint32_t i = recording->ranges.count; result == VK_SUCCESS && i-- > 0;) {
      const struct query_range *range = &recording->ranges.items[i];
      const size_t stride = range->width * sizeof(*results);

      results -= (size_t)range->count * range->width;
      result = device->vk.GetQueryPoolResults(device->handle, range->pool, range->first,
                                              range->count, range->count * stride, results, stride,
                                              VK_QUERY_RESULT_64_BIT);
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
harvest_on_host(struct execution *execution, struct vulkan_device *device)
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
execution_harvest(struct execution *execution, bool may_call_driver)
{
   if (execution->reading == READ_ON_HOST) {
      if (!may_call_driver || !harvest_on_host(execution, execution->device))
         return false;
   } else if (execution->reading == READ_FROM_COPY) {
      if (atomic_load((_Atomic uint32_t *)execution->script->copy.words) != COPY_IS_WHOLE)
         return false;
      execution->results = execution->script->copy.words + 1;
   } else if (execution->reading == READ_RAW) {
      /* The last time is written when all the work before it is done. */
      const _Atomic uint64_t *words = (_Atomic uint64_t *)execution->script->copy.words;
      if (!words[execution->result_count] || !words[0])
         return false;
      execution->results = execution->script->copy.words + 1;
   }

   execution->seen_done = gt_now();
   return true;
}

void
execution_free_queries(const struct execution *execution)
{
   if (likely(!execution->has_reusable))
      return;

   gt_array_foreach(run, &execution->runs) {
      if (run->generation == run->recording->generation)
         run->recording->read_generation = run->generation;
   }
}

void
execution_give_up(struct execution *execution)
{
   execution->why_unread = GT_LOSS_NO_RESULTS;

   /* At once: a program that resubmits would need a new one each time until the collector comes. */
   if (execution->script)
      execution->script->busy = false;
   execution->script = NULL;
}

void
execution_consume(struct execution *execution)
{
   assert(!execution->consumed);
   for (unsigned id = 0; id < INSTRUMENT_COUNT; id++) {
      if (unlikely(execution->state[id]))
         execution->device->instruments[id]->execution_consumed(execution);
      execution->state[id] = NULL;
   }
   gt_array_foreach(run, &execution->runs)
      recording_unref(run->recording);
   recording_unref(execution->outside);

   /* Work that was given up on may yet write its results. */
   if (execution->script && !execution->unfinished)
      execution->script->busy = false;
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
   gt_array_finish(&execution->handles);
   gt_array_finish(&execution->submitted_handles);
   gt_array_finish(&execution->device_masks);
   gt_array_finish(&execution->infos);
   gt_array_finish(&execution->chain);
   gt_array_finish(&execution->host_results);
   gt_array_finish(&execution->signals);
   gt_array_finish(&execution->semaphores);
   free(execution);
}

void
execution_reset(struct execution *execution, enum execution_kind kind)
{
   execution->consumed = false;
   execution->kind = kind;
   execution->reading = READ_NOTHING;
   execution->in_window = execution->forgone = execution->unfinished = false;
   execution->is_rewritten = execution->has_reusable = false;
   execution->why_unread = GT_LOSS_MEMORY;
   execution->outside = NULL;
   execution->results = NULL;
   execution->script = NULL;
   execution->submitted = execution->result_count = execution->last_repeat = 0;
   execution->runs.count = execution->units.count = execution->placed.count = 0;
   execution->handles.count = execution->signals.count = execution->semaphores.count = 0;
}
