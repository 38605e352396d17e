/* SPDX-License-Identifier: MIT */

/*
 * A process whose life is given on its command line: `life vulkan|opencl STEP...`.
 * A step is a name from the table at the end, with `=VALUE` if it takes one.
 */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cl_app.h"
#include "vk_app.h"

#define BATCH 250

static struct app vulkan;
static struct cl_app opencl;
static VkSemaphore gate;
static bool uses_vulkan;
static char label[512];

static char **arguments, **next_step;
static const char *value;

static void run_steps(void);

static unsigned
number(void)
{
   return strtoul(value, NULL, 10);
}

/* The API */

static void
start(void)
{
   cl_command_queue_properties flags;

   if (uses_vulkan) {
      app_init(&vulkan, (struct app_options){.minor = 3});
      return;
   }
   cl_app_init(&opencl, 0);
   OK(clGetCommandQueueInfo(opencl.queue, CL_QUEUE_PROPERTIES, sizeof(flags), &flags, NULL));
   EXPECT(!flags);
}

static void
finish(void)
{
   if (uses_vulkan)
      app_finish(&vulkan);
   else
      cl_app_finish(&opencl);
}

static void
run_dispatches(unsigned count)
{
   VkCommandBuffer commands = begin(&vulkan, ONCE);

   while (count--) {
      if (*label)
         push_label(&vulkan, commands, label);
      dispatch(&vulkan, commands, 1, 0);
      if (*label)
         pop_label(&vulkan, commands);
   }
   RUN(&vulkan, end(commands));
   vkFreeCommandBuffers(vulkan.device, vulkan.pool, 1, &commands);
}

static void
run_kernels(unsigned count)
{
   while (count--)
      bump(&opencl, opencl.queue, NULL, NULL);
   OK(clFinish(opencl.queue));
}

/* So many dispatches or kernels, and a wait for them. */
static void
work(void)
{
   for (unsigned left = number(), batch; left; left -= batch) {
      batch = left < BATCH ? left : BATCH;
      (uses_vulkan ? run_dispatches : run_kernels)(batch);
   }
}

/* One piece of work every few milliseconds, for so many of them. */
static void
pace(void)
{
   struct timespec start, now;

   clock_gettime(CLOCK_MONOTONIC, &start);
   do {
      (uses_vulkan ? run_dispatches : run_kernels)(1);
      usleep(4000);
      clock_gettime(CLOCK_MONOTONIC, &now);
   } while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 <
            number());
}

/* From now on each dispatch has a label, and takes ten times the room in a trace. */
static void
long_labels(void)
{
   memset(label, 'x', sizeof(label) - 1);
}

/* Four dispatches or kernels, with what else makes a tracer allocate: labels, repeats, events. */
static void
varied_work(void)
{
   if (uses_vulkan) {
      VkCommandBuffer inner =
         begin_in(&vulkan, vulkan.pool, 0,
                  &(VkCommandBufferInheritanceInfo){TYPE(COMMAND_BUFFER_INHERITANCE_INFO)});
      VkCommandBuffer outer = begin(&vulkan, 0);

      app_name(&vulkan, VK_OBJECT_TYPE_PIPELINE, (uint64_t)vulkan.pipeline, "count");
      dispatch(&vulkan, inner, 1, 0);
      end(inner);
      push_label(&vulkan, outer, "label");
      dispatch(&vulkan, outer, 1, 0);
      vkCmdExecuteCommands(outer, 1, &inner);
      pop_label(&vulkan, outer);
      FUNCTION(&vulkan, vkQueueBeginDebugUtilsLabelEXT)
      (vulkan.queue,
       &(VkDebugUtilsLabelEXT){TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = "on the queue"});
      RUN(&vulkan, end(outer));
      RUN(&vulkan, outer);
      FUNCTION(&vulkan, vkQueueEndDebugUtilsLabelEXT)(vulkan.queue);
      return;
   }

   cl_event events[4];
   for (unsigned i = 0; i < COUNT(events); i++)
      bump(&opencl, opencl.queue, i ? events[i - 1] : NULL, &events[i]);
   OK(clEnqueueMarkerWithWaitList(opencl.queue, COUNT(events), events, NULL));
   OK(clFinish(opencl.queue));
   for (unsigned i = 0; i < COUNT(events); i++)
      OK(clReleaseEvent(events[i]));
}

/* One dispatch or kernel that waits for something that never happens. */
static void
blocked_work(void)
{
   if (!uses_vulkan) {
      bump(&opencl, opencl.queue, clCreateUserEvent(opencl.context, NULL), NULL);
      return;
   }

   const VkSemaphoreTypeCreateInfo type = {TYPE(SEMAPHORE_TYPE_CREATE_INFO),
                                           .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
   OK(vkCreateSemaphore(vulkan.device, &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO), &type},
                        NULL, &gate));

   VkCommandBuffer commands = begin(&vulkan, ONCE);
   dispatch(&vulkan, commands, 1, 0);
   end(commands);

   const VkTimelineSemaphoreSubmitInfo values = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1,
                                                 &(uint64_t){1}};
   const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
   const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), &values, 1, &gate, &stage, 1, &commands};
   OK(vkQueueSubmit(vulkan.queue, 1, &batch, VK_NULL_HANDLE));
}

/* Asks after work that never ends, or waits for it for a moment, so many times. */
static void
poll_work(void)
{
   cl_event marker = NULL;
   cl_int status;

   blocked_work();
   if (uses_vulkan)
      OK(vkResetFences(vulkan.device, 1, &vulkan.fence));
   else
      OK(clEnqueueMarkerWithWaitList(opencl.queue, 0, NULL, &marker));

   for (unsigned left = number(); left; left--) {
      if (uses_vulkan) {
         EXPECT(vkWaitForFences(vulkan.device, 1, &vulkan.fence, true, 1) == VK_TIMEOUT);
      } else {
         OK(clFlush(opencl.queue));
         OK(clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
                           NULL));
      }
   }
}

/* Polls in the way that harvests, for ever, with work in flight. */
static void
spin(void)
{
   blocked_work();
   for (;;)
      OK(uses_vulkan ? vkGetSemaphoreCounterValue(vulkan.device, gate, &(uint64_t){0})
                     : clRetainCommandQueue(opencl.queue) || clReleaseCommandQueue(opencl.queue));
}

/* OpenCL: waits for one kernel that overtakes so many blocked commands. Five times. */
static void
overtake(void)
{
   const cl_queue_properties any_order[] = {CL_QUEUE_PROPERTIES,
                                            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
   cl_command_queue queue =
      clCreateCommandQueueWithProperties(opencl.context, opencl.device, any_order, NULL);
   cl_event never = clCreateUserEvent(opencl.context, NULL), done;

   for (unsigned left = number(); left; left--)
      OK(clEnqueueMarkerWithWaitList(queue, 1, &never, NULL));
   for (unsigned i = 0; i < 5; i++) {
      bump(&opencl, queue, NULL, &done);
      OK(clWaitForEvents(1, &done));
   }
}

static atomic_bool is_destroyed;

static void CL_CALLBACK
destroy_vulkan(cl_context context, void *data)
{
   app_finish(&vulkan);
   is_destroyed = true;
}

/* OpenCL: a command that nobody waits for is the last of a context whose end ends a Vulkan device.
 */
static void
destroy_in_callback(void)
{
   cl_context context = clCreateContext(NULL, 1, &opencl.device, NULL, NULL, NULL);
   cl_command_queue queue = clCreateCommandQueue(context, opencl.device, 0, NULL);
   cl_event go = clCreateUserEvent(context, NULL);

   app_init(&vulkan, (struct app_options){.minor = 3});
   run_one_dispatch(&vulkan, 0);
   OK(clSetContextDestructorCallback(context, destroy_vulkan, NULL));
   OK(clEnqueueMarkerWithWaitList(queue, 1, &go, NULL));
   OK(clReleaseCommandQueue(queue));
   OK(clReleaseContext(context));
   OK(clSetUserEventStatus(go, CL_COMPLETE));
   OK(clReleaseEvent(go));
   while (!is_destroyed)
      usleep(1000);
}

/* The process */

static void
say_our_threads(void)
{
   DIR *tasks = opendir("/proc/self/task");
   unsigned count = 0;

   for (const struct dirent *task; (task = readdir(tasks));) {
      char path[300], name[32] = "";

      snprintf(path, sizeof(path), "/proc/self/task/%s/comm", task->d_name);
      FILE *file = fopen(path, "r");
      count += file && fgets(name, sizeof(name), file) && strstr(name, "gputap");
      if (file)
         fclose(file);
   }
   closedir(tasks);
   printf("threads %u\n", count);
}

static void
end_main_thread(void)
{
   pthread_exit(NULL);
}

static void
enter_user_namespace(void)
{
   OK(unshare(CLONE_NEWUSER));
}

static void
exit_in_handler(int number)
{
   exit(0); // NOLINT(bugprone-signal-handler, cert-sig30-c): as programs do
}

static void
exit_after_ms(void)
{
   signal(SIGALRM, exit_in_handler);
   ualarm(number() * 1000, 0);
}

static void
count_signal(int number)
{
   static const char line[] = "signal\n";

   if (write(STDOUT_FILENO, line, sizeof(line) - 1) < 0)
      _exit(70);
}

/* Says so each time that SIGUSR1 comes, for so many milliseconds. */
static void
count_signals(void)
{
   signal(SIGUSR1, count_signal);
   puts("ready");
   for (unsigned left = number(); left; left--)
      usleep(1000);
}

/* The remaining steps run in a child, and this process ends. */
static void
daemonise(void)
{
   OK(daemon(true, true));
}

static void
become_user(void)
{
   OK(setgid(number()) || setuid(number()));
}

static void
sleep_ms(void)
{
   usleep(number() * 1000);
}

static void
say(void)
{
   puts(value);
}

static void
say_peak_kib(void)
{
   struct rusage usage;
   OK(getrusage(RUSAGE_SELF, &usage));
   printf("peak %ld\n", usage.ru_maxrss);
}

static void
die(void)
{
   raise(SIGKILL);
}

static void
exit_at_once(void)
{
   _exit(0);
}

static void
exit_normally(void)
{
   exit(0);
}

/* The steps after `exit` run in an exit handler. */
static void
go_on_at_exit(void)
{
   OK(atexit(run_steps));
}

static void
run_shell(void)
{
   OK(system(value));
}

/* The child exits with a copy of all that the parent has not written. */
static void
fork_and_wait(void)
{
   const pid_t child = fork();
   int status;

   if (!child)
      exit(0);
   EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* The remaining steps run in a new image. */
static void
exec_rest(void)
{
   next_step[-1] = arguments[1];
   next_step[-2] = arguments[0];
   OK(execv(arguments[0], next_step - 2));
}

static void
change_directory(void)
{
   OK(chdir(value));
}

static void
close_from(void)
{
   closefrom((int)number());
}

/* Puts the file "own" on every descriptor that is open, from 3 on. */
static void
take_descriptors(void)
{
   const int own = open("own", O_WRONLY | O_CREAT, 0600);

   for (int fd = 3; fd < 1024; fd++)
      EXPECT(fcntl(fd, F_GETFD) < 0 || dup2(own, fd) == fd);
}

static void
limit_file_size(void)
{
   OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){number(), number()}));
}

static void
run_steps(void)
{
   static const struct test_case steps[] = {
      CASE(start),
      CASE(finish),
      CASE(work),
      CASE(pace),
      CASE(long_labels),
      CASE(varied_work),
      CASE(blocked_work),
      {"poll", poll_work},
      CASE(spin),
      CASE(overtake),
      CASE(destroy_in_callback),
      {"threads", say_our_threads},
      {"pthread_exit", end_main_thread},
      {"unshare", enter_user_namespace},
      {"exit_after", exit_after_ms},
      CASE(count_signals),
      {"daemon", daemonise},
      {"setuid", become_user},
      CASE(say),
      CASE(abort),
      {"peak", say_peak_kib},
      {"sleep", sleep_ms},
      {"kill", die},
      {"_exit", exit_at_once},
      {"exit", exit_normally},
      {"atexit", go_on_at_exit},
      {"system", run_shell},
      {"fork", fork_and_wait},
      {"exec", exec_rest},
      {"chdir", change_directory},
      CASE(close_from),
      CASE(take_descriptors),
      CASE(limit_file_size),
      {0},
   };

   while (*next_step) {
      char *rest = *next_step++;
      const char *name = strsep(&rest, "=");

      value = rest;
      EXPECT(run_case(steps, name));
   }
}

int
main(int argc, char **argv)
{
   EXPECT(argc >= 2);
   setvbuf(stdout, NULL, _IOLBF, 0);
   uses_vulkan = strcmp(argv[1], "vulkan") == 0;
   arguments = argv;
   next_step = argv + 2;
   run_steps();
   return 0;
}
