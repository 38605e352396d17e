/* SPDX-License-Identifier: MIT */

/*
 * vk_load DISPATCHES SUBMITS THREADS plain|floor [reusable|simultaneous]
 *
 * Each thread records a command buffer of small dispatches, submits it and waits,
 * over and over; or records it once, if it is to be reusable. The floor is the least that timing
 * them takes: the program writes a timestamp after each, and reads none. Prints CPU times as JSON.
 */
#include <pthread.h>
#include <sys/resource.h>
#include <time.h>

#include "vk_app.h"

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_START_INSTRUMENTATION
#endif

#define MAX_THREADS 8
#define WARM_UP 4 /* submits, in which the driver compiles */

struct worker {
   pthread_t thread;
   VkCommandPool pool;
   VkCommandBuffer commands;
   VkQueryPool queries;
   VkFence fence;
   bool is_recorded;
   double record_ns, submit_ns;
};

static struct app app;
static uint32_t dispatches, submits;
static VkCommandBufferUsageFlags usage_flags = ONCE;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t warmed_up;
static PFN_vkCmdDispatch cmd_dispatch;
static PFN_vkCmdWriteTimestamp cmd_write_timestamp;

static double
cpu_ns(clockid_t clock)
{
   struct timespec now;
   clock_gettime(clock, &now);
   return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The benchmark looks for these two by name. */

static __attribute__((noinline)) void
load_record(const struct worker *worker)
{
   VkCommandBuffer commands = worker->commands;

   OK(vkResetCommandPool(app.device, worker->pool, 0));
   OK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                                                 .flags = usage_flags}));
   if (worker->queries)
      vkCmdResetQueryPool(commands, worker->queries, 0, dispatches);
   bind_counter(&app, commands, 0);

   for (uint32_t i = 0; i < dispatches; i++) {
      cmd_dispatch(commands, 1, 1, 1);
      if (worker->queries)
         cmd_write_timestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, worker->queries, i);
   }
   end(commands);
}

static __attribute__((noinline)) void
load_submit(const struct worker *worker)
{
   const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                               .pCommandBuffers = &worker->commands};
   OK(vkQueueSubmit(app.queue, 1, &batch, worker->fence));
}

static __attribute__((noinline)) void
load_wait(const struct worker *worker)
{
   OK(vkWaitForFences(app.device, 1, &worker->fence, true, UINT64_MAX));
}

static void
run_once(struct worker *worker)
{
   worker->record_ns -= cpu_ns(CLOCK_THREAD_CPUTIME_ID);
   if (usage_flags == ONCE || !worker->is_recorded)
      load_record(worker);
   worker->is_recorded = true;
   worker->record_ns += cpu_ns(CLOCK_THREAD_CPUTIME_ID);

   pthread_mutex_lock(&queue_lock);
   worker->submit_ns -= cpu_ns(CLOCK_THREAD_CPUTIME_ID);
   load_submit(worker);
   worker->submit_ns += cpu_ns(CLOCK_THREAD_CPUTIME_ID);
   pthread_mutex_unlock(&queue_lock);

   load_wait(worker);
   OK(vkResetFences(app.device, 1, &worker->fence));
}

static void *
work(void *data)
{
   struct worker *worker = data;

   for (uint32_t i = 0; i < WARM_UP; i++)
      run_once(worker);
   worker->record_ns = worker->submit_ns = 0;

   pthread_barrier_wait(&warmed_up);
   pthread_barrier_wait(&warmed_up);
   for (uint32_t i = 0; i < submits; i++)
      run_once(worker);
   return NULL;
}

static void
worker_start(struct worker *worker, bool is_floor)
{
   const VkQueryPoolCreateInfo queries = {
      TYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = dispatches};

   worker->pool = app_pool(&app, 0, 0);
   worker->commands = begin_in(&app, worker->pool, ONCE, NULL);
   OK(vkCreateFence(app.device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL,
                    &worker->fence));
   if (is_floor)
      OK(vkCreateQueryPool(app.device, &queries, NULL, &worker->queries));
   OK(pthread_create(&worker->thread, NULL, work, worker));
}

int
main(int argc, char **argv)
{
   static struct worker workers[MAX_THREADS];

   EXPECT(argc == 5 || argc == 6);
   if (argc == 6)
      usage_flags =
         strcmp(argv[5], "simultaneous") ? 0 : VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
   dispatches = strtoul(argv[1], NULL, 10);
   submits = strtoul(argv[2], NULL, 10);
   const uint32_t threads = strtoul(argv[3], NULL, 10);
   EXPECT(dispatches && submits && threads && threads <= MAX_THREADS);

   app_init(&app, (struct app_options){.minor = 1, .no_extensions = true});
   cmd_dispatch = (PFN_vkCmdDispatch)vkGetDeviceProcAddr(app.device, "vkCmdDispatch");
   cmd_write_timestamp =
      (PFN_vkCmdWriteTimestamp)vkGetDeviceProcAddr(app.device, "vkCmdWriteTimestamp");

   pthread_barrier_init(&warmed_up, NULL, threads + 1);
   for (uint32_t i = 0; i < threads; i++)
      worker_start(&workers[i], strcmp(argv[4], "floor") == 0);

   pthread_barrier_wait(&warmed_up);
   CALLGRIND_START_INSTRUMENTATION;
   double record_ns = 0, submit_ns = 0, process_ns = -cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
   pthread_barrier_wait(&warmed_up);

   for (uint32_t i = 0; i < threads; i++) {
      OK(pthread_join(workers[i].thread, NULL));
      record_ns += workers[i].record_ns;
      submit_ns += workers[i].submit_ns;
   }
   process_ns += cpu_ns(CLOCK_PROCESS_CPUTIME_ID);

   struct rusage usage;
   const double batches = (double)submits * threads;
   getrusage(RUSAGE_SELF, &usage);
   printf("{\"record_ns\": %f, \"submit_ns\": %f, \"process_ns\": %f, \"peak_kib\": %ld}\n",
          record_ns / batches / dispatches, submit_ns / batches, process_ns / batches / dispatches,
          usage.ru_maxrss);
   return 0;
}
