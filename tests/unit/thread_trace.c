/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "formats/rgp/stream.h"
#include "unit.h"

/* A prefix with no token would hold the decoder in place for ever. */
TEST(every_prefix_has_a_token)
{
   for (unsigned number = 8; number <= 12; number++) {
      const struct tt_generation *generation = tt_generation_find(number);

      for (unsigned byte = 0; byte < 256; byte++) {
         unsigned matches = 0;

         for (const struct tt_format *format = generation->formats[0]; format->bits; format++)
            matches += byte % (1u << format->prefix_bits) == format->prefix;
         assert_int_equal(matches, 1);
      }
   }
}

TEST(a_curve_follows_a_clock_that_changes_its_rate)
{
   struct tt_curve curve = {.slope = 1};

   /* Each reading is up to 9 late. */
   for (int x = 0; x <= 20000; x += 10) {
      const double y = x < 10000 ? x : 10000 + 2 * (x - 10000);
      tt_curve_add(&curve, (struct tt_point){x, y + random_below(10)}, 1000);
   }

   assert_int_equal(curve.points.count, 21);
   assert_true(fabs(tt_curve_at(&curve, 5500) - 5500) < 10);
   assert_true(fabs(tt_curve_at(&curve, 15500) - 21000) < 10);
   assert_true(fabs(tt_curve_at(&curve, -500) + 500) < 10);

   tt_curve_add(&curve, (struct tt_point){50000, 0}, 1000);
   assert_true(tt_curve_at(&curve, 50000) > tt_curve_at(&curve, 20000));
   gt_array_finish(&curve.points);
}

/* On GFX11: one wave for 40,000 cycles, and a second one for the later half. */
TEST(occupancy_keeps_its_area_as_steps_double)
{
   static const uint8_t tokens[] = {
      0x91, 0x01, 0,    0,    0, 0, 0, 0, /* header */
      0x0c, 0,    0,    0,                /* slot 0 starts */
      0x01, 0,    0xe2, 0x04, 0, 0,       /* 20,000 cycles */
      0x0c, 0x20, 0,    0,                /* slot 1 starts */
      0x01, 0,    0xe2, 0x04, 0, 0,       /* 20,000 cycles */
      0x15, 0,    0x50, 0x01, 8,          /* both end */
   };
   const struct input input = {"tokens", tokens, sizeof(tokens)};
   const struct tt_payload payload = {.bytes = {tokens, sizeof(tokens)}, .size = sizeof(tokens)};
   struct tt_stream stream;
   double area = 0;

   tt_stream_init(&stream, &input, &payload, NULL);
   for (unsigned i = 0; i < stream.step_count; i++)
      area += stream.occupancy[i] * (double)stream.step_cycles;

   assert_int_equal(stream.last_wave_end, 40000);
   assert_int_equal(stream.unfinished_waves, 0);
   assert_true(area == 60000);
   assert_true(stream.occupancy[0] == 1 && stream.occupancy[stream.step_count - 2] == 2);
   tt_stream_finish(&stream);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_prefix_has_a_token),
      cmocka_unit_test(a_curve_follows_a_clock_that_changes_its_rate),
      cmocka_unit_test(occupancy_keeps_its_area_as_steps_double),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
