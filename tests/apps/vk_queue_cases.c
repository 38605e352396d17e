/* SPDX-License-Identifier: MIT */

/* Cases about submission. */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "vk_app.h"

#define THREADS 8

/* The skewing layer's. RADV's second family is its compute queue. */
#define TRANSFER_FAMILY 1
#define UNTIMED_FAMILY 2

static struct app app;

static VkCommandBuffer
dispatching(VkCommandPool pool, VkCommandBufferUsageFlags usage, uint32_t groups)
{
   VkCommandBuffer commands = begin_in(&app, pool, usage, NULL);
   dispatch(&app, commands, groups, 100);
   return end(commands);
}

static void
resubmit(void)
{
   app_init(&app, (struct app_options){.minor = 1});
   VkCommandBuffer thrice = dispatching(app.pool, SIMULTANEOUS, 1);
   VkCommandBuffer again = dispatching(app.pool, 0, 2);

   RUN(&app, thrice, thrice, thrice);
   for (unsigned i = 0; i < 40; i++)
      RUN(&app, again);
   app_finish(&app);
}

/* Three buffers in one batch, reusable and then one-time. */
static void
batches(void)
{
   app_init(&app, (struct app_options){.minor = 2});
   for (VkCommandBufferUsageFlags usage = 0; usage <= ONCE; usage += ONCE)
      RUN(&app, dispatching(app.pool, usage, 1), dispatching(app.pool, usage, 1),
          dispatching(app.pool, usage, 1));
   app_finish(&app);
}

static void
two_queues(void)
{
   app_init(&app, (struct app_options){.minor = 1, .all_queues = true});
   VkCommandBuffer shared = dispatching(app.pool, SIMULTANEOUS, 1);
   const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                               .pCommandBuffers = &shared};

   app_name(&app, VK_OBJECT_TYPE_QUEUE, (uintptr_t)app_queue(&app, 0, 1), "async");
   OK(vkQueueSubmit(app.queue, 1, &batch, VK_NULL_HANDLE));
   OK(vkQueueSubmit(app_queue(&app, 0, 1), 1, &batch, VK_NULL_HANDLE));
   OK(vkDeviceWaitIdle(app.device));
   app_finish(&app);
}

static void
other_families(void)
{
   app_init(&app, (struct app_options){.minor = 2, .all_queues = true});
   VkCommandPool transfers = app_pool(&app, TRANSFER_FAMILY, 0);
   VkCommandPool untimed = app_pool(&app, UNTIMED_FAMILY, 0);

   VkCommandBuffer copy = begin_in(&app, transfers, 0, NULL);
   vkCmdCopyBuffer(copy, app.buffer, app.buffer, 1, &(VkBufferCopy){512, 1024, 64});
   barrier(copy);
   end(copy);
   for (unsigned i = 0; i < 20; i++)
      run_on(&app, app_queue(&app, TRANSFER_FAMILY, 0), NULL, 1, &copy);
   run_on(&app, app_queue(&app, UNTIMED_FAMILY, 0), NULL, 1,
          (VkCommandBuffer[]){dispatching(untimed, ONCE, 1)});

   vkDestroyCommandPool(app.device, transfers, NULL);
   vkDestroyCommandPool(app.device, untimed, NULL);
   app_finish(&app);
}

static void
protected_work(void)
{
   static const VkPhysicalDeviceProtectedMemoryFeatures feature = {
      TYPE(PHYSICAL_DEVICE_PROTECTED_MEMORY_FEATURES), .protectedMemory = true};
   app_init(&app, (struct app_options){.minor = 1,
                                       .queue_flags = VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT,
                                       .device_chain = &feature});

   VkCommandPool pool = app_pool(&app, 0, VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
   VkCommandBuffer commands = begin_in(&app, pool, 0, NULL);
   barrier(commands);
   run_on(&app, app.queue, &(VkProtectedSubmitInfo){TYPE(PROTECTED_SUBMIT_INFO), NULL, true}, 1,
          (VkCommandBuffer[]){end(commands)});
   run_one_dispatch(&app, 0);

   vkDestroyCommandPool(app.device, pool, NULL);
   app_finish(&app);
}

static void
device_masks(void)
{
   static const uint32_t masks[] = {1, 1};
   static const VkDeviceGroupSubmitInfo group = {TYPE(DEVICE_GROUP_SUBMIT_INFO),
                                                 .commandBufferCount = COUNT(masks),
                                                 .pCommandBufferDeviceMasks = masks};
   static const VkProtectedSubmitInfo in_front = {TYPE(PROTECTED_SUBMIT_INFO), &group, false};

   app_init(&app, (struct app_options){.minor = 1});
   VkCommandBuffer commands = dispatching(app.pool, SIMULTANEOUS, 1);
   run_on(&app, app.queue, &in_front, 2, (VkCommandBuffer[]){commands, commands});
   app_finish(&app);
}

static void
device_group(void)
{
   /* There is only one GPU, so the group names it twice. */
   const VkDeviceGroupDeviceCreateInfo group = {TYPE(DEVICE_GROUP_DEVICE_CREATE_INFO), NULL, 2,
                                                app.group};
   app_init(&app, (struct app_options){.minor = 1, .device_chain = &group});
   run_one_dispatch(&app, 0);
   app_finish(&app);
}

static VkSemaphore
create_timeline(void)
{
   const VkSemaphoreTypeCreateInfo type = {TYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL,
                                           VK_SEMAPHORE_TYPE_TIMELINE};
   VkSemaphore semaphore;

   OK(vkCreateSemaphore(app.device, &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO), &type},
                        NULL, &semaphore));
   return semaphore;
}

/* Against the rules, as some programs do: a buffer is submitted again before it has run. */
static void
impatient(void)
{
   app_init(&app, (struct app_options){.minor = 3});
   VkSemaphore gate = create_timeline();
   VkCommandBuffer commands = dispatching(app.pool, 0, 1);
   const VkSemaphoreSubmitInfo wait = {TYPE(SEMAPHORE_SUBMIT_INFO), NULL, gate, 1,
                                       VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
   const VkCommandBufferSubmitInfo info = {TYPE(COMMAND_BUFFER_SUBMIT_INFO), NULL, commands};
   const VkSubmitInfo2 batch = {TYPE(SUBMIT_INFO_2), NULL, 0, 1, &wait, 1, &info};

   for (unsigned i = 0; i < 2; i++)
      OK(vkQueueSubmit2(app.queue, 1, &batch, VK_NULL_HANDLE));
   OK(vkSignalSemaphore(app.device,
                        &(VkSemaphoreSignalInfo){TYPE(SEMAPHORE_SIGNAL_INFO), NULL, gate, 1}));
   OK(vkQueueWaitIdle(app.queue));
   RUN(&app, commands);

   vkDestroySemaphore(app.device, gate, NULL);
   app_finish(&app);
}

/* The first run's results stay available while the later ones wait, with their resets queued. */
static void
wait_before_signal(void)
{
   app_init(&app, (struct app_options){.minor = 3});
   VkSemaphore semaphore = create_timeline();
   VkCommandBuffer reused = dispatching(app.pool, getenv("ALL_ONCE") ? ONCE : SIMULTANEOUS, 1);
   RUN(&app, reused);

   for (uint64_t i = 0; i < 20; i++) {
      const VkSemaphoreSubmitInfo wait = {TYPE(SEMAPHORE_SUBMIT_INFO), NULL, semaphore, i + 1,
                                          VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
      const VkCommandBufferSubmitInfo commands = {
         TYPE(COMMAND_BUFFER_SUBMIT_INFO), NULL,
         i % 2 || getenv("ALL_ONCE") ? dispatching(app.pool, ONCE, 1) : reused};
      const VkSubmitInfo2 batch = {TYPE(SUBMIT_INFO_2), NULL, 0, 1, &wait, 1, &commands};
      OK(vkQueueSubmit2(app.queue, 1, &batch, VK_NULL_HANDLE));
   }

   /* Waits that return while all of that is still blocked. */
   const uint64_t zero = 0;
   usleep(100000);
   OK(vkWaitSemaphores(
      app.device, &(VkSemaphoreWaitInfo){TYPE(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &semaphore, &zero},
      UINT64_MAX));
   OK(vkSignalSemaphore(
      app.device, &(VkSemaphoreSignalInfo){TYPE(SEMAPHORE_SIGNAL_INFO), NULL, semaphore, 20}));
   OK(vkQueueWaitIdle(app.queue));

   vkDestroySemaphore(app.device, semaphore, NULL);
   app_finish(&app);
}

/* Every way of ending a recording, each straight after the wait. The grid numbers the round. */
static void
lifetimes(void)
{
   app_init(&app, (struct app_options){.minor = 1});

   for (uint32_t round = 1; round <= 40; round++) {
      VkCommandBuffer commands = dispatching(app.pool, round % 3 ? ONCE : 0, round);
      RUN(&app, commands);

      if (round % 5 == 0) {
         vkFreeCommandBuffers(app.device, app.pool, 1, &commands);
      } else if (round % 5 == 1) {
         OK(vkResetCommandBuffer(commands, 0));
      } else if (round % 5 == 2) {
         OK(vkResetCommandPool(app.device, app.pool, 0));
      } else if (round % 5 == 3) {
         OK(vkBeginCommandBuffer(commands,
                                 &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
         dispatch(&app, commands, 999, 0);
      } else {
         vkDestroyCommandPool(app.device, app.pool, NULL);
         app.pool = app_pool(&app, 0, 0);
      }
   }
   app_finish(&app);
}

static void *
record_and_submit(void *number)
{
   static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
   VkCommandPool pool = app_pool(&app, 0, 0);
   VkFence fence;

   OK(vkCreateFence(app.device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL, &fence));
   for (unsigned i = 0; i < 25; i++) {
      VkCommandBuffer commands = dispatching(pool, i % 2 ? ONCE : 0, *(uint32_t *)number);
      const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                                  .pCommandBuffers = &commands};

      pthread_mutex_lock(&queue_lock);
      OK(vkQueueSubmit(app.queue, 1, &batch, fence));
      pthread_mutex_unlock(&queue_lock);
      OK(vkWaitForFences(app.device, 1, &fence, true, UINT64_MAX));
      OK(vkResetFences(app.device, 1, &fence));
      vkFreeCommandBuffers(app.device, pool, 1, &commands);
   }
   vkDestroyFence(app.device, fence, NULL);
   vkDestroyCommandPool(app.device, pool, NULL);
   return NULL;
}

static void
run_threads(void *(*work)(void *number))
{
   pthread_t workers[THREADS];
   uint32_t numbers[THREADS];

   for (uint32_t i = 0; i < THREADS; i++) {
      numbers[i] = i + 1;
      OK(pthread_create(&workers[i], NULL, work, &numbers[i]));
   }
   for (unsigned i = 0; i < THREADS; i++)
      OK(pthread_join(workers[i], NULL));
}

static void
threads(void)
{
   app_init(&app, (struct app_options){.minor = 2});
   run_threads(record_and_submit);
   app_finish(&app);
}

static void *
submit_without_a_lock(void *number)
{
   const VkDebugUtilsLabelEXT label = {TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = "turn"};
   VkCommandPool pool = app_pool(&app, 0, 0);

   for (unsigned i = 0; i < 100; i++) {
      VkCommandBuffer commands = dispatching(pool, i % 2 ? ONCE : 0, *(uint32_t *)number);
      const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                                  .pCommandBuffers = &commands};

      FUNCTION(&app, vkQueueBeginDebugUtilsLabelEXT)(app.queue, &label);
      OK(vkQueueSubmit(app.queue, 1, &batch, VK_NULL_HANDLE));
      FUNCTION(&app, vkQueueEndDebugUtilsLabelEXT)(app.queue);
      if (i % 10 == 9)
         OK(vkQueueWaitIdle(app.queue));
   }
   vkDestroyCommandPool(app.device, pool, NULL);
   return NULL;
}

/* VK_KHR_internally_synchronized_queues, which Debian 12's headers lack. */
static void
threads_without_a_lock(void)
{
   const struct {
      VkBaseInStructure base;
      VkBool32 is_on;
   } feature = {{1000504000}, true};
   struct app_options options = {.minor = 2, .queue_flags = 1 << 2};

   /* The skewing layer's queues are so anyway. */
   if (device_offers("VK_KHR_internally_synchronized_queues")) {
      options.extensions[0] = "VK_KHR_internally_synchronized_queues";
      options.device_chain = &feature;
   }
   app_init(&app, options);
   run_threads(submit_without_a_lock);
   app_finish(&app);
}

/* A structure that no header knows. The page after the one that it ends in cannot be read. */
static const void *
newer_structure(size_t gap_after, const void *next)
{
   const size_t page = sysconf(_SC_PAGESIZE), size = 200;
   char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
   VkBaseInStructure *item = memset(pages + 2 * page - gap_after - size, (int)size, size);

   *item = (VkBaseInStructure){1000999000, next};
   OK(mprotect(pages, 2 * page, PROT_READ));
   OK(mprotect(pages + 2 * page, page, PROT_NONE));
   return item;
}

/* Before the structures that a layer would change: at a mapping's end, and across two pages. */
static void
newer_structures(void)
{
   static const VkPhysicalDeviceVulkan12Features features = {
      TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)};
   static const uint32_t mask = 1;
   static const VkDeviceGroupSubmitInfo group = {
      TYPE(DEVICE_GROUP_SUBMIT_INFO), .commandBufferCount = 1, .pCommandBufferDeviceMasks = &mask};

   app_init(&app, (struct app_options){.minor = 2, .device_chain = newer_structure(0, &features)});
   run_one_dispatch(&app, 0);
   run_on(&app, app.queue, newer_structure(sysconf(_SC_PAGESIZE) - 104, &group), 1,
          (VkCommandBuffer[]){dispatching(app.pool, SIMULTANEOUS, 1)});
   app_finish(&app);
}

/* The skewing layer loses the device in the second submit. */
static void
device_loss(void)
{
   app_init(&app, (struct app_options){.minor = 2});
   VkCommandBuffer first = begin(&app, ONCE), second = begin(&app, ONCE);

   push_label(&app, first, "frame");
   dispatch(&app, first, 1, 0);
   RUN(&app, end(first));

   app_name(&app, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)second, "culprit");
   push_label(&app, second, "hangs");
   dispatch(&app, second, 1, 0);
   pop_label(&app, second);
   pop_label(&app, second);
   end(second);

   const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                               .pCommandBuffers = &second};
   OK(vkQueueSubmit(app.queue, 1, &batch, app.fence));

   /* A poll that still succeeds lets the layer find the loss before the program does. */
   if (getenv("POLL_FIRST")) {
      const VkFenceCreateInfo signalled = {TYPE(FENCE_CREATE_INFO),
                                           .flags = VK_FENCE_CREATE_SIGNALED_BIT};
      VkFence other;

      OK(vkCreateFence(app.device, &signalled, NULL, &other));
      OK(vkGetFenceStatus(app.device, other));
   }
   EXPECT(vkWaitForFences(app.device, 1, &app.fence, true, UINT64_MAX) == VK_ERROR_DEVICE_LOST);
   _exit(0);
}

/* A dispatch every 5 ms, for about a second. */
static void
steady(void)
{
   app_init(&app, (struct app_options){.minor = 2});
   for (unsigned i = 0; i < 200; i++) {
      run_one_dispatch(&app, 0);
      usleep(5000);
      if (i % 20 == 0)
         OK(vkDeviceWaitIdle(app.device));
   }
   app_finish(&app);
}

/* More kinds of batch than a layer would keep its own command buffers for. Each comes twice. */
static void
many_shapes(void)
{
   app_init(&app, (struct app_options){.minor = 2});
   for (unsigned i = 0; i < 200; i++) {
      VkCommandBuffer commands = begin(&app, 0);

      for (unsigned n = 0; n <= i % 100; n++)
         dispatch(&app, commands, 1, 0);
      RUN(&app, end(commands));
      vkFreeCommandBuffers(app.device, app.pool, 1, &commands);
   }
   app_finish(&app);
}

const struct test_case vk_queue_cases[] = {
   CASE(resubmit),
   CASE(batches),
   CASE(two_queues),
   CASE(other_families),
   CASE(protected_work),
   CASE(device_masks),
   CASE(device_group),
   CASE(wait_before_signal),
   CASE(impatient),
   CASE(lifetimes),
   CASE(threads),
   CASE(device_loss),
   CASE(steady),
   CASE(many_shapes),
   CASE(threads_without_a_lock),
   CASE(newer_structures),
   {0},
};
