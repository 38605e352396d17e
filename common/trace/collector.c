/* SPDX-License-Identifier: MIT */

/* The life of the trace: its start, the collector thread, exit and fork. */
#include "trace/collector.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "clock/host.h"
#include "trace/label.h"
#include "trace/loss.h"
#include "trace/name.h"
#include "trace/thread.h"
#include "trace/window.h"
#include "trace/writer.h"
#include "util/text.h"

#define BUSY_PERIOD (10 * GT_MS)
#define IDLE_PERIOD (40 * GT_MS)
/* How long the program may be kept by a driver or a disk that hangs. */
#define EXIT_PATIENCE (5 * GT_SECOND)
#define WRITE_PATIENCE GT_SECOND
#define FORK_PATIENCE (100 * GT_MS)
#define MAX_EXIT_HANDLERS 32

enum state {
   STATE_UNSTARTED,
   STATE_REFUSED,
   STATE_RUNNING,
   STATE_STOPPED,
};

static struct {
   pthread_mutex_t start_lock;
   _Atomic enum state state;
   struct gt_options options;
   struct gt_file file;
   bool fork_handlers_set;
   atomic_uint exit_handlers;

   /* Whoever holds it is the collector. */
   pthread_mutex_t lock;
   _Atomic(struct gt_source *) sources;
   atomic_bool stuck;
   bool locked_for_fork;

   sem_t wake;
   atomic_bool woken;
} trace = {
   .start_lock = PTHREAD_MUTEX_INITIALIZER,
   .lock = PTHREAD_MUTEX_INITIALIZER,
};

/* Drivers run the program's callbacks from inside our calls, and those may call us. */
static _Thread_local bool collecting;

static bool
is_started(void)
{
   return trace.state >= STATE_RUNNING;
}

static bool
lock_within(uint64_t patience)
{
   const struct timespec deadline = gt_timespec(gt_host_clock(CLOCK_REALTIME) + patience);
   return !collecting && pthread_mutex_timedlock(&trace.lock, &deadline) == 0;
}

/* Needs the lock. Returns whether anything was written. */
static bool
collect(enum gt_poll mode)
{
   collecting = true;
   for (struct gt_source *source = trace.sources; source; source = source->next)
      source->poll(source, mode);
   gt_threads_collect();
   gt_losses_collect();
   const bool any = gt_writer_flush();
   collecting = false;
   return any;
}

static void
collect_here(enum gt_poll mode)
{
   const int program_errno = errno;

   if (is_started() && !collecting) {
      trace.stuck = !lock_within(trace.stuck ? 0 : EXIT_PATIENCE);
      if (!trace.stuck) {
         collect(mode);
         gt_writer_drain(EXIT_PATIENCE);
         if (mode == GT_POLL_LAST)
            gt_writer_report_unwritten();
         pthread_mutex_unlock(&trace.lock);
      }
   }
   errno = program_errno;
}

void
gt_trace_flush(void)
{
   collect_here(GT_POLL_EXITING);
}

void
gt_collector_flush_if_stopped(void)
{
   if (unlikely(trace.state == STATE_STOPPED))
      gt_trace_flush();
}

void
gt_trace_wake(void)
{
   if (trace.state == STATE_RUNNING && !trace.woken && !atomic_exchange(&trace.woken, true))
      sem_post(&trace.wake);
}

static void *
run_collector(void *unused)
{
   for (bool busy = true; trace.state != STATE_STOPPED;) {
      const struct timespec next = gt_timespec(gt_now() + (busy ? BUSY_PERIOD : IDLE_PERIOD));
      sem_clockwait(&trace.wake, CLOCK_MONOTONIC, &next);
      trace.woken = false;
      gt_window_poll();

      pthread_mutex_lock(&trace.lock);
      busy = trace.state == STATE_RUNNING && collect(GT_POLL_RUNNING);
      pthread_mutex_unlock(&trace.lock);
   }
   return NULL;
}

static bool
start_thread(const char *name, void *(*run)(void *), void *data)
{
   /* The program's signals must go to the program's threads. */
   sigset_t all, program_mask;
   sigfillset(&all);
   pthread_sigmask(SIG_SETMASK, &all, &program_mask);

   pthread_t thread;
   const int error = pthread_create(&thread, NULL, run, data);
   pthread_sigmask(SIG_SETMASK, &program_mask, NULL);

   if (error) {
      errno = error;
      gt_message("cannot start a thread: %m; this process is not traced");
      return false;
   }
   pthread_setname_np(thread, name);
   pthread_detach(thread);
   return true;
}

static void
stop_at_exit(void)
{
   enum state running = STATE_RUNNING;
   if (atomic_compare_exchange_strong(&trace.state, &running, STATE_STOPPED))
      collect_here(GT_POLL_EXITING);
}

/* Runs after the program's own exit handlers, which may still have waited for work. */
static __attribute__((destructor)) void
finish_at_unload(void)
{
   stop_at_exit();
   collect_here(GT_POLL_LAST);
}

void
gt_trace_outlive_driver(void)
{
   if (trace.exit_handlers++ < MAX_EXIT_HANDLERS)
      atexit(stop_at_exit);
}

static void
before_fork(void)
{
   /* With the collector idle, the child inherits no lock that it held, in us or in a driver. */
   const bool locked = lock_within(FORK_PATIENCE);
   pthread_mutex_lock(&trace.start_lock);
   gt_names_lock();
   trace.locked_for_fork = locked;
}

static void
after_fork(void)
{
   if (trace.locked_for_fork)
      pthread_mutex_unlock(&trace.lock);
   gt_names_unlock();
   pthread_mutex_unlock(&trace.start_lock);
}

static void
after_fork_in_child(void)
{
   after_fork();
   if (is_started())
      gt_file_finish(&trace.file);

   gt_threads_abandon();
   pthread_mutex_init(&trace.lock, NULL);
   trace.sources = NULL;
   trace.woken = trace.stuck = false;
   trace.state = STATE_UNSTARTED;
}

static bool
start(void)
{
   /* A setuid program must not write files where its caller says. */
   if (gt_options_disabled() || getauxval(AT_SECURE))
      return false;

   gt_options_init(&trace.options);
   if (!gt_file_init(&trace.file, trace.options.output))
      return false;

   if (!start_thread("gputap-file", gt_file_run, &trace.file)) {
      gt_file_finish(&trace.file);
      return false;
   }

   gt_window_init(&trace.options);
   gt_threads_init(trace.file.part);
   gt_losses_init();
   gt_labels_init();
   gt_writer_init(&trace.file);
   gt_writer_drain(WRITE_PATIENCE);

   if (!trace.fork_handlers_set)
      pthread_atfork(before_fork, after_fork, after_fork_in_child);
   trace.fork_handlers_set = true;

   gt_trace_outlive_driver();
   sem_init(&trace.wake, 0, 0);
   return start_thread("gputap", run_collector, NULL);
}

bool
gt_trace_start(void)
{
   const int program_errno = errno;

   pthread_mutex_lock(&trace.start_lock);
   if (trace.state == STATE_UNSTARTED)
      trace.state = start() ? STATE_RUNNING : STATE_REFUSED;
   pthread_mutex_unlock(&trace.start_lock);

   errno = program_errno;
   return is_started();
}

const struct gt_options *
gt_trace_options(void)
{
   return &trace.options;
}

FILE *
gt_trace_create_sibling(const char *suffix, char path[PATH_MAX])
{
   return gt_file_create_sibling(&trace.file, trace.options.output, suffix, path);
}

void
gt_source_add(struct gt_source *source)
{
   source->next = trace.sources;
   while (!atomic_compare_exchange_weak(&trace.sources, &source->next, source))
      continue;
}

/* Needs the lock, but races with gt_source_add() at the head. */
static bool
unlink_source(struct gt_source *source)
{
   struct gt_source *before = source;
   if (atomic_compare_exchange_strong(&trace.sources, &before, source->next))
      return true;

   while (before && before->next != source)
      before = before->next;
   if (before)
      before->next = source->next;
   return before != NULL;
}

void
gt_source_remove(struct gt_source *source)
{
   pthread_mutex_lock(&trace.lock);
   if (unlink_source(source)) {
      collecting = true;
      source->poll(source, GT_POLL_LAST);
      collect(GT_POLL_EXITING);
      gt_writer_drain(WRITE_PATIENCE);
   }
   pthread_mutex_unlock(&trace.lock);
}
