/* SPDX-License-Identifier: MIT */
#include "core/shader.h"

#include <stdlib.h>
#include <string.h>

#include "count.comp.h"
#include "triangle.frag.h"
#include "unit.h"

#define WORDS(code) (sizeof(code) / sizeof(*(code)))

TEST(reads_the_default_and_the_specialised_size)
{
   const VkSpecializationInfo width = {1, &(VkSpecializationMapEntry){7, 4, 4}, 8,
                                       (uint32_t[]){0, 32}};
   const size_t kept = spirv_words_to_keep(count_comp, WORDS(count_comp));
   uint32_t size[3] = {0};

   assert_in_range(kept, 1, WORDS(count_comp) - 1);
   spirv_workgroup_size(count_comp, kept, "other", NULL, size);
   assert_memory_equal(size, ((uint32_t[]){0, 0, 0}), sizeof(size));
   spirv_workgroup_size(count_comp, kept, "main", NULL, size);
   assert_memory_equal(size, ((uint32_t[]){1, 2, 1}), sizeof(size));
   spirv_workgroup_size(count_comp, kept, "main", &width, size);
   assert_memory_equal(size, ((uint32_t[]){32, 2, 1}), sizeof(size));
}

TEST(keeps_nothing_of_a_graphics_shader)
{
   assert_int_equal(spirv_words_to_keep(triangle_frag, WORDS(triangle_frag)), 0);
}

/* Each copy is just long enough, so that the address sanitizer sees any overrun. */
TEST(stays_inside_cut_and_damaged_code)
{
   for (unsigned round = 0; round < 20000; round++) {
      const size_t words = 1 + random_below(WORDS(count_comp));
      uint32_t *code = memcpy(malloc(words * sizeof(*code)), count_comp, words * sizeof(*code));
      uint32_t size[3];

      code[random_below(words)] ^= 1u << random_below(32);
      assert_in_range(spirv_words_to_keep(code, words), 0, words);
      spirv_workgroup_size(code, words, "main", NULL, size);
      free(code);
   }
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_the_default_and_the_specialised_size),
      cmocka_unit_test(keeps_nothing_of_a_graphics_shader),
      cmocka_unit_test(stays_inside_cut_and_damaged_code),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
