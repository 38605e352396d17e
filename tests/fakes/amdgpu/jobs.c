/* SPDX-License-Identifier: MIT */

/*
 * The scheduler. Each ring of each context has a thread, which runs its jobs a
 * little after they are submitted. So contexts have no order among them.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "fake.h"

#define MAX_JOBS (1u << 22)
#define MAX_RINGS 64
#define LATENCY_US 200
#define SLOW_LATENCY_US 100000

static struct ring {
   struct job *first, *last;
   uint32_t context, type, number;
   bool has_thread;
} rings[MAX_RINGS];

static bool done[MAX_JOBS] = {true};
static uint64_t job_count, unfinished;
static pid_t process;

_Thread_local const struct job *running_job;

bool
job_is_done(uint64_t number)
{
   return done[number];
}

void
job_depend(struct job *job, uint64_t number)
{
   if (done[number])
      return;
   if (job->dependency_count == MAX_DEPENDENCIES)
      fail("a job has too many dependencies");
   job->dependencies[job->dependency_count++] = number;
}

bool
job_lists(const struct job *job, uint32_t handle)
{
   for (unsigned i = 0; i < job->listed_count; i++) {
      if (job->listed[i] == handle)
         return true;
   }
   return false;
}

static bool
is_in_use(uint32_t handle)
{
   for (unsigned i = 0; i < MAX_RINGS; i++) {
      for (const struct job *job = rings[i].first; job; job = job->next) {
         if (job_lists(job, handle))
            return true;
      }
   }
   return false;
}

void
jobs_wait_for_buffer(uint32_t handle)
{
   while (is_in_use(handle))
      sync_wait(INT64_MAX);
}

void
job_spend(unsigned microseconds)
{
   sync_unlock();
   usleep(microseconds);
   sync_lock();
}

static void *
run_ring(void *data)
{
   struct ring *ring = data;

   sync_lock();
   for (;;) {
      while (!ring->first)
         sync_wait(INT64_MAX);

      struct job *job = ring->first;
      for (unsigned i = 0; i < job->dependency_count; i++) {
         while (!done[job->dependencies[i]])
            sync_wait(INT64_MAX);
      }

      job_spend(has_quirk("slow") ? SLOW_LATENCY_US : LATENCY_US);
      running_job = job;
      processor_run(job);

      if (job->user_fence)
         __atomic_store_n(job->user_fence, job->number, __ATOMIC_RELEASE);
      done[job->number] = true;
      unfinished--;
      ring->first = job->next;
      job_destroy(job);
      sync_wake();
   }
   return NULL;
}

static void
start_thread(struct ring *ring)
{
   sigset_t all, before;
   pthread_t thread;

   sigfillset(&all);
   pthread_sigmask(SIG_SETMASK, &all, &before);
   if (pthread_create(&thread, NULL, run_ring, ring) != 0)
      fail("no thread for a ring");
   pthread_sigmask(SIG_SETMASK, &before, NULL);
   pthread_detach(thread);
   ring->has_thread = true;
   process = getpid();
}

uint64_t
job_submit(struct job *job)
{
   struct ring *ring = rings;
   while (ring < rings + MAX_RINGS && ring->has_thread &&
          (ring->context != job->context || ring->type != job->type || ring->number != job->ring))
      ring++;
   if (ring == rings + MAX_RINGS || job->type > AMDGPU_HW_IP_DMA || job_count + 1 == MAX_JOBS)
      fail("no ring for a job");

   if (!ring->has_thread) {
      *ring = (struct ring){.context = job->context, .type = job->type, .number = job->ring};
      start_thread(ring);
   }

   *(ring->first ? &ring->last->next : &ring->first) = job;
   ring->last = job;
   unfinished++;
   sync_wake();
   return job->number = ++job_count;
}

void
job_destroy(struct job *job)
{
   free(job->listed);
   free(job);
}

int
job_wait(union drm_amdgpu_wait_cs *request)
{
   const struct drm_amdgpu_wait_cs_in in = request->in;
   if (in.handle > job_count)
      return -EINVAL;

   while (!done[in.handle] && sync_wait(in.timeout > INT64_MAX ? INT64_MAX : (int64_t)in.timeout))
      continue;
   request->out.status = !done[in.handle];
   return 0;
}

void
jobs_finish(void)
{
   if (process != getpid())
      return;

   sync_lock();
   while (unfinished)
      sync_wait(INT64_MAX);
   sync_unlock();
}
