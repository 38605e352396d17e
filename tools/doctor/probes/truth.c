/* SPDX-License-Identifier: MIT */
#include "truth.h"

#include <inttypes.h>
#include <stdio.h>

#include "clock/host.h"
#include "probe.h"
#include "util/macros.h"

#define SPIN 1024
#define HEAVY_NS (20 * GT_MS)
#define MAX_GROUPS (1u << 24)
#define GRID_WIDTH 1024u /* Vulkan promises only 65,535 workgroups a side */

struct bench {
   truth_runner *run;
   void *device;
   bool failed;
};

/* For a power of two. */
static struct truth_launch
launch_of(uint32_t groups)
{
   return (struct truth_launch){{MIN2(groups, GRID_WIDTH), DIV_ROUND_UP(groups, GRID_WIDTH)}, SPIN};
}

static uint64_t
time_launches(struct bench *bench, const struct truth_launch *launches, unsigned count,
              bool has_barriers)
{
   const uint64_t began = gt_now();

   bench->failed = bench->failed || !bench->run(bench->device, launches, count, has_barriers);
   return gt_now() - began;
}

static uint64_t
time_alone(struct bench *bench, uint32_t groups)
{
   return time_launches(bench, (struct truth_launch[]){launch_of(groups)}, 1, false);
}

/* Each size runs twice, because the first may have to compile. */
static uint32_t
choose_groups(struct bench *bench)
{
   uint32_t groups = TRUTH_RATIO;

   /* One long run may be a hiccup. */
   for (unsigned long_runs = 0; groups < MAX_GROUPS && long_runs < 2;) {
      long_runs = time_alone(bench, groups) < HEAVY_NS ? 0 : long_runs + 1;
      groups *= long_runs ? 1 : 2;
   }
   return groups;
}

static void
keep_least(uint64_t *least, uint64_t time)
{
   *least = *least ? MIN2(*least, time) : time;
}

static uint64_t
time_pairs(struct bench *bench, uint32_t heavy_groups)
{
   uint64_t total = 0;

   for (unsigned i = 0; i < ARRAY_SIZE(truth_pairs); i++) {
      struct truth_launch pair[2];

      pair[!truth_pairs[i].heavy_first] = launch_of(heavy_groups);
      pair[truth_pairs[i].heavy_first] = launch_of(heavy_groups / TRUTH_RATIO);
      total += time_launches(bench, pair, 2, truth_pairs[i].has_barrier);
   }
   return total;
}

bool
truth_measure(truth_runner *run, void *device, uint32_t heavy_groups, const char *path)
{
   static struct truth_launch tiny[TRUTH_TINY_KERNELS];
   struct bench bench = {run, device};
   uint64_t figures[TRUTH_FIGURES] = {0}, empty = 0;

   heavy_groups = figures[TRUTH_GROUPS] = heavy_groups ? heavy_groups : choose_groups(&bench);
   for (unsigned i = 0; i < ARRAY_SIZE(tiny); i++)
      tiny[i] = (struct truth_launch){{1, 1}, 1};

   for (unsigned round = 0; round < TRUTH_ROUNDS; round++) {
      keep_least(&figures[TRUTH_TINY], time_launches(&bench, tiny, ARRAY_SIZE(tiny), false));
      keep_least(&empty, time_launches(&bench, tiny, 1, false));
   }
   for (unsigned round = 0; round < TRUTH_ROUNDS; round++) {
      keep_least(&figures[TRUTH_HEAVY], time_alone(&bench, heavy_groups));
      keep_least(&figures[TRUTH_LIGHT], time_alone(&bench, heavy_groups / TRUTH_RATIO));
      keep_least(&figures[TRUTH_PAIRS], time_pairs(&bench, heavy_groups));
   }
   figures[TRUTH_HEAVY] -= MIN2(empty, figures[TRUTH_HEAVY]);
   figures[TRUTH_LIGHT] -= MIN2(empty, figures[TRUTH_LIGHT]);

   FILE *file = bench.failed ? NULL : fopen(path, "a");
   for (unsigned i = 0; file && i < TRUTH_FIGURES; i++)
      fprintf(file, "%" PRIu64 "%c", figures[i], i + 1 < TRUTH_FIGURES ? ' ' : '\n');
   return file && fclose(file) == 0;
}
