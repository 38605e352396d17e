/* SPDX-License-Identifier: MIT */

/* `history CASE COUNT` repeats something that must leave nothing behind, and prints its peak
 * memory. */
#include "cl_app.h"
#include "vk_app.h"

#define LARGE_BUFFER 2000

static struct app vulkan;
static unsigned count;

static void
start_vulkan(void)
{
   app_init(&vulkan, (struct app_options){.minor = 3});
}

static VkCommandBuffer
record_dispatches(VkCommandPool pool, VkCommandBufferUsageFlags usage, unsigned dispatches)
{
   VkCommandBuffer commands = begin_in(&vulkan, pool, usage, NULL);

   bind_counter(&vulkan, commands, 0);
   while (dispatches--)
      vkCmdDispatch(commands, 1, 1, 1);
   return end(commands);
}

/* Each pool is large once, and then lives on. */
static void
trimmed_pools(void)
{
   start_vulkan();
   while (count--) {
      VkCommandPool pool = app_pool(&vulkan, 0, 0);
      VkCommandBuffer commands = record_dispatches(pool, ONCE, LARGE_BUFFER);

      vkFreeCommandBuffers(vulkan.device, pool, 1, &commands);
      vkTrimCommandPool(vulkan.device, pool, 0);
   }
}

/* Each pool is large once, and is destroyed; a small one that lives on comes after it. */
static void
destroyed_pools(void)
{
   start_vulkan();
   while (count--) {
      VkCommandPool pool = app_pool(&vulkan, 0, 0);

      record_dispatches(pool, ONCE, LARGE_BUFFER);
      vkDestroyCommandPool(vulkan.device, pool, NULL);
      app_pool(&vulkan, 0, 0);
   }
}

static void
small_buffers(void)
{
   start_vulkan();
   while (count--)
      record_dispatches(vulkan.pool, 0, 1);
}

static void
simultaneous_batch(void)
{
   VkCommandBuffer *all = calloc(count, sizeof(VkCommandBuffer));

   start_vulkan();
   for (unsigned i = 0; i < count; i++)
      all[i] = record_dispatches(vulkan.pool, SIMULTANEOUS, 0);
   run_on(&vulkan, vulkan.queue, NULL, count, all);
   free(all);
}

/* Then a pipeline that has no name of its own. */
static void
renames(void)
{
   static char name[4096];

   start_vulkan();
   while (count--) {
      /* Shorter at the end, to use up the last of the room. */
      snprintf(name, sizeof(name), "%0*u", count < 500 ? 1 : (int)sizeof(name) - 1, count);
      app_name(&vulkan, VK_OBJECT_TYPE_PIPELINE, (uint64_t)vulkan.pipeline, name);
   }
   vulkan.pipeline = app_pipeline(&vulkan, 7);
   run_one_dispatch(&vulkan, 0);
}

/* In groups, so that the runtime does not hand out one address again and again. */
static void
queues(void)
{
   cl_command_queue group[10];
   struct cl_app opencl;

   cl_app_init(&opencl, 0);
   for (; count >= COUNT(group); count -= COUNT(group)) {
      for (unsigned i = 0; i < COUNT(group); i++) {
         group[i] = clCreateCommandQueue(opencl.context, opencl.device, 0, NULL);
         OK(clEnqueueMarkerWithWaitList(group[i], 0, NULL, NULL));
         OK(clFinish(group[i]));
      }
      for (unsigned i = 0; i < COUNT(group); i++)
         OK(clReleaseCommandQueue(group[i]));

      /* These may take the addresses that the queues had. */
      for (unsigned i = 0; i < COUNT(group); i++)
         EXPECT(clCreateUserEvent(opencl.context, NULL));
   }
}

int
main(int argc, char **argv)
{
   static const struct test_case cases[] = {
      CASE(trimmed_pools),
      CASE(destroyed_pools),
      CASE(small_buffers),
      CASE(simultaneous_batch),
      CASE(renames),
      CASE(queues),
      {0},
   };

   EXPECT(argc == 3);
   count = strtoul(argv[2], NULL, 10);
   EXPECT(run_case(cases, argv[1]));

   /* Not getrusage(), whose peak may be that of the process that started us. */
   FILE *status = fopen("/proc/self/status", "r");
   for (char line[256]; fgets(line, sizeof(line), status);) {
      if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
         printf("peak %lu\n", strtoul(line + strlen("VmHWM:"), NULL, 10));
   }
   fclose(status);
   return 0;
}
