/* SPDX-License-Identifier: MIT */
#include "analysis/budget.h"

#include "unit.h"

#define EVENTS 10000
#define LIMIT 1600

/* Returns how many of the events fit, at a cost of one each. */
static unsigned
count_kept(const uint64_t times[EVENTS], uint64_t from, uint64_t to, unsigned most_rounds)
{
   struct budget budget;
   unsigned kept, rounds = 0;

   budget_init(&budget, LIMIT, from, to);
   do {
      assert_true(++rounds <= most_rounds);
      kept = 0;
      for (unsigned i = 0; i < EVENTS; i++) {
         if (times[i] < budget.until) {
            budget_charge(&budget, times[i], 1);
            kept++;
         }
      }
   } while (!budget_settle(&budget));
   return kept;
}

TEST(cuts_even_events_in_two_rounds)
{
   uint64_t times[EVENTS];

   for (unsigned i = 0; i < EVENTS; i++)
      times[i] = random_below(1000000);
   assert_in_range(count_kept(times, 0, 1000000, 2), LIMIT * 9 / 10, LIMIT);
}

TEST(looks_inside_a_burst)
{
   static const uint64_t starts[] = {0, 1ull << 40, UINT64_MAX - EVENTS};
   uint64_t times[EVENTS];

   for (unsigned burst = 0; burst < 3; burst++) {
      for (unsigned i = 0; i < EVENTS; i++)
         times[i] = starts[burst] + i;
      assert_in_range(count_kept(times, 0, UINT64_MAX, 8), LIMIT * 4 / 10, LIMIT);
   }
}

TEST(ends_even_if_nothing_fits)
{
   uint64_t times[EVENTS];

   for (unsigned i = 0; i < EVENTS; i++)
      times[i] = 5000;
   assert_int_equal(count_kept(times, 0, 1000000, 4), 0);
   assert_int_equal(count_kept(times, 9000, 1000000, 6), 0);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(cuts_even_events_in_two_rounds),
      cmocka_unit_test(looks_inside_a_burst),
      cmocka_unit_test(ends_even_if_nothing_fits),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
