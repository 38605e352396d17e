/* SPDX-License-Identifier: MIT */
#include "trace/collector.h"

#include <errno.h>
#include <semaphore.h>

#include "trace/cpu_time.h"
#include "trace/flight.h"
#include "trace/helper.h"
#include "trace/loss.h"
#include "trace/recorder.h"
#include "trace/shader_files.h"
#include "trace/sibling.h"
#include "trace/snapshot.h"
#include "trace/sources.h"
#include "trace/thread.h"
#include "trace/window.h"
#include "trace/writer.h"
#include "util/patience.h"
#include "util/text.h"

#define BUSY_PERIOD (10 * GT_MS)
#define IDLE_PERIOD (40 * GT_MS)
#define ROUNDS_PER_CENSUS 8

/* How long the program may be kept by a driver or a disk that hangs. */
#define EXIT_PATIENCE (5 * GT_SECOND)
#define WRITE_PATIENCE GT_SECOND
#define BRIEF_PATIENCE (100 * GT_MS)

/* For `record` to end all processes, the hung one among them. */
#define KILL_PATIENCE (3 * GT_SECOND)

static void run(struct gt_helper *helper);

static struct collector {
   _Atomic(struct gt_file *) file; /* NULL while there is no trace */
   const struct gt_options *options;
   atomic_bool is_stopped, is_stuck;

   pthread_mutex_t life_lock;
   struct gt_helper helper;
   atomic_uint users;
   atomic_bool has_thread;
   sem_t wake;
   atomic_bool woken;
   _Atomic enum gt_poll errand; /* GT_POLL_RUNNING for none */

   /* Held while the thread may be in a driver. Only exit and fork wait for it. */
   pthread_mutex_t gather_lock;
   _Atomic uint64_t gathering_since; /* 0: it is not */

   /* Never held across a driver's call. Nobody waits for it without a limit but the thread. */
   pthread_mutex_t write_lock;
   atomic_bool is_writing, is_behind;
} collector;

static _Thread_local bool is_collector, is_writer;
static _Thread_local bool paused_gathering, paused_writing;

/* Writing */

static bool
begin_writing(uint64_t patience)
{
   /* An exit handler finds `is_writer` set if its signal has interrupted the writing. */
   if (is_writer || !collector.file)
      return false;

   is_writer = true;
   if (!gt_lock_within(&collector.write_lock, patience)) {
      collector.is_behind = true;
      return is_writer = false;
   }
   collector.is_writing = true;
   return true;
}

static void
end_writing(void)
{
   assert(is_writer);
   gt_writer_publish();
   collector.is_behind = gt_writer_is_behind();
   collector.is_writing = false;
   pthread_mutex_unlock(&collector.write_lock);
   is_writer = false;
}

static void
gather_source(struct gt_source *source, enum gt_poll mode)
{
   assert(mode == GT_POLL_RUNNING || mode == GT_POLL_LAST);
   if (source->gather)
      source->gather(source, mode);
}

static void
write_source(struct gt_source *source, enum gt_poll mode)
{
   assert(is_writer && mode != GT_POLL_RUNNING);
   source->has_news = false;
   source->write(source, mode);
}

/* Returns whether there was anything. */
static bool
write_all(enum gt_poll mode)
{
   if (!collector.is_stopped)
      gt_writer_begin_segment_if_due();
   gt_sources_visit(write_source, mode);
   gt_threads_collect();
   gt_write_cpu_time(mode == GT_POLL_LAST || collector.is_stopped || !collector.users);
   gt_write_losses();
   return gt_writer_flush();
}

/* Writes everything, and waits for the file. */
static void
flush(enum gt_poll mode, uint64_t patience)
{
   const int program_errno = errno;

   if (begin_writing(collector.is_stuck ? 0 : patience)) {
      write_all(mode);
      gt_writer_drain(patience);
      if (mode == GT_POLL_LAST)
         gt_writer_report_unwritten();
      if (mode == GT_POLL_LAST && !collector.file->is_busy)
         gt_file_remove_copies(collector.file);
      if (!collector.has_thread)
         gt_file_rest(collector.file);
      end_writing();
   } else if (collector.is_stopped) {
      collector.is_stuck = true;
   }
   errno = program_errno;
}

void
gt_trace_flush(void)
{
   flush(GT_POLL_WRITING, collector.is_stopped ? EXIT_PATIENCE : WRITE_PATIENCE);
}

void
gt_collector_flush_if_absent(void)
{
   if (unlikely(!collector.has_thread || collector.is_stopped))
      gt_trace_flush();
}

void
gt_source_write(struct gt_source *source)
{
   const int program_errno = errno;

   if (!collector.is_behind && begin_writing(BRIEF_PATIENCE)) {
      write_source(source, GT_POLL_WAITED);
      gt_threads_collect_own();
      gt_write_cpu_time(false);
      gt_write_losses();
      end_writing();
   }
   errno = program_errno;
}

void
gt_source_keep_waited(struct gt_source *source)
{
   if ((source->has_news || collector.is_writing) && gt_recorder.buffers)
      gt_source_write(source);
}

void
gt_source_remove(struct gt_source *source)
{
   if (!gt_sources_unlist(source))
      return;

   source->gather(source, GT_POLL_LAST);
   if (begin_writing(EXIT_PATIENCE)) {
      write_source(source, GT_POLL_LAST);
      end_writing();
   } else {
      gt_record_loss(GT_LOSS_BACKLOG, 1);
   }
   gt_trace_flush();
}

/* With no lock held. */
static void
save_files(bool is_last)
{
   gt_shader_files_save(collector.options->shader_folder);
   gt_snapshots_poll(is_last);
}

/* The thread */

void
gt_trace_wake(void)
{
   if (collector.file && !collector.woken && !atomic_exchange(&collector.woken, true))
      sem_post(&collector.wake);
}

/* --kill-on-hang. Exit handlers would wait for the very work that hangs. */
static _Noreturn void
end_program(void)
{
   gt_message("ending the program, as --kill-on-hang asks");
   gt_recorder.mailbox->has_hung = true;
   if (gt_recorder.mapped_size)
      GT_AWAIT(false, KILL_PATIENCE);
   else
      gt_snapshots_poll(true);
   _exit(GT_EXIT_HUNG);
}

/* While writing. Returns whether there was anything. */
static bool
write_round(void)
{
   const bool any = write_all(GT_POLL_WRITING);

   if (unlikely(gt_flight_end_round())) {
      gt_writer_drain(WRITE_PATIENCE);
      end_writing();
      end_program();
   }
   return any;
}

/* On the file's thread. A driver can keep the collector's for as long as the GPU hangs. */
static void
write_in_collectors_place(void)
{
   const uint64_t since = collector.gathering_since;

   if (since && gt_now() - since > IDLE_PERIOD && !collector.is_stopped && begin_writing(0)) {
      if (gt_file_wait(collector.file, 0))
         write_round();
      end_writing();
   }
}

/* While writing. The thread stays for as long as a write hangs, to end the file's afterwards. */
static bool
leave(bool is_alone)
{
   gt_writer_drain(WRITE_PATIENCE);
   if (!gt_siblings_wait(0) || !gt_file_rest(collector.file))
      return false;

   pthread_mutex_lock(&collector.life_lock);
   const bool leaves = is_alone || !collector.users;
   collector.has_thread = !leaves;
   pthread_mutex_unlock(&collector.life_lock);
   return leaves;
}

static void
run(struct gt_helper *helper)
{
   const char *shader_folder = collector.options->shader_folder;
   bool is_busy = true, leaves = false;

   is_collector = true;
   if (begin_writing(WRITE_PATIENCE)) {
      gt_file_wake(collector.file);
      end_writing();
   }

   for (unsigned round = 1; !leaves; round++) {
      const struct timespec next = gt_timespec(gt_now() + (is_busy ? BUSY_PERIOD : IDLE_PERIOD));
      sem_clockwait(&collector.wake, CLOCK_MONOTONIC, &next);
      collector.woken = false;
      gt_window_poll();

      const bool is_unused = !collector.users;
      pthread_mutex_lock(&collector.gather_lock);
      if (!collector.is_stopped) {
         collector.gathering_since = gt_now();
         save_files(is_unused);
         gt_sources_visit(gather_source, GT_POLL_RUNNING);
         collector.gathering_since = 0;
      }
      pthread_mutex_unlock(&collector.gather_lock);

      if (collector.errand != GT_POLL_RUNNING) {
         flush(collector.errand, EXIT_PATIENCE);
         collector.errand = GT_POLL_RUNNING;
      } else if (!collector.is_stopped && begin_writing(WRITE_PATIENCE)) {
         is_busy = write_round();

         /* A process whose own threads have all ended must end, whatever they have leaked. */
         const bool is_alone = round % ROUNDS_PER_CENSUS == 0 && gt_helpers_are_alone();
         leaves = (is_unused || is_alone) && leave(is_alone);
         end_writing();
      }
   }
   gt_shader_files_save(shader_folder);
}

void
gt_trace_hold(void)
{
   const int program_errno = errno;

   pthread_mutex_lock(&collector.life_lock);
   collector.users++;
   if (collector.file && !collector.has_thread && !collector.is_stopped) {
      collector.has_thread = true;
      if (!gt_helper_start(&collector.helper)) {
         collector.has_thread = false;
         GT_ONCE(gt_message("cannot start a thread: %m; the program's own will write the trace"));
      }
   }
   pthread_mutex_unlock(&collector.life_lock);
   errno = program_errno;
}

void
gt_trace_let_go(void)
{
   const int program_errno = errno;

   /* A forked child may release what its parent held. */
   pthread_mutex_lock(&collector.life_lock);
   const bool was_last = collector.users && !--collector.users && collector.has_thread;
   pthread_mutex_unlock(&collector.life_lock);

   if (was_last && !is_collector && !is_writer && !collector.is_stopped) {
      gt_siblings_wait(WRITE_PATIENCE);
      sem_post(&collector.wake);
      if (GT_AWAIT(!collector.has_thread || collector.users, WRITE_PATIENCE) && !collector.users)
         gt_helper_await_end(&collector.helper);
   }
   errno = program_errno;
}

/* Exit and fork */

/* A signal handler may call exit() with any lock held, malloc's too. So the thread does it. */
static void
flush_at_exit(enum gt_poll mode)
{
   if (is_writer)
      return;

   if (collector.has_thread && !is_collector && !collector.is_stuck) {
      collector.errand = mode;
      sem_post(&collector.wake);
      collector.is_stuck = !GT_AWAIT(collector.errand == GT_POLL_RUNNING || !collector.has_thread,
                                     EXIT_PATIENCE + WRITE_PATIENCE);
      if (collector.errand == GT_POLL_RUNNING)
         return;
   }
   flush(mode, EXIT_PATIENCE);
}

void
gt_collector_stop(void)
{
   if (atomic_exchange(&collector.is_stopped, true))
      return;

   gt_recorder.mailbox->is_exiting = true;
   if (!is_collector && gt_lock_within(&collector.gather_lock, EXIT_PATIENCE))
      pthread_mutex_unlock(&collector.gather_lock);
   else
      collector.is_stuck = true;
   flush_at_exit(GT_POLL_WRITING);
}

void
gt_collector_finish(void)
{
   gt_collector_stop();
   gt_sources_visit(gather_source, GT_POLL_LAST);
   flush_at_exit(GT_POLL_LAST);
   if (!collector.is_stuck)
      save_files(true);

   if (!gt_siblings_wait(EXIT_PATIENCE)) {
      gt_message(GT_NO_CAPTURE "a write does not return, so its file is cut short");
      gt_record_loss(GT_LOSS_CAPTURE, 1);
   }
   if (gt_losses_pending())
      flush_at_exit(GT_POLL_WRITING);
}

void
gt_collector_pause(void)
{
   paused_gathering = !is_collector && gt_lock_within(&collector.gather_lock, BRIEF_PATIENCE);
   paused_writing = !is_writer && gt_lock_within(&collector.write_lock, BRIEF_PATIENCE);
}

void
gt_collector_resume(void)
{
   if (paused_writing)
      pthread_mutex_unlock(&collector.write_lock);
   if (paused_gathering)
      pthread_mutex_unlock(&collector.gather_lock);
}

void
gt_collector_forget(void)
{
   collector = (struct collector){.is_stopped = false};
   is_collector = false;
   gt_sources_forget();
   gt_siblings_forget();
   gt_helpers_forget();
}

void
gt_collector_init(struct gt_file *file, const struct gt_options *options)
{
   collector.helper = (struct gt_helper){"gputap", run};
   collector.options = options;
   sem_init(&collector.wake, 0, 0);
   gt_writer_init(file, options);
   file->when_idle = write_in_collectors_place;
   collector.file = file;
   gt_trace_flush();
}
