/* SPDX-License-Identifier: MIT */
#include "trace/diagnosis.h"

#include "tool.h"

/* With more work than this between two waits, the wait's latency no longer matters. */
#define TRIP_WORK_NS 1000000
#define TRIP_LAUNCHES 16

/* What a program, even one in Python, needs to get from one call to the next. */
#define TRIP_HOST_NS 100000
#define SUBMIT_HOST_NS 50000

#define LEAST_TINY_LAUNCHES 8

/* A busy machine may take this long to wake a thread in the middle of a round trip. */
#define LONGEST_TRIP_NS 30000000

/* The time of one cell that has no reason yet. */
struct cell_time {
   struct gt_time_range range;
   const uint64_t *sums;
   uint64_t busy;
   uint64_t in_calls, outside; /* while the GPU was idle */
};

static uint64_t
take(uint64_t *from, uint64_t wanted)
{
   const uint64_t taken = MIN2(*from, wanted);

   *from -= taken;
   return taken;
}

static uint64_t
length_of(struct gt_time_range range)
{
   return excess_of(range.to, range.from);
}

static void
blame(struct diagnosis *diagnosis, enum reason reason, const struct cell_time *cell, uint64_t ns)
{
   struct blame *blame = &diagnosis->blames[reason];

   blame->ns += ns;
   if (ns <= length_of(cell->range) / 4)
      return;

   if (blame->latest.to != cell->range.from)
      blame->latest.from = cell->range.from;
   blame->latest.to = cell->range.to;
   if (length_of(blame->latest) > length_of(blame->place))
      blame->place = blame->latest;
}

/* A wait is taken to overlap the GPU's work as far as it can, and other calls not at all. */
static void
blame_one_time_costs(struct diagnosis *diagnosis, struct cell_time *cell)
{
   const struct summary_process *process = diagnosis->process;
   const uint64_t *sums = cell->sums, steady_from = process->conduct.steady_from;
   const uint64_t held =
      excess_of(add_counts(sums[LEDGER_AWAITING_GPU], sums[LEDGER_AWAITING_DISPLAY]), cell->busy);
   const uint64_t compiling = take(&cell->outside, sums[LEDGER_COMPILING]);

   cell->in_calls = take(&cell->outside, add_counts(held, sums[LEDGER_SUBMITTING]));
   take(&cell->in_calls, MIN2(held, sums[LEDGER_AWAITING_DISPLAY]));

   const uint64_t first_work = take(&cell->busy, sums[LEDGER_FIRST_USE]);
   const uint64_t first_use = first_work + take(&cell->in_calls, sums[LEDGER_FIRST_DELAY]);
   const uint64_t once = compiling + first_use;
   const uint64_t early = excess_of(MIN2(cell->range.to, steady_from), cell->range.from);
   const struct gt_time_range steady = {cell->range.from + early,
                                        MIN2(cell->range.to, busy_until(&process->busy))};
   const uint64_t steady_ns = excess_of(length_of(steady), excess_of(once, early));
   const uint64_t steady_busy = busy_within(&process->busy, steady.from, steady.to);

   blame(diagnosis, REASON_COMPILING, cell, compiling);
   blame(diagnosis, REASON_FIRST_USE, cell, first_use);
   blame(diagnosis, REASON_LOADING, cell, take(&cell->outside, excess_of(early, once)));
   diagnosis->steady_ns += steady_ns;
   diagnosis->steady_busy_ns +=
      MIN2(excess_of(steady_busy, excess_of(first_work, early)), steady_ns);

   /* What a program does after its last work keeps no GPU waiting. */
   take(&cell->outside, length_of(cell->range) - early - length_of(steady));
}

/* Nothing that is made faster would shorten a frame that waits for the display. */
static void
excuse_paced_time(struct cell_time *cell)
{
   const double paced = (double)cell->sums[LEDGER_PACED] / (double)length_of(cell->range);
   uint64_t *const parts[] = {&cell->busy, &cell->in_calls, &cell->outside};

   for (unsigned i = 0; i < ARRAY_SIZE(parts); i++)
      take(parts[i], to_count((double)*parts[i] * paced));
}

static void
blame_overhead(struct diagnosis *diagnosis, struct cell_time *cell)
{
   const uint64_t *sums = cell->sums, tiny = sums[LEDGER_TINY_COUNT];
   struct blame *round_trips = &diagnosis->blames[REASON_ROUND_TRIPS];

   /* One wait a frame is how every program keeps from running ahead. */
   const uint64_t trips = excess_of(sums[LEDGER_TRIP_COUNT], sums[LEDGER_PRESENT_COUNT]);
   const bool is_in_trip = !sums[LEDGER_SUBMIT_COUNT] && round_trips->count &&
                           cell->range.to - diagnosis->last_trip <= LONGEST_TRIP_NS;
   const uint64_t work = diagnosis->unawaited_ns + cell->busy;

   diagnosis->unawaited_ns = sums[LEDGER_TRIP_COUNT] ? 0 : work;
   if ((is_in_trip && work < TRIP_WORK_NS) ||
       (trips && work / trips < TRIP_WORK_NS &&
        (tiny + sums[LEDGER_LAUNCH_COUNT]) / trips <= TRIP_LAUNCHES)) {
      round_trips->count += trips;
      diagnosis->last_trip = trips ? cell->range.to : diagnosis->last_trip;
      blame(diagnosis, REASON_ROUND_TRIPS, cell,
            cell->in_calls + take(&cell->outside, trips * TRIP_HOST_NS));
   } else if (tiny >= LEAST_TINY_LAUNCHES && tiny >= sums[LEDGER_LAUNCH_COUNT]) {
      const uint64_t submits = MIN2(tiny, sums[LEDGER_SUBMIT_COUNT]);

      diagnosis->blames[REASON_TINY_LAUNCHES].count += tiny;
      blame(diagnosis, REASON_TINY_LAUNCHES, cell,
            take(&cell->busy, sums[LEDGER_TINY_LAUNCHES]) +
               MIN2(cell->in_calls, tiny * TRIP_HOST_NS) +
               take(&cell->outside, submits * SUBMIT_HOST_NS));
   }
}

static void
diagnose_cell(struct diagnosis *diagnosis, struct gt_time_range range, const uint64_t *sums)
{
   const uint64_t busy =
      MIN2(busy_within(&diagnosis->process->busy, range.from, range.to), length_of(range));
   struct cell_time cell = {range, sums, busy, .outside = length_of(range) - busy};

   /* A copy engine runs beside the shaders, and what it does meanwhile is free. */
   const uint64_t launches = add_counts(sums[LEDGER_LAUNCHES], sums[LEDGER_TINY_LAUNCHES]);
   const uint64_t transfers = MIN2(sums[LEDGER_TRANSFERS], excess_of(busy, launches));

   blame_one_time_costs(diagnosis, &cell);
   excuse_paced_time(&cell);
   blame_overhead(diagnosis, &cell);
   blame(diagnosis, REASON_TRANSFERS, &cell, take(&cell.busy, transfers));
   blame(diagnosis, REASON_HOST, &cell, cell.outside);
   blame(diagnosis, REASON_GPU, &cell, cell.busy);
}

struct diagnosis
diagnose(const struct summary_process *process)
{
   const struct ledger *ledger = &process->conduct.ledger;
   const struct gt_time_range life = process->conduct.life;
   struct diagnosis diagnosis = {
      .process = process,
      .life_ns = length_of(life),
      .startup_ns = process->conduct.steady_from - life.from,
   };

   for (uint32_t i = 0; i < ledger->cells.count; i++) {
      const uint64_t start = (ledger->first + i) << ledger->shift;
      const struct gt_time_range range = {MAX2(start, life.from),
                                          MIN2(add_counts(start, 1ull << ledger->shift), life.to)};

      if (range.from < range.to)
         diagnose_cell(&diagnosis, range, ledger->cells.items[i].sums);
   }
   return diagnosis;
}
