/* SPDX-License-Identifier: MIT */
#include "top/live.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock/host.h"
#include "record/child.h"
#include "tool.h"
#include "top/ended.h"
#include "top/follow.h"
#include "top/program.h"
#include "top/screen.h"
#include "util/patience.h"

#define POLL_MS 100

/* By this long after a moment, the work that ran then has been written, or listed as in flight. */
#define LAG (600 * GT_MS)

/* For a recording that was started together with us to appear, and for a file to grow. */
#define START_PATIENCE GT_SECOND
#define GROWTH_PATIENCE_US 300000

struct live_view {
   const struct top_request *request;
   struct meter *meter;
   struct follower *follower; /* NULL until the program's recording has begun */

   struct top_program *program;   /* or NULL */
   struct transcript *transcript; /* or NULL */

   sigset_t original_mask;
   int signals, keys; /* `keys` is -1 without a screen */
   bool wants_screen, has_quit;
   int fatal_signal; /* without a program */

   /* For the screen, and to leave behind when that closes. They may be the same. */
   struct metered_second *shown, *last_with_events;
   char *title;
};

/* Showing */

static void
draw(const struct live_view *view)
{
   if (view->keys < 0)
      return;

   const unsigned rows = screen_output_rows();
   char *output = !view->transcript ? NULL
                  : rows            ? transcript_last_lines(view->transcript, rows)
                                    : format("%s", "");

   screen_draw(view->shown, view->title ? view->title : view->request->subject, output);
   free(output);
}

static void
open_screen(struct live_view *view)
{
   if (view->wants_screen)
      view->keys = screen_open();
   view->wants_screen = view->keys >= 0;

   if (view->transcript && !view->wants_screen)
      transcript_release(view->transcript);
   draw(view);
}

static void
close_screen(struct live_view *view)
{
   screen_close();
   view->keys = -1;
   if (view->transcript)
      transcript_release(view->transcript);
}

static void
set_title(struct live_view *view, uint64_t time)
{
   const time_t seconds = (time_t)((gt_host_clock(CLOCK_REALTIME) - gt_now() + time) / GT_SECOND);
   char clock[16];

   strftime(clock, sizeof(clock), "%T", localtime_r(&seconds, &(struct tm){0}));
   free(view->title);
   view->title = format("%s at %s", view->request->subject, clock);
}

/* Takes the second, which may be NULL. */
static void
set_shown(struct live_view *view, struct metered_second *second)
{
   if (view->shown != view->last_with_events)
      metered_second_destroy(view->shown);
   view->shown = second;

   if (second && second->has_events) {
      metered_second_destroy(view->last_with_events);
      view->last_with_events = second;
   }
}

static void
print_update(struct live_view *view, struct metered_second *second)
{
   set_title(view, second->end);
   update_print(second, view->title, (struct update_room){0}, stdout);
   putchar('\n');
   fflush(stdout);
}

static void
show_second(struct live_view *view, uint64_t until)
{
   follower_report(view->follower);
   set_shown(view, meter_close_second(view->meter, until));

   if (!view->wants_screen)
      print_update(view, view->shown);
   set_title(view, view->shown->end);
   draw(view);
}

/* Events */

static void
quit(struct live_view *view)
{
   if (!view->has_quit && view->program)
      program_end(view->program);
   view->has_quit = true;
   close_screen(view);
}

static void
take_signal(struct live_view *view)
{
   struct signalfd_siginfo signal;

   if (read(view->signals, &signal, sizeof(signal)) != sizeof(signal))
      return;

   if (signal.ssi_signo == SIGPIPE) {
      view->fatal_signal = SIGPIPE;
      quit(view);
   } else if (view->program) {
      program_take_signal(view->program, &signal);
   } else if (signal.ssi_signo != SIGCHLD) {
      view->fatal_signal = (int)signal.ssi_signo;
      quit(view);
   }
}

/* Deals with signals, keys and the program's output until the time has come. */
static void
wait_until(struct live_view *view, uint64_t deadline)
{
   bool needs_drawing = false;

   do {
      struct pollfd fds[] = {
         {view->signals, POLLIN},
         {view->keys, POLLIN},
         {view->transcript ? view->transcript->master : -1, POLLIN},
      };
      const struct timespec timeout = gt_timespec(deadline - MIN2(gt_now(), deadline));

      ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL);
      if (fds[0].revents)
         take_signal(view);
      if (fds[2].revents)
         needs_drawing |= transcript_take(view->transcript);

      /* A change of size has no descriptor, but interrupts the wait. */
      const enum screen_request request = view->keys >= 0 ? screen_take_keys() : SCREEN_NOTHING;
      if (request == SCREEN_QUIT || (fds[1].revents & (POLLHUP | POLLERR)) || ferror(stdout))
         quit(view);
      needs_drawing |= request == SCREEN_REDRAW;
   } while (gt_now() < deadline);

   if (needs_drawing)
      draw(view);
}

/* Those that were ignored when we started, as under nohup, stay so. */
static void
block_signals(struct live_view *view)
{
   static const int numbers[] = {SIGCHLD, SIGINT,  SIGQUIT, SIGTERM,
                                 SIGHUP,  SIGUSR1, SIGUSR2, SIGPIPE};
   sigset_t blocked;

   signal(SIGCHLD, SIG_DFL);
   sigemptyset(&blocked);
   for (unsigned i = 0; i < ARRAY_SIZE(numbers); i++) {
      struct sigaction action;
      if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
         sigaddset(&blocked, numbers[i]);
   }

   sigprocmask(SIG_BLOCK, &blocked, &view->original_mask);
   view->signals = signalfd(-1, &blocked, SFD_CLOEXEC);
   need_memory(view->signals >= 0);
}

/* Following */

/* We keep a descriptor for each living process. The program must not inherit this. */
static void
allow_many_files(void)
{
   struct rlimit files;

   if (getrlimit(RLIMIT_NOFILE, &files) == 0)
      setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

/* Reads on, and shows each second that is complete. Returns when to do so again. */
static uint64_t
advance(struct live_view *view)
{
   const uint64_t now = gt_now();

   /* After Ctrl-Z, or a long start, the newest events would find no open second. */
   if (now + LAG > meter_horizon(view->meter)) {
      meter_restart(view->meter, now);
      set_shown(view, NULL);
      draw(view);
   }

   if (!follower_read(view->follower))
      return now;
   while (meter_oldest(view->meter)->end + LAG <= now)
      show_second(view, now);
   return now + POLL_MS * GT_MS;
}

/* The recording has ended, so its last seconds need not be waited for. */
static void
show_the_rest(struct live_view *view)
{
   const uint64_t now = gt_now();

   for (unsigned i = 0; i < 10 && !follower_read(view->follower); i++)
      continue;
   while (meter_oldest(view->meter)->start < now && !ferror(stdout)) {
      if (meter_oldest(view->meter)->has_events)
         show_second(view, now);
      else
         metered_second_destroy(meter_close_second(view->meter, now));
   }
}

static struct live_view
view_create(const struct top_request *request, uint64_t start)
{
   return (struct live_view){
      .request = request,
      .meter = meter_create(start, start + GT_SECOND),
      .signals = -1,
      .keys = -1,
      .wants_screen = !request->is_batch && screen_is_possible(),
   };
}

/* A screen leaves nothing behind, so its last useful content is printed. */
static void
view_finish(struct live_view *view)
{
   close_screen(view);
   if (view->transcript)
      transcript_finish(view->transcript);
   if (view->wants_screen && view->last_with_events && !view->has_quit)
      print_update(view, view->last_with_events);

   set_shown(view, NULL);
   metered_second_destroy(view->last_with_events);
   if (view->follower)
      follower_close(view->follower);
   meter_destroy(view->meter);
   free(view->title);
   if (view->signals >= 0)
      close(view->signals);
}

/* A program */

static void
watch_program(struct live_view *view)
{
   allow_many_files();
   while (view->program->record) {
      /* The folder appears once `record` has accepted its flags. */
      if (!view->follower && !view->has_quit &&
          (view->follower = follower_open(view->program->parts, view->meter)))
         open_screen(view);

      const bool is_following = view->follower && !view->has_quit;
      wait_until(view, is_following ? advance(view) : gt_now() + POLL_MS * GT_MS / 10);
   }
   if (view->follower && !view->has_quit)
      show_the_rest(view);
}

static ino_t
file_identity(const char *path)
{
   struct stat status;
   return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* Returns whether it was started. */
static bool
run_and_watch(struct live_view *view)
{
   struct top_program *program = view->program;
   const ino_t earlier_trace = file_identity(program->trace);
   struct transcript transcript;

   const bool has_output = !view->wants_screen || transcript_init(&transcript);
   view->transcript = view->wants_screen && has_output ? &transcript : NULL;

   const bool is_started =
      has_output && program_start(program, &view->original_mask, view->transcript);
   if (is_started)
      watch_program(view);

   const bool was_missed = !view->follower || !follower_has_seen_a_process(view->follower);
   view_finish(view);
   view->transcript = NULL;

   /* A short run can come and go between two looks. */
   if (was_missed && !view->has_quit && file_identity(program->trace) != earlier_trace)
      top_print_ended(program->trace, view->request->subject);
   return is_started;
}

int
top_run_program(const struct top_request *request)
{
   struct top_program program;

   if (!program_init(&program, request->record_arguments, request->output))
      return EXIT_OWN_FAILURE;

   struct live_view view = view_create(request, gt_now());
   view.program = &program;
   block_signals(&view);

   const bool is_started = run_and_watch(&view);
   program_finish(&program);
   fflush(stdout);

   if (!is_started)
      return EXIT_OWN_FAILURE;
   if (view.has_quit && program.wait_status == W_EXITCODE(0, SIGTERM))
      return child_pass_on(W_EXITCODE(0, view.fatal_signal));
   return child_pass_on(program.wait_status);
}

/* A recording that somebody else makes */

/* Allocated. While `record` runs, a file of the name itself is from an earlier run. */
static char *
find_recording(const char *name)
{
   char *parts = format("%s.parts", name);

   if (access(parts, F_OK) == 0)
      return parts;
   free(parts);
   return format("%s", name);
}

static bool
recording_exists(const char *name)
{
   char *path = find_recording(name);
   const bool exists = access(path, F_OK) == 0;

   free(path);
   return exists;
}

static bool
is_in_progress(struct live_view *view, const char *path)
{
   struct stat status;

   if (stat(path, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
       !(view->follower = follower_open(path, view->meter)))
      return false;
   if (follower_is_active(view->follower))
      return true;

   usleep(GROWTH_PATIENCE_US);
   follower_read(view->follower);
   return follower_is_active(view->follower);
}

static void
watch_recording(struct live_view *view)
{
   block_signals(view);
   open_screen(view);
   while (!view->has_quit && follower_is_active(view->follower))
      wait_until(view, advance(view));

   if (!view->has_quit)
      show_the_rest(view);
}

int
top_follow(const struct top_request *request)
{
   const char *name = request->subject;

   if (strcmp(name, "-") != 0 && !GT_AWAIT(recording_exists(name), START_PATIENCE)) {
      gt_message("cannot read %s: %m; to run a program, put -- before it", name);
      return EXIT_UNUSABLE;
   }

   allow_many_files();
   struct live_view view = view_create(request, gt_now() - LAG - GT_SECOND);
   char *path = find_recording(name);
   const bool is_live = is_in_progress(&view, path);

   free(path);
   if (is_live)
      watch_recording(&view);
   view_finish(&view);

   if (is_live) {
      if (!view.has_quit)
         gt_message("the recording has ended");
      return child_pass_on(W_EXITCODE(0, view.fatal_signal));
   }

   /* The parts may have been joined meanwhile. */
   path = find_recording(name);
   const bool is_printed = top_print_ended(path, path);
   free(path);
   return is_printed ? EXIT_SUCCESS : EXIT_UNUSABLE;
}
