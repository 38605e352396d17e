/* SPDX-License-Identifier: MIT */
#include "amd/code_object.h"
#include "amd/pm4.h"
#include "amd/registers.h"
#include "unit.h"

TEST(shaders_far_apart_or_overlapping_share_no_object)
{
   struct amd_shader shaders[] = {{.address = 0x1000, .size = 0x104}, {.address = 0x1200}};

   assert_true(amd_shaders_are_adjacent(shaders, 2));
   shaders[1].address = 0x1100;
   assert_false(amd_shaders_are_adjacent(shaders, 2));
   shaders[1].address = 0x11200;
   assert_false(amd_shaders_are_adjacent(shaders, 2));
}

static uint32_t
find(const uint32_t *dwords, uint32_t count, uint32_t reg)
{
   uint32_t value = 0;
   return pm4_find_shader_register(dwords, count, reg, &value) ? value : UINT32_MAX;
}

TEST(a_shader_register_is_found_in_every_kind_of_packet)
{
   /* clang-format off */
   static const uint32_t stream[] = {
      PM4_NOP,
      0xc0027600, 0x007, 1, 2,                  /* 0xb01c and 0xb020 */
      0xc0017600, 0x008, 3,                     /* again, as for a prologue */
      0xc003ba04, 0x089, 4, 0x109, 5,           /* pairs */
      0xc003bb04, 2, 0x020c0048, 6, 7,          /* packed pairs */
      0xc0027600, 0x0c8,                        /* cut short */
   };
   /* clang-format on */
   const uint32_t count = sizeof(stream) / sizeof(*stream);

   assert_int_equal(find(stream, count, SPI_SHADER_PGM_LO_PS), 2);
   assert_int_equal(find(stream, count, GFX12_SPI_SHADER_PGM_LO_LS), 5);
   assert_int_equal(find(stream, count, SPI_SHADER_PGM_LO_VS), 6);
   assert_int_equal(find(stream, count, COMPUTE_PGM_LO), 7);
   assert_int_equal(find(stream, count, SPI_SHADER_PGM_LO_ES), UINT32_MAX);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(shaders_far_apart_or_overlapping_share_no_object),
      cmocka_unit_test(a_shader_register_is_found_in_every_kind_of_packet),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
