/* SPDX-License-Identifier: MIT */
#include "planner.h"

#include "queue.h"
#include "sqtt/sqtt.h"

VkCommandBuffer
planner_commands(struct planner *planner)
{
   struct execution *execution = planner->execution;
   struct device *device = planner->queue->device;

   if (planner->open || planner->failed)
      return planner->open;

   if (execution->ours_used == execution->ours.count && gt_array_reserve(&execution->ours, 1)) {
      VkCommandBuffer fresh = device_allocate_commands(device, planner->queue->command_pool,
                                                       VK_COMMAND_BUFFER_LEVEL_PRIMARY);
      if (fresh)
         execution->ours.items[execution->ours.count++] = fresh;
   }

   if (execution->ours_used < execution->ours.count &&
       device_begin_commands(device, execution->ours.items[execution->ours_used],
                             VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT))
      planner->open = execution->ours.items[execution->ours_used++];
   else
      planner->failed = true;
   return planner->open;
}

void
planner_place(struct planner *planner, VkCommandBuffer handle, uint32_t original)
{
   planner->failed |=
      !gt_array_push(&planner->execution->placed, (struct placed){handle, original});
}

void
planner_close(struct planner *planner)
{
   if (!planner->open)
      return;

   planner->failed |= planner->vk->EndCommandBuffer(planner->open) != VK_SUCCESS;
   planner_place(planner, planner->open, PLACED_OURS);
   planner->open = NULL;
}

bool
execution_plan(struct execution *execution, struct queue *queue)
{
   struct planner planner = {.execution = execution, .queue = queue, .vk = &queue->device->vk};

   if (execution->kind == EXECUTION_PROBE &&
       !gt_array_push(&execution->units, (struct unit){.timed_outside = true}))
      return false;

   if (unlikely(queue->device->sqtt) && queue->family->can_copy)
      sqtt_plan(&planner);
   else if (execution->units.count)
      plan_queries(&planner);

   planner_close(&planner);
   return !planner.failed;
}
