/* SPDX-License-Identifier: MIT */
#include "analysis/busy.h"

#include "unit.h"

/* Long enough for old stretches to be joined several times. */
TEST(agrees_with_painting_each_nanosecond)
{
   enum {
      SLICES = 200000,
      STEP = 20,
      SCATTER = 300
   };
   static bool painted[SLICES * STEP + 2 * SCATTER];
   struct busy busy = {0};
   uint64_t expected = 0;

   for (uint64_t i = 0; i < SLICES; i++) {
      const uint64_t start = i * STEP + random_below(SCATTER), end = start + random_below(STEP);

      busy_add(&busy, start, end, i);
      for (uint64_t time = start; time < end; time++) {
         expected += !painted[time];
         painted[time] = true;
      }
   }
   assert_int_equal(busy_total(&busy), expected);
   assert_true(busy.stretches.count <= BUSY_MAX_LIMIT && !busy.doubt);
   busy_finish(&busy);
}

TEST(long_gaps_survive_and_late_intervals_are_accounted_for)
{
   struct busy busy = {.limit = BUSY_MIN_LIMIT};
   uint64_t time = 0, long_gaps = 0;

   for (uint64_t i = 1; i <= 100000; i++) {
      time += i % 10000 == 5000 ? 11 : 10;
      busy_add(&busy, time, time + 9, i);
   }
   for (const struct stretch *at = busy.stretches.items; at < gt_array_last(&busy.stretches); at++)
      long_gaps += at[1].start - at->end == 2 && at[1].opener % 10000 == 5000;
   assert_int_equal(long_gaps, 10);
   assert_int_equal(busy_total(&busy), 900000);

   /* This one cuts into joined stretches, and fills the 3,000 gaps of 1 ns that it covers. */
   busy_add(&busy, 1000, 31000, 0);
   assert_true(busy.doubt > 0);
   assert_in_range(busy_total(&busy), 903000 - busy.doubt, 903000 + busy.doubt);

   busy_add(&busy, 0, time + 10, 0);
   assert_int_equal(busy_total(&busy), time + 10);
   busy_finish(&busy);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(agrees_with_painting_each_nanosecond),
      cmocka_unit_test(long_gaps_survive_and_late_intervals_are_accounted_for),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
