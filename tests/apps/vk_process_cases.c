/* SPDX-License-Identifier: MIT */

/* Cases about instances, devices and the life of the process. */
#include <signal.h>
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

const struct test_case vk_process_cases[] = {
   CASE(one_dispatch), CASE(versions),     CASE(feature_off),
   CASE(no_clean_up),  CASE(exit_handler), CASE(killed),
   CASE(forks),        CASE(switched),     {0},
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
