/* SPDX-License-Identifier: MIT */
#include "formats/intel/blob.h"
#include "unit.h"

#define LINE_BYTES (6u << 20)

static size_t released_bytes;

/* Takes the place of the one in formats/input.c. */
void
input_release(const struct input *input, const void *from, size_t size)
{
   assert_ptr_equal(from, input->data + released_bytes);
   assert_in_range(size, 1, input->size - released_bytes);
   released_bytes += size;
}

/* To see where a buffer ends, its reader looks through the next line and then goes back. */
TEST(bytes_are_released_once_and_in_order)
{
   char *text = malloc(3 * (size_t)LINE_BYTES);
   struct line_reader lines;
   struct blob blob = {BLOB_ASCII85};
   struct text_span line;
   unsigned count = 0;

   assert_non_null(text);
   memset(text, '{', 3 * (size_t)LINE_BYTES);
   text[LINE_BYTES / 2] = text[2 * (size_t)LINE_BYTES] = '\n';

   const struct input input = {"", (uint8_t *)text, 3 * (size_t)LINE_BYTES};
   line_reader_init(&lines, &input);
   for (; line_reader_next(&lines, &line); count++)
      blob_take_text(&blob, line, &lines);

   assert_int_equal(count, 3);
   assert_true(released_bytes > 2 * (size_t)LINE_BYTES);
   free(text);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {cmocka_unit_test(bytes_are_released_once_and_in_order)};
   return cmocka_run_group_tests(tests, NULL, NULL);
}
