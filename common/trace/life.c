/* SPDX-License-Identifier: MIT */

/* The life of the trace: its start, exit and fork. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "trace/collector.h"
#include "trace/ids.h"
#include "trace/loss.h"
#include "trace/name.h"
#include "trace/notes.h"
#include "trace/recorder.h"
#include "trace/shader.h"
#include "trace/sibling.h"
#include "trace/snapshot.h"
#include "trace/thread.h"
#include "trace/window.h"

#define MAX_EXIT_HANDLERS 32

enum state {
   STATE_UNSTARTED,
   STATE_REFUSED,
   STATE_STARTED,
};

static struct {
   pthread_mutex_t lock;
   _Atomic enum state state;
   pid_t pid;
   struct gt_options options;
   struct gt_file file;
   atomic_uint exit_handlers;
} trace = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A child of clone() has run no fork handler. */
static bool
is_ours(void)
{
   return trace.state == STATE_STARTED && trace.pid == getpid();
}

static void
stop_at_exit(void)
{
   if (is_ours())
      gt_collector_stop();
}

/* Runs after the program's own exit handlers, which may still have waited for work. */
static __attribute__((destructor)) void
finish_at_unload(void)
{
   if (is_ours())
      gt_collector_finish();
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
   pthread_mutex_lock(&trace.lock);
   gt_collector_pause();
   gt_names_lock();
}

static void
after_fork(void)
{
   gt_names_unlock();
   gt_collector_resume();
   pthread_mutex_unlock(&trace.lock);
}

static void
after_fork_in_child(void)
{
   after_fork();
   if (trace.state == STATE_STARTED)
      gt_file_finish(&trace.file);

   gt_threads_abandon();
   gt_collector_forget();
   gt_recorder_forget();
   trace.state = STATE_UNSTARTED;
}

static bool
start(void)
{
   /* A setuid program must not write files where its caller says. */
   if (gt_options_disabled() || getauxval(AT_SECURE))
      return false;

   GT_ONCE(pthread_atfork(before_fork, after_fork, after_fork_in_child));
   gt_options_init(&trace.options);
   if (!gt_file_init(&trace.file, trace.options.output, trace.options.compresses))
      return false;

   trace.pid = getpid();
   gt_window_init(&trace.options);
   gt_ids_init(trace.file.part);
   gt_threads_init();
   gt_losses_init();
   gt_notes_init();
   gt_snapshots_init(&trace.options, &trace.file);
   gt_collector_init(&trace.file, &trace.options);
   gt_shaders_init(&trace.options);
   gt_callstacks_init(&trace.options);
   gt_trace_outlive_driver();
   return true;
}

bool
gt_trace_start(void)
{
   const int program_errno = errno;

   pthread_mutex_lock(&trace.lock);
   if (trace.state == STATE_UNSTARTED)
      trace.state = start() ? STATE_STARTED : STATE_REFUSED;
   pthread_mutex_unlock(&trace.lock);

   errno = program_errno;
   return trace.state == STATE_STARTED;
}

const struct gt_options *
gt_trace_options(void)
{
   return &trace.options;
}

bool
gt_trace_write_sibling(const char *suffix, char path[PATH_MAX], char *bytes, size_t size)
{
   const int fd = gt_file_create_sibling(&trace.file, trace.options.output, suffix, path);
   return gt_sibling_write(fd, path, bytes, size);
}
