/* SPDX-License-Identifier: MIT */

/* The quick ways of encoding give the bytes of the plain ones. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "trace/encode.h"

static void
check(uint64_t number)
{
   uint8_t plain[128], quick[128], *plain_end = plain, *quick_end = quick;
   char text[PB_MAX_TEXT];

   snprintf(text, sizeof(text), "%" PRIu64, number);
   pb_varint(&plain_end, number);
   pb_text(&plain_end, 2, text);
   pb_text(&plain_end, 1, text);

   if (number >> PB_LOW_BITS)
      pb_varint_low(&quick_end, number);
   pb_varint(&quick_end, number >> PB_LOW_BITS ? number >> PB_LOW_BITS : number);
   pb_decimal(&quick_end, 2, number);
   pb_literal(&quick_end, 1, text);

   assert_int_equal(quick_end - quick, plain_end - plain);
   assert_memory_equal(quick, plain, plain_end - plain);
}

static void
every_length(void **state)
{
   for (uint64_t i = 0, ten = 1; i < 64; i++, ten *= 10) {
      for (int offset = -1; offset <= 1; offset++) {
         check((1ull << i) + offset);
         check(ten + offset);
      }
   }
   check(UINT64_MAX);
}

static void
every_group_of_four_digits(void **state)
{
   for (uint64_t i = 0; i < 10000; i++) {
      check(i);
      check(i * 1000100010001);
      check(i * 0x9e3779b97f4a7c15 >> i % 64);
   }
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_length),
      cmocka_unit_test(every_group_of_four_digits),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
