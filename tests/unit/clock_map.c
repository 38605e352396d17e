/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "clock/host.h"
#include "clock/map.h"
#include "clock/reader.h"
#include "unit.h"

#define BOOT (1000 * GT_SECOND)

struct counter {
   double claimed_period, true_period;
   unsigned bits;
};

static struct gt_clock_map map;

static uint64_t
ticks_at(const struct counter *counter, uint64_t time)
{
   const uint64_t ticks = (uint64_t)((long double)time / counter->true_period) + 0xfffffff000000000;
   return ticks & UINT64_MAX >> (64 - counter->bits);
}

static void
observe(const struct counter *counter, uint64_t time, uint32_t before, uint32_t after)
{
   gt_clock_map_observe(
      &map, (struct gt_clock_sample){ticks_at(counter, time), time - before - 100, time + after});
}

static int64_t
miss(const struct counter *counter, uint64_t time, uint64_t seen)
{
   return llabs((int64_t)(gt_clock_map_to_host(&map, ticks_at(counter, time), seen) - time));
}

/* A reading every `step`, and a time between each two. Returns the worst miss. */
static int64_t
follow(struct counter counter, uint64_t step, unsigned steps, uint32_t bracket)
{
   uint64_t last = 0;
   int64_t worst = 0;

   gt_clock_map_init(&map, counter.claimed_period, counter.bits);
   observe(&counter, BOOT, 1000, 1000);

   for (uint64_t now = BOOT + step; steps--; now += step) {
      const uint64_t event = now - random_below(9 * GT_MS);

      observe(&counter, now, random_below(bracket), random_below(bracket));
      const uint64_t time = gt_clock_map_to_host(&map, ticks_at(&counter, event), now);
      const int64_t off = miss(&counter, event, now);

      assert_true(time > last);
      last = time;
      worst = off > worst ? off : worst;
   }
   return worst;
}

TEST(follows_drift_across_many_wraps)
{
   assert_in_range(follow((struct counter){52.083, 52.083 / 1.0001, 32}, 10 * GT_MS, 100000, 2000),
                   0, 3000);
}

TEST(counts_wraps_that_nobody_saw)
{
   assert_in_range(follow((struct counter){80, 80.001, 32}, 3600 * GT_SECOND, 100, 2000), 0, 3000);
}

TEST(corrects_a_rate_that_is_plainly_wrong)
{
   assert_in_range(follow((struct counter){52, 52.083, 48}, 10 * GT_MS, 1000, 2000), 0, 5000);
}

TEST(narrows_wide_brackets)
{
   assert_in_range(follow((struct counter){1, 0.9999, 64}, 10 * GT_MS, 5000, 100000), 0, 30000);
}

TEST(never_changes_a_time_that_it_gave)
{
   const struct counter counter = {1, 1.00005, 64};

   follow(counter, 10 * GT_MS, 10, 50000);
   const uint64_t now = BOOT + 100 * GT_MS, ticks = ticks_at(&counter, now + GT_MS);
   const uint64_t first = gt_clock_map_to_host(&map, ticks, now + GT_MS);

   for (uint64_t later = now + 2 * GT_MS; later < now + 100 * GT_MS; later += GT_MS) {
      observe(&counter, later, 0, 0);
      miss(&counter, later, later);
      assert_int_equal(gt_clock_map_to_host(&map, ticks, later), first);
   }
}

/* The first bracket is 4 ms wide, with the truth at one end of it, and the second is narrow. */
TEST(corrects_itself_between_two_pieces_of_work)
{
   const struct counter counter = {1, 1, 64};
   const uint64_t first = BOOT + 10 * GT_MS, second = BOOT + 20 * GT_MS, length = 5 * GT_MS;

   for (unsigned i = 0; i < 4; i++) {
      const uint64_t early = i & 1 ? 4 * GT_MS : 0, late = 4 * GT_MS - early;
      const bool converts_each = i & 2;

      gt_clock_map_init(&map, counter.claimed_period, counter.bits);
      gt_clock_map_observe_work(&map, ticks_at(&counter, first - length), ticks_at(&counter, first),
                                first - length - early, first + late);
      if (converts_each)
         assert_in_range(miss(&counter, first, first + late), GT_MS, gt_clock_map_error(&map));

      gt_clock_map_observe_work(&map, ticks_at(&counter, second),
                                ticks_at(&counter, second + length), second - 1000,
                                second + length + 1000);
      assert_in_range(miss(&counter, second, second + length), 0, 5000);
      assert_in_range(miss(&counter, second + length, second + length), 0, 5000);
   }
}

TEST(starts_again_after_a_step_back)
{
   const struct counter counter = {1, 1, 64};
   const uint64_t now = BOOT + GT_SECOND;

   follow(counter, 10 * GT_MS, 10, 1000);
   gt_clock_map_observe(&map, (struct gt_clock_sample){5000, now, now});
   assert_int_equal(gt_clock_map_to_host(&map, 6000, now + GT_MS), now + 1000);
}

TEST(is_not_harmed_by_a_wild_value)
{
   const struct counter counter = {52.083, 52.09, 64};
   const uint64_t now = BOOT + 10 * GT_SECOND;

   follow(counter, 10 * GT_MS, 10, 1000);
   gt_clock_map_to_host(&map, ticks_at(&counter, now) + (1ull << 62), BOOT + GT_SECOND);
   gt_clock_map_to_host(&map, ticks_at(&counter, now) - (1ull << 62), BOOT + GT_SECOND);
   observe(&counter, now, 0, 0);
   assert_in_range(miss(&counter, now, now), 0, 1000);
}

TEST(rescales_without_overflow)
{
   assert_int_equal(gt_rescale((1ull << 48) - 1, 19200000, GT_SECOND), 14660155037013281);
   assert_int_equal(gt_rescale(UINT64_MAX, GT_SECOND, 12500000), UINT64_MAX / 80);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(follows_drift_across_many_wraps),
      cmocka_unit_test(counts_wraps_that_nobody_saw),
      cmocka_unit_test(corrects_a_rate_that_is_plainly_wrong),
      cmocka_unit_test(narrows_wide_brackets),
      cmocka_unit_test(never_changes_a_time_that_it_gave),
      cmocka_unit_test(corrects_itself_between_two_pieces_of_work),
      cmocka_unit_test(starts_again_after_a_step_back),
      cmocka_unit_test(is_not_harmed_by_a_wild_value),
      cmocka_unit_test(rescales_without_overflow),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
