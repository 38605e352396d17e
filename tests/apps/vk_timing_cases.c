/* SPDX-License-Identifier: MIT */

/* Cases about whose time is whose. A dispatch's grid says how much work it is. */
#include <sys/resource.h>
#include <unistd.h>

#include "vk_app.h"

#define HEAVY 4000
#define LIGHT 10

static struct app app;

static VkCommandBufferUsageFlags
usage(void)
{
   return getenv("REUSABLE") ? 0 : ONCE;
}

/* With no barrier after it. */
static void
launch(VkCommandBuffer commands, uint32_t groups)
{
   bind_counter(&app, commands, 0);
   vkCmdDispatch(commands, groups, 1, 1);
}

static VkCommandBuffer
pair(uint32_t first, uint32_t second, bool has_barrier)
{
   VkCommandBuffer commands = begin(&app, usage());

   launch(commands, first);
   if (has_barrier)
      barrier(commands);
   launch(commands, second);
   return end(commands);
}

static VkCommandBuffer
alone(uint32_t groups)
{
   VkCommandBuffer commands = begin(&app, usage());
   launch(commands, groups);
   return end(commands);
}

/* Seven of each: next to each other in a buffer, a batch, a submit, and a secondary. */
static void
heavy_and_light(void)
{
   app_init(&app, (struct app_options){.minor = 2});
   for (unsigned has_barrier = 0; has_barrier <= 1; has_barrier++) {
      RUN(&app, pair(HEAVY, LIGHT, has_barrier));
      RUN(&app, pair(LIGHT, HEAVY, has_barrier));
   }
   RUN(&app, alone(HEAVY), alone(LIGHT));

   const VkCommandBuffer two[] = {alone(HEAVY), alone(LIGHT)};
   const VkSubmitInfo batches[] = {
      {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &two[0]},
      {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &two[1]},
   };
   OK(vkQueueSubmit(app.queue, COUNT(batches), batches, VK_NULL_HANDLE));
   OK(vkQueueWaitIdle(app.queue));

   const VkCommandBufferInheritanceInfo no_pass = {TYPE(COMMAND_BUFFER_INHERITANCE_INFO)};
   VkCommandBuffer inner = begin_in(&app, app.pool, usage(), &no_pass),
                   outer = begin(&app, usage());
   push_label(&app, inner, "light");
   launch(inner, LIGHT);
   pop_label(&app, inner);
   launch(outer, HEAVY);
   vkCmdExecuteCommands(outer, 1, (VkCommandBuffer[]){end(inner)});
   RUN(&app, end(outer));
   app_finish(&app);
}

/* A light dispatch after each kind of thing that takes time and gets no slice. */
static void
after_untimed_work(void)
{
   const VkCommandBufferInheritanceInfo no_pass = {TYPE(COMMAND_BUFFER_INHERITANCE_INFO)};
   const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
   VkEvent event;

   app_init(&app, (struct app_options){.minor = 2});
   OK(vkCreateEvent(app.device, &(VkEventCreateInfo){TYPE(EVENT_CREATE_INFO)}, NULL, &event));
   VkCommandBuffer unstamped = begin_in(&app, app.pool, SIMULTANEOUS, &no_pass);
   launch(unstamped, HEAVY);

   VkCommandBuffer commands = begin(&app, ONCE);
   vkCmdExecuteCommands(commands, 1, (VkCommandBuffer[]){end(unstamped)});
   launch(commands, LIGHT);
   vkCmdSetEvent(commands, event, all);
   vkCmdWaitEvents(commands, 1, &event, all, all, 0, NULL, 0, NULL, 0, NULL);
   launch(commands, LIGHT);
   ((void(VKAPI_PTR *)(VkCommandBuffer))vkGetDeviceProcAddr(app.device, "vkCmdFrobnicateFAKE"))(
      commands);
   launch(commands, LIGHT);
   RUN(&app, end(commands));

   vkDestroyEvent(app.device, event, NULL);
   app_finish(&app);
}

/* The light one spins a thousandth as long. */
static void
dispatches_after_a_pass(void)
{
   struct target target;

   app_init(&app, (struct app_options){.minor = 2});
   target_init(&target, &app, true, 0);
   run_one_dispatch(&app, 0);
   VkCommandBuffer commands = begin(&app, ONCE);

   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
   vkCmdEndRenderPass(commands);
   for (unsigned i = 0; i < 4; i++) {
      bind_counter(&app, commands, i % 2 ? 30 : 30000);
      vkCmdDispatch(commands, 1000 + i, 1, 1);
   }
   RUN(&app, end(commands));
   target_finish(&target, &app);
   app_finish(&app);
}

static void
labelled_chain(void)
{
   app_init(&app, (struct app_options){.minor = 2});
   VkCommandBuffer commands = begin(&app, ONCE);

   for (unsigned i = 0; i < 3; i++) {
      barrier(commands);
      push_label(&app, commands, "step");
      launch(commands, 1);
      pop_label(&app, commands);
   }
   RUN(&app, end(commands));
   app_finish(&app);
}

/* Only the second barrier waits for the copy. */
static void
copy_then_dispatches(void)
{
   const VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;

   app_init(&app, (struct app_options){.minor = 2});
   VkCommandBuffer commands = begin(&app, ONCE);

   vkCmdCopyBuffer(commands, app.buffer, app.buffer, 1, &(VkBufferCopy){512, 1024, 64});
   vkCmdPipelineBarrier(commands, compute, compute, 0, 0, NULL, 0, NULL, 0, NULL);
   for (unsigned i = 0; i < 3; i++)
      dispatch(&app, commands, 1, 0);
   RUN(&app, end(commands));
   app_finish(&app);
}

/* It ends without clean-up, so only the wait says that the work is complete. WAIT picks one. */
static void
wait_and_exit(void)
{
   const VkSemaphoreTypeCreateInfo type = {TYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL,
                                           VK_SEMAPHORE_TYPE_TIMELINE};
   const char *wait = getenv("WAIT");
   VkSemaphore semaphore;
   uint64_t value = 0;

   EXPECT(wait);
   app_init(&app, (struct app_options){.minor = 3});
   OK(vkCreateSemaphore(app.device, &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO), &type},
                        NULL, &semaphore));

   while (value < 300) {
      const VkTimelineSemaphoreSubmitInfo timeline = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
                                                      .signalSemaphoreValueCount = 1,
                                                      .pSignalSemaphoreValues = &value};
      const VkSubmitInfo batch = {
         TYPE(SUBMIT_INFO),         &timeline,
         .commandBufferCount = 1,   .pCommandBuffers = (VkCommandBuffer[]){alone(1)},
         .signalSemaphoreCount = 1, .pSignalSemaphores = &semaphore};
      value++;
      OK(vkQueueSubmit(app.queue, 1, &batch, VK_NULL_HANDLE));
   }
   OK(vkQueueSubmit(app.queue, 0, NULL, app.fence));

   if (!strcmp(wait, "fence"))
      OK(vkWaitForFences(app.device, 1, &app.fence, true, UINT64_MAX));
   if (!strcmp(wait, "queue"))
      OK(vkQueueWaitIdle(app.queue));
   if (!strcmp(wait, "device"))
      OK(vkDeviceWaitIdle(app.device));
   if (!strcmp(wait, "semaphore"))
      OK(vkWaitSemaphores(
         app.device,
         &(VkSemaphoreWaitInfo){TYPE(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &semaphore, &value},
         UINT64_MAX));
   while (!strcmp(wait, "status") && vkGetFenceStatus(app.device, app.fence) == VK_NOT_READY)
      continue;
}

/* Prints its peak memory after SUBMITS, with a wait for each unless NO_WAITS is set. */
static void
resubmit_for_long(void)
{
   struct rusage used;

   app_init(&app, (struct app_options){.minor = 2});
   VkCommandBuffer commands = begin(&app, SIMULTANEOUS);
   launch(commands, 1);
   end(commands);

   const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
   const char *submits = getenv("SUBMITS");
   EXPECT(submits);
   for (unsigned long i = strtoul(submits, NULL, 10); i > 0; i--) {
      if (getenv("NO_WAITS")) {
         OK(vkQueueSubmit(app.queue, 1, &batch, VK_NULL_HANDLE));
         usleep(200);
      } else {
         RUN(&app, commands);
      }
   }
   OK(vkQueueWaitIdle(app.queue));
   OK(getrusage(RUSAGE_SELF, &used));
   printf("peak %ld KiB\n", used.ru_maxrss);
   app_finish(&app);
}

const struct test_case vk_timing_cases[] = {
   CASE(heavy_and_light),      CASE(after_untimed_work),
   CASE(labelled_chain),       CASE(dispatches_after_a_pass),
   CASE(copy_then_dispatches), CASE(wait_and_exit),
   CASE(resubmit_for_long),    {0},
};
