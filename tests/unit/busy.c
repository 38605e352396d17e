/* SPDX-License-Identifier: MIT */
#include "analysis/busy.h"

#include "unit.h"

/* Long enough for old stretches to be retired several times. */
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

int
main(void)
{
   const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_painting_each_nanosecond)};
   return cmocka_run_group_tests(tests, NULL, NULL);
}
