/* SPDX-License-Identifier: MIT */
#include "util/options.h"

#include <string.h>

#include "unit.h"

static struct gt_options options;

static bool
parse(const char *flag, const char *value)
{
   const struct gt_option *option = gt_option_table;
   while (strcmp(option->flag, flag) != 0)
      option++;
   return option->parse(&options, value);
}

TEST(case_and_spacing_do_not_matter)
{
   assert_true(parse("sqtt", " Frame = 3 .. 7\r\n"));
   assert_int_equal(options.sqtt, GT_SQTT_FRAME);
   assert_int_equal(options.sqtt_ranges[0].first, 3);
   assert_int_equal(options.sqtt_ranges[0].last, 7);
   assert_true(parse("detail", "DRAW "));
   assert_int_equal(options.detail, GT_DETAIL_DRAW);
}

TEST(quantities_take_units)
{
   assert_true(parse("delay", "2.5"));
   assert_int_equal(options.delay_ns, 2500000000);
   assert_true(parse("delay", "50us"));
   assert_int_equal(options.delay_ns, 50000);
   assert_true(parse("duration", "40 ms"));
   assert_int_equal(options.duration_ns, 40000000);
   assert_true(parse("sqtt", "submit=1, 4..5"));
   assert_int_equal(options.sqtt_range_count, 2);
   assert_int_equal(options.sqtt_ranges[1].last, 5);
   assert_true(parse("sqtt", "Label = Shadow map*\r\n"));
   assert_string_equal(options.sqtt_text, "Shadow map*");

   assert_true(parse("sqtt-buffer", "1.5MiB"));
   assert_int_equal(options.sqtt_buffer_size, 3 << 19);
   assert_true(parse("sqtt-buffer", "5000"));
   assert_int_equal(options.sqtt_buffer_size, 8192);
}

TEST(bad_values_change_nothing)
{
   static const char *const bad[][2] = {
      {"sqtt", "frame=0"},
      {"sqtt", "frame"},
      {"sqtt", "submit=3..2"},
      {"sqtt", "submit=-1"},
      {"sqtt", "submit=1..3,3"},
      {"sqtt", "frame=1,"},
      {"sqtt", "label= "},
      {"sqtt", "file="},
      {"sqtt-limit", "0"},
      {"sqtt-instructions", "no"},
      {"sqtt-counters", "l2"},
      {"sqtt-code", "inside"},
      {"sqtt", "submit=1x"},
      {"frames", "1.."},
      {"frames", "99999999999999999999"},
      {"delay", "1,5"},
      {"delay", "99999999999min"},
      {"duration", "0"},
      {"detail", "drawing"},
      {"sqtt-buffer", "1K"},
      {"sqtt-buffer", "4096M"},
      {"output", ""},
   };
   static struct gt_options before;

   memcpy(&before, &options, sizeof(before));
   for (unsigned i = 0; i < sizeof(bad) / sizeof(*bad); i++) {
      assert_false(parse(bad[i][0], bad[i][1]));
      assert_memory_equal(&options, &before, sizeof(before));
   }
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(case_and_spacing_do_not_matter),
      cmocka_unit_test(quantities_take_units),
      cmocka_unit_test(bad_values_change_nothing),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
