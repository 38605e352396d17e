/* SPDX-License-Identifier: MIT */

/* Cases about instances, devices and the life of the process. */
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "vk_app.h"

static struct app app;

static void
start_and_dispatch(unsigned minor, unsigned count)
{
   app_init(&app, (struct app_options){.minor = minor, .no_extensions = true});
   while (count--)
      run_one_dispatch(&app, 0);
}

static void
one_dispatch(void)
{
   start_and_dispatch(0, 1);
   app_finish(&app);
}

/* One instance after the other for each version, all beside a long-lived one. */
static void
versions(void)
{
   static const char *const not_enabled[] = {"vkGetCalibratedTimestampsEXT", "vkResetQueryPoolEXT"};
   struct app lasting;

   one_dispatch();
   app_init(&lasting, (struct app_options){.minor = 1});
   for (unsigned minor = 0; minor <= 3; minor++) {
      start_and_dispatch(minor, 1);
      for (unsigned i = 0; i < COUNT(not_enabled); i++)
         printf("%s %d\n", not_enabled[i], vkGetDeviceProcAddr(app.device, not_enabled[i]) != NULL);
      run_one_dispatch(&lasting, 0);
      app_finish(&app);
   }
   app_finish(&lasting);
}

static void
feature_off(void)
{
   static const VkPhysicalDeviceHostQueryResetFeatures off = {
      TYPE(PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES)};
   static const VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2),
                                                      (void *)&off};

   app_init(&app, (struct app_options){.minor = 2, .device_chain = &features});
   run_one_dispatch(&app, 0);
   app_finish(&app);
}

static void
no_clean_up(void)
{
   start_and_dispatch(2, 5);
}

static void
dispatch_and_finish(void)
{
   run_one_dispatch(&app, 0);
   app_finish(&app);
}

/* Registered before the layer's handler, so it runs after it. */
static void
exit_handler(void)
{
   atexit(dispatch_and_finish);
   start_and_dispatch(2, 5);
}

static void
killed(void)
{
   start_and_dispatch(2, 5);
   usleep(600000);
   raise(SIGKILL);
}

static void
wait_for_child(pid_t child)
{
   int status;
   EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* One child exits with a copy of all that is unwritten, and one does work of its own. */
static void
forks(void)
{
   start_and_dispatch(2, 3);
   app_finish(&app);
   fflush(stdout);

   for (unsigned dispatches = 0; dispatches <= 1; dispatches++) {
      const pid_t child = fork();
      if (!child && dispatches)
         one_dispatch();
      if (!child)
         exit(0);
      wait_for_child(child);
   }
   start_and_dispatch(2, 2);
   app_finish(&app);
}

/* Three rounds of five dispatches. The file SWITCH exists during the second. */
static void
switched(void)
{
   const char *path = getenv("SWITCH");
   EXPECT(path);

   app_init(&app, (struct app_options){.minor = 2});
   VkCommandBuffer early = begin(&app, 0);
   dispatch(&app, early, 7, 0);
   end(early);

   for (unsigned round = 0; round < 3; round++) {
      if (round == 1)
         OK(fclose(fopen(path, "w")));
      if (round == 2)
         OK(unlink(path));
      usleep(round ? 600000 : 0);

      RUN(&app, early);
      for (unsigned i = 0; i < 4; i++)
         run_one_dispatch(&app, 0);
   }
   app_finish(&app);
}

static atomic_bool is_destroying;
static sem_t in_loader, may_leave_loader;

static void *
allocate(void *data, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
   return memalign(alignment, size);
}

static void *
reallocate(void *data, void *memory, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
   EXPECT(alignment <= alignof(max_align_t));
   return realloc(memory, size);
}

static void
free_after_the_work(void *data, void *memory)
{
   if (atomic_exchange(&is_destroying, false)) {
      sem_post(&in_loader);
      EXPECT(sem_timedwait(&may_leave_loader, &(struct timespec){time(NULL) + 60}) == 0);
   }
   free(memory);
}

static const VkAllocationCallbacks slow_to_free = {NULL, allocate, reallocate, free_after_the_work};

static void *
destroy_device(void *device)
{
   is_destroying = true;
   vkDestroyDevice(device, &slow_to_free);
   return NULL;
}

/* The first work of one device, while the loader holds its lock for the end of another. */
static void
beside_a_dying_device(void)
{
   const VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                          .pQueuePriorities = &(float){1}};
   const VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
                                    .pQueueCreateInfos = &queue};
   VkDevice dying;
   pthread_t thread;

   app_init(&app, (struct app_options){.minor = 2});
   OK(vkCreateDevice(app.physical, &info, &slow_to_free, &dying));
   sem_init(&in_loader, 0, 0);
   sem_init(&may_leave_loader, 0, 0);
   OK(pthread_create(&thread, NULL, destroy_device, dying));
   OK(sem_wait(&in_loader));

   /* Long enough for the collector to probe the clock. */
   for (unsigned i = 0; i < 10; i++) {
      run_one_dispatch(&app, 0);
      usleep(20000);
   }

   sem_post(&may_leave_loader);
   OK(pthread_join(thread, NULL));
   app_finish(&app);
}

const struct test_case vk_process_cases[] = {
   CASE(one_dispatch),
   CASE(versions),
   CASE(feature_off),
   CASE(no_clean_up),
   CASE(exit_handler),
   CASE(killed),
   CASE(forks),
   CASE(switched),
   CASE(beside_a_dying_device),
   {0},
};

int
main(int argc, char **argv)
{
   EXPECT(argc == 2);
   EXPECT(run_case(vk_command_cases, argv[1]) || run_case(vk_queue_cases, argv[1]) ||
          run_case(vk_process_cases, argv[1]) || run_case(vk_sqtt_cases, argv[1]) ||
          run_case(vk_timing_cases, argv[1]) || run_case(vk_name_cases, argv[1]) ||
          run_case(vk_ray_cases, argv[1]));
   return 0;
}
