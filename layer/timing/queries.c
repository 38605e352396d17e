/* SPDX-License-Identifier: MIT */
#include "timing/queries.h"

#include "timing/harvest.h"
#include "util/hash.h"

/* Turns a batch into its list of command buffers, and the steps that ours take. */
struct planner {
   struct execution *execution;
   struct vulkan_queue *queue;
   bool on_queue; /* queries are reset there, not on the host */
   bool is_open;  /* the last of the list is ours */
   bool failed;
};

/* Ours have no handle yet. */
static void
place(struct planner *planner, VkCommandBuffer handle, uint32_t original)
{
   planner->failed |=
      !gt_array_push(&planner->execution->placed, (struct placed){handle, original});
   planner->is_open = original == PLACED_OURS;
}

/*
 * Ours run again once their results are read, which is before any fence says
 * that they may: so they are simultaneous-use.
 *
 * But HasVK, and ANV in Mesa 22.3, try to chain such a buffer to a following one
 * that is not, and then never run that one. So there ours take after a neighbour,
 * the one before if there is one. That also keeps the batch in one kernel call.
 */
static VkCommandBufferUsageFlags
usage_of_ours(const struct planner *planner)
{
   const struct execution *execution = planner->execution;

   if (planner->queue->device->driver != VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA ||
       !execution->handles.count)
      return VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;

   const uint32_t neighbour =
      execution->placed.count ? gt_array_last(&execution->placed)->original : 0;
   return command_buffer_of(execution->handles.items[neighbour])->recording->has_simultaneous_flag
             ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
             : 0;
}

static void
add_step(struct planner *planner, struct step step)
{
   struct vulkan_queue *queue = planner->queue;

   if (planner->failed || !gt_array_reserve(&queue->steps, 2)) {
      planner->failed = true;
      return;
   }
   if (!planner->is_open) {
      queue->steps.items[queue->steps.count++] =
         (struct step){.kind = STEP_OPEN, .count = usage_of_ours(planner)};
      place(planner, NULL, PLACED_OURS);
   }
   queue->steps.items[queue->steps.count++] = step;
}

static void
reset_queries(struct planner *planner, const struct recording *recording)
{
   gt_array_foreach(block, &recording->blocks)
      add_step(planner, (struct step){(*block)->pool, STEP_RESET, (*block)->first,
                                      (*block)->next - (*block)->first});
}

/* Without WAIT a query may be copied before it is written, so ranges hold only written ones. */
static void
copy_results(struct planner *planner, const struct recording *recording, uint32_t result)
{
   gt_array_foreach(range, &recording->ranges) {
      add_step(planner, (struct step){range->pool, STEP_COPY, range->first, range->count, result,
                                      range->width});
      result += range->count * range->width;
   }
}

static uint32_t
stamp_outside(struct planner *planner, VkPipelineStageFlagBits stage)
{
   const struct stamp stamp = recording_add_stamp(planner->execution->outside, 1);

   planner->failed |= stamp.number == STAMP_MISSING;
   if (planner->on_queue)
      add_step(planner, (struct step){stamp.pool, STEP_RESET, stamp.query, 1});
   add_step(planner, (struct step){stamp.pool, STEP_STAMP, stamp.query, stage});
   return stamp.number;
}

static void
place_unit(struct planner *planner, const struct unit *unit)
{
   struct execution *execution = planner->execution;
   const bool stamp = unit->timed_outside && execution->reading != READ_NOTHING;
   const uint32_t before = stamp ? stamp_outside(planner, STARTING) : STAMP_UNWANTED;

   for (uint32_t i = unit->first_buffer; i < unit->end_buffer; i++)
      place(planner, execution->handles.items[i], i);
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

/* Recording the steps */

static void
publish_to_host(const struct device_table *vk, VkCommandBuffer commands,
                const struct readback_slice *copy, VkPipelineStageFlags also_stage,
                VkAccessFlags also_access)
{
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
   vk->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                          VK_PIPELINE_STAGE_HOST_BIT | also_stage, 0, 0, NULL, 1, &barrier, 0,
                          NULL);
}

static void
record_step(const struct device_table *vk, VkCommandBuffer commands,
            const struct readback_slice *copy, const struct step *step)
{
   switch (step->kind) {
   case STEP_RESET:
      vk->CmdResetQueryPool(commands, step->pool, step->first, step->count);
      break;
   case STEP_STAMP:
      vk->CmdWriteTimestamp(commands, step->count, step->pool, step->first);
      break;
   case STEP_COPY:
      vk->CmdCopyQueryPoolResults(commands, step->pool, step->first, step->count, copy->buffer,
                                  copy->offset + (1 + step->result) * sizeof(uint64_t),
                                  step->width * sizeof(uint64_t),
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
      break;
   case STEP_MARK_WHOLE:
      /* Reading the word needs no call to the driver, so it works at exit too. */
      publish_to_host(vk, commands, copy, VK_PIPELINE_STAGE_TRANSFER_BIT,
                      VK_ACCESS_TRANSFER_WRITE_BIT);
      vk->CmdFillBuffer(commands, copy->buffer, copy->offset, sizeof(uint32_t), COPY_IS_WHOLE);
      publish_to_host(vk, commands, copy, 0, 0);
      break;
   }
}

static bool
record_script(struct execution *execution, struct vulkan_queue *queue, uint64_t key)
{
   const struct device_table *vk = &queue->device->vk;
   struct script *script = execution->script = script_take_blank(queue, true);

   if (!script ||
       (execution->reading == READ_FROM_COPY &&
        !readback_fit(&queue->readback, queue->device, &script->copy, 1 + execution->result_count)))
      return false;

   for (const struct step *step = queue->steps.items, *end = step + queue->steps.count;
        step < end;) {
      VkCommandBuffer commands = script_open(script, queue, step->count);
      if (!commands)
         return false;

      while (++step < end && step->kind != STEP_OPEN)
         record_step(vk, commands, &script->copy, step);
      if (vk->EndCommandBuffer(commands) != VK_SUCCESS)
         return false;
   }

   script_remember(script, queue, key);
   return true;
}

static uint64_t
key_of_steps(const struct vulkan_queue *queue)
{
   uint64_t key = GT_HASH_START;

   gt_array_foreach(step, &queue->steps) {
      key = gt_hash_word(key, (uint64_t)step->pool);
      key = gt_hash_word(key, (uint64_t)step->first << 32 | step->count);
      key = gt_hash_word(key, (uint64_t)step->result << 32 | step->kind);
   }
   return key;
}

/* Works out the steps. `key` is 0, or one that no script has. */
static __attribute__((noinline)) bool
plan_steps(struct execution *execution, struct vulkan_queue *queue, bool on_queue, uint64_t key)
{
   struct planner planner = {execution, queue, on_queue};

   queue->steps.count = 0;
   const struct unit *unit = execution->units.items, *limit = unit + execution->units.count;
   while (unit < limit)
      unit = place_segment(&planner, unit, limit);

   if (execution->reading == READ_FROM_COPY) {
      if (execution->outside)
         copy_results(&planner, execution->outside, execution->outside_result);
      add_step(&planner, (struct step){.kind = STEP_MARK_WHOLE, .count = execution->result_count});
   }
   if (planner.failed || !queue->steps.count)
      return !planner.failed;

   if (!key)
      execution->script = script_find(queue, key = key_of_steps(queue));
   if (!execution->script && !record_script(execution, queue, key))
      return false;

   const VkCommandBuffer *ours = execution->script->buffers.items;
   gt_array_foreach(placed, &execution->placed) {
      if (placed->original == PLACED_OURS)
         placed->handle = *ours++;
   }
   return true;
}

/* Most batches need only resets before them and copies after. Their layouts say which. */
static bool
enclose(struct execution *execution, struct vulkan_queue *queue)
{
   const uint32_t count = execution->handles.count;
   uint64_t key = GT_HASH_START;

   gt_array_foreach(run, &execution->runs)
      key = gt_hash_word(key, run->recording->layout);
   if (!gt_array_reserve(&execution->placed, count + 2))
      return false;

   const struct script *script = execution->script = script_find(queue, key);
   if (unlikely(!script))
      return plan_steps(execution, queue, true, key);

   struct placed *placed = execution->placed.items;
   assert(script->used == 2);
   placed[0] = (struct placed){script->buffers.items[0], PLACED_OURS};
   for (uint32_t i = 0; i < count; i++)
      placed[1 + i] = (struct placed){execution->handles.items[i], i};
   placed[1 + count] = (struct placed){script->buffers.items[1], PLACED_OURS};
   execution->placed.count = count + 2;
   return true;
}

/* Choosing the way */

static bool
is_reusable(const struct recording *recording)
{
   return recording->stamp_count && !recording->runs_once;
}

static bool
has_unread_results(const struct execution *execution)
{
   gt_array_foreach(run, &execution->runs) {
      if (run->recording->generation != run->recording->read_generation)
         return true;
   }
   return false;
}

/*
 * False if the queue must do it. Only a recording that has run before needs a reset. Unless it is
 * simultaneous-use, that run has finished, and can be read before it is wiped.
 */
static bool
reset_on_host(struct execution *execution, struct vulkan_queue *queue)
{
   struct vulkan_device *device = queue->device;
   bool has_reusable = false, has_simultaneous = false;

   gt_array_foreach(run, &execution->runs) {
      has_reusable |= is_reusable(run->recording);
      has_simultaneous |= run->recording->stamp_count && run->recording->simultaneous;
   }
   if (!has_reusable)
      return true;

   if (has_unread_results(execution))
      queues_harvest(device, NULL);

   /* If they are still unread, it may be running, though Vulkan forbids that. */
   const bool is_on_host =
      !queue->family->can_copy || !(has_simultaneous || has_unread_results(execution));

   execution->has_reusable = true;
   gt_array_foreach(run, &execution->runs) {
      struct recording *recording = run->recording;
      if (!is_reusable(recording) || recording->simultaneous)
         continue;

      run->generation = ++recording->generation;
      for (uint32_t i = 0; is_on_host && run->generation > 1 && i < recording->blocks.count; i++) {
         const struct query_block *block = recording->blocks.items[i];
         device->vk.ResetQueryPool(device->handle, block->pool, block->first,
                                   block->next - block->first);
      }
   }
   return is_on_host;
}

static bool
prepare_reading(struct execution *execution, struct vulkan_queue *queue, bool on_queue)
{
   execution->outside_result = execution->result_count;
   gt_array_foreach(unit, &execution->units)
      execution->result_count += unit->timed_outside ? 2 : 0;

   if (execution->result_count > execution->outside_result) {
      execution->outside = queue->stamp_pool ? recording_create(queue->stamp_pool) : NULL;
      if (!execution->outside)
         return false;
   }
   return on_queue || gt_array_reserve(&execution->host_results, execution->result_count);
}

bool
execution_plan_queries(struct execution *execution, struct vulkan_queue *queue)
{
   if (execution->kind == EXECUTION_PROBE &&
       !gt_array_push(&execution->units, (struct unit){.timed_outside = true}))
      return false;
   if (!execution->units.count)
      return true;

   const bool host_resets = queue->device->extras.usable[EXTRA_HOST_QUERY_RESET];
   const bool on_queue =
      !(host_resets && reset_on_host(execution, queue)) && queue->family->can_copy;

   if (execution->in_window && !execution->forgone) {
      if (prepare_reading(execution, queue, on_queue))
         execution->reading = on_queue ? READ_FROM_COPY : READ_ON_HOST;
      else
         execution_forgo(execution, GT_LOSS_MEMORY);
   }

   if (!on_queue && !execution->outside)
      return true;

   const bool is_regular = execution->reading == READ_FROM_COPY && !execution->outside &&
                           !execution->last_repeat && execution->result_count;
   if (!(is_regular ? enclose(execution, queue) : plan_steps(execution, queue, on_queue, 0)))
      return false;

   if (execution->reading == READ_FROM_COPY)
      *(uint32_t *)execution->script->copy.words = 0;
   return true;
}
