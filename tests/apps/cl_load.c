/* SPDX-License-Identifier: MIT */

/*
 * The workload of bench/opencl_overhead.py: `cl_load COUNT THREADS plain|floor`.
 *
 * Each thread enqueues COUNT tiny kernels on a queue of its own, and waits after each batch.
 * `floor` adds the least that any tracer must do: an event and four profiling queries for each.
 */
#include <pthread.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <time.h>

#include "cl_app.h"

#define BATCH 256
#define BINARY "cl_load.bin"

struct worker {
   pthread_t thread;
   struct cl_app app;
   double enqueue_ns;
};

static unsigned long count;
static bool is_floor;

static double
now(clockid_t clock)
{
   struct timespec time;
   clock_gettime(clock, &time);
   return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void
read_and_release(cl_event event)
{
   cl_ulong time;

   for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_END; name++)
      OK(clGetEventProfilingInfo(event, name, sizeof(time), &time, NULL));
   OK(clReleaseEvent(event));
}

static void *
work(void *data)
{
   struct worker *worker = data;
   cl_event events[BATCH] = {0};

   for (unsigned long left = count, batch; left; left -= batch) {
      batch = left < BATCH ? left : BATCH;

      worker->enqueue_ns -= now(CLOCK_THREAD_CPUTIME_ID);
      for (unsigned i = 0; i < batch; i++)
         bump(&worker->app, worker->app.queue, NULL, is_floor ? &events[i] : NULL);
      worker->enqueue_ns += now(CLOCK_THREAD_CPUTIME_ID);

      OK(clFinish(worker->app.queue));
      for (unsigned i = 0; is_floor && i < batch; i++)
         read_and_release(events[i]);
   }
   return NULL;
}

/* Under valgrind the compiler would take minutes, so the first run keeps its result. */
static void
load_program(struct cl_app *app)
{
   static unsigned char binary[1 << 22];
   const unsigned char *binaries[] = {binary};
   size_t size;

   FILE *file = fopen(BINARY, "r");
   if (!file) {
      cl_app_init(app, 0);
      OK(clGetProgramInfo(app->program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL));
      EXPECT(size <= sizeof(binary) && (file = fopen(BINARY, "w")));
      OK(clGetProgramInfo(app->program, CL_PROGRAM_BINARIES, sizeof(binaries), binaries, NULL));
      EXPECT(fwrite(binary, size, 1, file) && fclose(file) == 0);
      return;
   }

   size = fread(binary, 1, sizeof(binary), file);
   fclose(file);
   OK(clGetPlatformIDs(1, &app->platform, NULL));
   OK(clGetDeviceIDs(app->platform, CL_DEVICE_TYPE_ALL, 1, &app->device, NULL));
   EXPECT(app->context = clCreateContext(NULL, 1, &app->device, NULL, NULL, NULL));
   EXPECT(app->program =
             clCreateProgramWithBinary(app->context, 1, &app->device, &size, binaries, NULL, NULL));
   OK(clBuildProgram(app->program, 1, &app->device, "", NULL, NULL));
}

/* With a queue, a kernel and a buffer of its own. The runtime compiles at the first launch. */
static void
prepare(struct cl_app *app)
{
   EXPECT(app->queue = clCreateCommandQueue(app->context, app->device,
                                            is_floor ? CL_QUEUE_PROFILING_ENABLE : 0, NULL));
   EXPECT(app->kernel = clCreateKernel(app->program, "bump", NULL));
   EXPECT(app->buffer = clCreateBuffer(app->context, 0, BUFFER_SIZE, NULL, NULL));
   OK(clSetKernelArg(app->kernel, 0, sizeof(cl_mem), &app->buffer));
   bump(app, app->queue, NULL, NULL);
   OK(clFinish(app->queue));
}

int
main(int argc, char **argv)
{
   static struct worker workers[64];
   struct cl_app shared = {0};

   EXPECT(argc == 4);
   count = strtoul(argv[1], NULL, 10);
   is_floor = strcmp(argv[3], "floor") == 0;
   const unsigned threads = strtoul(argv[2], NULL, 10);
   EXPECT(count && threads && threads <= COUNT(workers));

   load_program(&shared);
   for (unsigned i = 0; i < threads; i++) {
      workers[i].app = shared;
      prepare(&workers[i].app);
   }

   const double began = now(CLOCK_PROCESS_CPUTIME_ID), total = (double)count * threads;
   double enqueue_ns = 0;
   for (unsigned i = 0; i < threads; i++)
      OK(pthread_create(&workers[i].thread, NULL, work, &workers[i]));
   for (unsigned i = 0; i < threads; i++) {
      OK(pthread_join(workers[i].thread, NULL));
      enqueue_ns += workers[i].enqueue_ns;
   }

   struct rusage usage;
   OK(getrusage(RUSAGE_SELF, &usage));
   printf("{\"enqueue_ns\": %.1f, \"process_ns\": %.1f, \"peak_kib\": %ld}\n", enqueue_ns / total,
          (now(CLOCK_PROCESS_CPUTIME_ID) - began) / total, usage.ru_maxrss);
   return 0;
}
