/* SPDX-License-Identifier: MIT */
#include "trace/conduct.h"

#include <string.h>

#include "tool.h"

#define THREAD_BYTES (64u << 10)

/* A wait that returns sooner found its work done. */
#define BLOCKED_NS 10000

/* A launch costs a driver and a GPU several microseconds. A few workgroups leave most of it idle.
 */
#define TINY_NS 20000
#define SMALL_NS 100000
#define SMALL_GRID 4

/* Less than this is scheduling or a cold cache, and no compiler. */
#define LEAST_FIRST_USE_NS 1000000

/* The kind is its track. */
struct thread_conduct {
   struct row_key key;
   bool drives_gpu, has_work_out;
};

void
conduct_set_limits(struct conduct *conduct, uint32_t process_index)
{
   conduct->threads.max_size = THREAD_BYTES;
   conduct->ledger.limit = CLAMP(4096 / (process_index + 1), 16, 512);
   for (unsigned i = 0; i < LEDGER_HOST_ENTRIES; i++)
      conduct->host[i].limit = MAX2(BUSY_MAX_LIMIT / (process_index + 1), BUSY_LEAST_LIMIT);
}

void
conduct_widen(struct conduct *conduct, struct gt_time_range time)
{
   conduct->life.from = conduct->life.to ? MIN2(conduct->life.from, time.from) : time.from;
   conduct->life.to = MAX2(conduct->life.to, time.to);
}

/* Calls */

static struct thread_conduct *
thread_of(struct conduct *conduct, const struct gt_read_span *call)
{
   struct thread_conduct *thread = conduct->latest_thread;

   if (!thread || thread->key.kind != call->track->uuid)
      thread = tally_get_within(&conduct->threads, call->track->uuid, "", sizeof(*thread));
   if (!thread)
      thread = tally_get(&conduct->threads, 0, TALLY_OTHERS, sizeof(*thread));
   return conduct->latest_thread = thread;
}

static enum ledger_entry
entry_of(enum call_role role, uint64_t duration)
{
   switch (role) {
   case CALL_COMPILES:
      return LEDGER_COMPILING;
   case CALL_SUBMITS:
      return LEDGER_SUBMITTING;
   case CALL_MOVES_DATA:
      return duration < BLOCKED_NS ? LEDGER_SUBMITTING : LEDGER_AWAITING_GPU;
   case CALL_AWAITS_GPU:
   case CALL_DRAINS:
      return LEDGER_AWAITING_GPU;
   default:
      return LEDGER_AWAITING_DISPLAY;
   }
}

static void
count_call(struct conduct *conduct, struct thread_conduct *thread, enum call_role role,
           enum ledger_entry entry, struct gt_time_range time)
{
   if (role == CALL_SUBMITS || role == CALL_MOVES_DATA) {
      ledger_add_one(&conduct->ledger, LEDGER_SUBMIT_COUNT, time.from);
      thread->has_work_out = true;
   } else if (role == CALL_PRESENTS) {
      ledger_add_one(&conduct->ledger, LEDGER_PRESENT_COUNT, time.from);
   } else if (role == CALL_COMPILES) {
      conduct->compile_count++;
      if (time.to - time.from > conduct->longest_compile_ns) {
         conduct->longest_compile_start = time.from;
         conduct->longest_compile_ns = time.to - time.from;
      }
   }

   /* Another wait that returns at once may have been for earlier work. */
   const bool blocks = entry == LEDGER_AWAITING_GPU && time.to - time.from >= BLOCKED_NS;
   if (thread->has_work_out && (blocks || role == CALL_DRAINS)) {
      ledger_add_one(&conduct->ledger, LEDGER_TRIP_COUNT, time.to - (time.to > time.from));
      thread->has_work_out = false;
   }
}

void
conduct_add_call(struct conduct *conduct, const struct gt_read_span *call, enum call_role role,
                 struct gt_time_range time)
{
   const enum ledger_entry entry = entry_of(role, call->duration);
   struct thread_conduct *thread = thread_of(conduct, call);
   const bool only_waits =
      role == CALL_AWAITS_GPU || role == CALL_DRAINS || role == CALL_AWAITS_DISPLAY;

   conduct_widen(conduct, time);
   conduct->uses_vulkan |= call->name[0] == 'v';
   thread->drives_gpu |= !only_waits && role != CALL_COMPILES;

   /* Many engines have a thread that does nothing but wait, which holds nothing up. */
   if (only_waits && !thread->drives_gpu)
      return;

   count_call(conduct, thread, role, entry, time);
   ledger_add_time(&conduct->ledger, entry, time.from, time.to);
   if (conduct->uses_vulkan || entry == LEDGER_COMPILING)
      busy_add(&conduct->host[entry], time.from, time.to, 0);
}

/* Work */

static bool
is_tiny_launch(const struct gt_read_slice *slice)
{
   if ((slice->stage != GT_STAGE_DISPATCH && slice->stage != GT_STAGE_KERNEL) ||
       slice->duration >= SMALL_NS)
      return false;
   if (slice->duration < TINY_NS)
      return true;

   const struct gt_read_launch launch = gt_read_launch(slice);
   return launch.grid[0] && (double)launch.grid[0] * launch.grid[1] * launch.grid[2] <= SMALL_GRID;
}

void
conduct_add_slice(struct conduct *conduct, const struct gt_read_slice *slice,
                  struct gt_time_range time)
{
   struct ledger *ledger = &conduct->ledger;
   const bool is_tiny = is_tiny_launch(slice);

   conduct_widen(conduct, time);
   if (slice->stage == GT_STAGE_TRANSFER) {
      ledger_add_time(ledger, LEDGER_TRANSFERS, time.from, time.to);
   } else if (slice->stage != GT_STAGE_COMMAND_BUFFER && slice->stage != GT_STAGE_DRAW) {
      ledger_add_time(ledger, is_tiny ? LEDGER_TINY_LAUNCHES : LEDGER_LAUNCHES, time.from, time.to);
      ledger_add_one(ledger, is_tiny ? LEDGER_TINY_COUNT : LEDGER_LAUNCH_COUNT, time.from);
      if (!conduct->first_launch || time.from < conduct->first_launch)
         conduct->first_launch = time.from;
   }
}

void
conduct_settle(struct conduct *conduct)
{
   const struct gt_time_range life = conduct->life;

   conduct->steady_from =
      CLAMP(MAX2(conduct->steady_from, conduct->first_launch), life.from, life.to);
   if (life.from < life.to) {
      ledger_cover(&conduct->ledger, life.from);
      ledger_cover(&conduct->ledger, life.to - 1);
   }
}

void
conduct_finish(struct conduct *conduct)
{
   ledger_finish(&conduct->ledger);
   for (unsigned i = 0; i < LEDGER_HOST_ENTRIES; i++)
      busy_finish(&conduct->host[i]);
   tally_finish(&conduct->threads, NULL);
}

/* First use. lavapipe compiles inside the first execution, and PoCL between enqueue and start. */

static uint64_t
delay_of(const struct gt_read_slice *slice, uint64_t idle_since)
{
   const uint64_t idle = excess_of(slice->start, idle_since);
   return idle >= LEAST_FIRST_USE_NS ? MIN2(idle, gt_read_wait(slice)) : 0;
}

void
first_use_add(struct first_use *use, struct conduct *conduct, const struct gt_read_slice *slice,
              const struct gt_read_launch *launch, uint64_t idle_since)
{
   if (!use->conduct) {
      *use = (struct first_use){conduct, *launch, slice->start, slice->duration,
                                delay_of(slice, idle_since)};
   } else if (use->conduct == conduct && memcmp(launch, &use->launch, sizeof(*launch)) == 0) {
      const uint64_t delay = delay_of(slice, idle_since);

      use->later_count++;
      use->later_total = add_counts(use->later_total, slice->duration);
      use->later_max = MAX2(use->later_max, slice->duration);
      use->later_delay = MAX2(use->later_delay, delay);
   }
}

static uint64_t
first_excess(const struct first_use *use)
{
   if (use->later_count < 2 || use->duration < use->later_max)
      return 0;

   const uint64_t usual = use->later_total / use->later_count, excess = use->duration - usual;
   return use->duration / 3 > usual && excess >= LEAST_FIRST_USE_NS ? excess : 0;
}

uint64_t
first_use_settle(struct first_use *use, enum gt_stage stage)
{
   struct conduct *conduct = use->conduct;
   const uint64_t excess = first_excess(use);

   /* A draw's time is also its pass's. */
   if (conduct && stage != GT_STAGE_DRAW) {
      ledger_add_time(&conduct->ledger, LEDGER_FIRST_USE, use->start, use->start + excess);
      if (use->delay >= LEAST_FIRST_USE_NS && use->delay / 2 > use->later_delay)
         ledger_add_time(&conduct->ledger, LEDGER_FIRST_DELAY, use->start - use->delay, use->start);
      if (use->start == conduct->first_launch)
         conduct->steady_from = MAX2(conduct->steady_from, use->start + excess);
   }
   *use = (struct first_use){0};
   return excess;
}
