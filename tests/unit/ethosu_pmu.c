/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "../fakes/ethosu/rig.h"
#include "unit.h"

#define CYCLES GT_ETHOSU_CYCLES_BIT

static struct gt_ethosu_pmu pmu;

static void
attach(unsigned product)
{
   make_npu(product);
   assert_int_equal(gt_ethosu_pmu_init(&pmu, &model_bus, &npu), GT_ETHOSU_OK);
}

/* Counter 0 and the cycle counter count every cycle. */
static void
attach_counting(unsigned product)
{
   attach(product);
   gt_ethosu_pmu_set_event(&pmu, 0, GT_ETHOSU_CYCLE);
   gt_ethosu_pmu_set_start_event(&pmu, GT_ETHOSU_CYCLE);
   gt_ethosu_pmu_enable_counters(&pmu, 1 | CYCLES);
   gt_ethosu_pmu_enable(&pmu);
}

static void
assert_counts(uint32_t count, uint64_t cycles)
{
   assert_int_equal(gt_ethosu_pmu_get_count(&pmu, 0), count);
   assert_int_equal(gt_ethosu_pmu_get_cycles(&pmu), cycles);
}

TEST(detects_the_product)
{
   for (const unsigned *product = products; *product; product++) {
      attach(*product);
      assert_int_equal(atoi(gt_ethosu_product_name(pmu.product) + strlen("Ethos-U")), *product);
      assert_int_equal(pmu.counter_count, *product == 85 ? 8 : 4);
      assert_int_equal(GT_ETHOSU_CONFIG_MACS(pmu.config), 256);

      start_reset();
      assert_int_equal(gt_ethosu_pmu_init(&pmu, &model_bus, &npu), GT_ETHOSU_IN_RESET);
   }
   assert_null(gt_ethosu_product_name(GT_ETHOSU_PRODUCT_COUNT));
}

TEST(reaches_memory_mapped_registers)
{
   static uint32_t registers[0x2000 / 4];

   memset(registers, 0xff, sizeof(registers));
   assert_int_equal(gt_ethosu_pmu_init(&pmu, &gt_ethosu_mmio, registers), GT_ETHOSU_NO_NPU);
   memset(registers, 0, sizeof(registers));
   assert_int_equal(gt_ethosu_pmu_init(&pmu, &gt_ethosu_mmio, registers), GT_ETHOSU_NO_NPU);

   registers[0] = 0x20007001;
   registers[0x28 / 4] = 3 << 28;
   assert_int_equal(gt_ethosu_pmu_init(&pmu, &gt_ethosu_mmio, registers),
                    GT_ETHOSU_UNKNOWN_PRODUCT);
   registers[0x28 / 4] = 2 << 28;
   assert_int_equal(gt_ethosu_pmu_init(&pmu, &gt_ethosu_mmio, registers), GT_ETHOSU_OK);

   gt_ethosu_pmu_set_event(&pmu, 7, GT_ETHOSU_EXT1_WR_STALL_LIMIT);
   assert_int_equal(registers[0x139c / 4], 671);
}

TEST(maps_every_event_both_ways)
{
   for (const unsigned *product = products; *product; product++) {
      unsigned known = 0;

      attach(*product);
      for (uint32_t number = 0; number <= GT_ETHOSU_ABSENT; number += number < 1024 ? 1 : 64511) {
         const enum gt_ethosu_event event = gt_ethosu_event_from_number(pmu.product, number);

         assert_int_equal(event != GT_ETHOSU_UNKNOWN_EVENT, has_event(&npu, number));
         if (event == GT_ETHOSU_UNKNOWN_EVENT)
            continue;

         const unsigned counter = known++ % pmu.counter_count;
         assert_int_equal(gt_ethosu_event_to_number(pmu.product, event), number);
         assert_int_equal(gt_ethosu_event_from_name(gt_ethosu_event_name(event)), event);
         assert_true(gt_ethosu_pmu_set_event(&pmu, counter, event));
         assert_int_equal(npu.pmu.events[counter], number);
         assert_int_equal(gt_ethosu_pmu_get_event(&pmu, counter), event);
      }
      assert_int_equal(known, *product == 85 ? 171 : 74);
   }
}

TEST(names_events_as_arm_does)
{
   static const struct {
      const char *name;
      uint32_t on_u55, on_u85;
   } rows[] = {
      {"NPU_ACTIVE", 35, 35},
      {"ETHOSU_PMU_AXI1_RD_DATA_BEAT_RECEIVED", 386, GT_ETHOSU_ABSENT},
      {"gt_ethosu_ext_rd_data_beat_received", GT_ETHOSU_ABSENT, 386},
      {"Wd_Parse_Stall_In_SC3", GT_ETHOSU_ABSENT, 111},
      {"ECC_SB1", 433, GT_ETHOSU_ABSENT},
      {"NPU_ACTIV", GT_ETHOSU_ABSENT, GT_ETHOSU_ABSENT},
      {"NPU_ACTIVES", GT_ETHOSU_ABSENT, GT_ETHOSU_ABSENT},
      {"ETHOSU_PMU_", GT_ETHOSU_ABSENT, GT_ETHOSU_ABSENT},
   };

   for (unsigned i = 0; i < sizeof(rows) / sizeof(rows[0]); i++) {
      const enum gt_ethosu_event event = gt_ethosu_event_from_name(rows[i].name);

      assert_int_equal(gt_ethosu_event_to_number(GT_ETHOSU_U55, event), rows[i].on_u55);
      assert_int_equal(gt_ethosu_event_to_number(GT_ETHOSU_U85, event), rows[i].on_u85);
   }
   assert_null(gt_ethosu_event_name(GT_ETHOSU_UNKNOWN_EVENT));
}

TEST(refuses_what_the_product_lacks)
{
   attach(55);
   const uint64_t accesses = npu.accesses;

   assert_false(gt_ethosu_pmu_set_event(&pmu, 4, GT_ETHOSU_CYCLE));
   assert_false(gt_ethosu_pmu_set_event(&pmu, 0, GT_ETHOSU_SRAM_ENABLED_CYCLES));
   assert_false(gt_ethosu_pmu_set_start_event(&pmu, GT_ETHOSU_UNKNOWN_EVENT));
   assert_false(gt_ethosu_pmu_set_stop_event(&pmu, GT_ETHOSU_ECC_AO_LUT));
   assert_false(gt_ethosu_pmu_set_count(&pmu, 4, 1));
   assert_int_equal(gt_ethosu_pmu_get_count(&pmu, 4), 0);
   assert_int_equal(gt_ethosu_pmu_get_event(&pmu, 4), GT_ETHOSU_UNKNOWN_EVENT);
   assert_int_equal(npu.accesses, accesses);
}

TEST(a_new_event_counts_on_all_ports)
{
   attach(85);
   npu.pmu.events[1] = 0x3000 | 130;
   npu.pmu.triggers = 0x50005000;

   assert_int_equal(gt_ethosu_pmu_get_event(&pmu, 1), GT_ETHOSU_SRAM_RD_DATA_BEAT_RECEIVED);
   gt_ethosu_pmu_set_event(&pmu, 1, GT_ETHOSU_EXT_RD_DATA_BEAT_RECEIVED);
   gt_ethosu_pmu_set_stop_event(&pmu, GT_ETHOSU_NPU_IDLE);
   assert_int_equal(npu.pmu.events[1], 386);
   assert_int_equal(npu.pmu.triggers, 0x00205000);
}

TEST(masks_set_and_clear_only_their_bits)
{
   for (const unsigned *product = products; *product; product++) {
      const uint32_t all = CYCLES | (*product == 85 ? 0xff : 0xf);

      attach(*product);
      gt_ethosu_pmu_enable_counters(&pmu, 0x5);
      gt_ethosu_pmu_enable_counters(&pmu, CYCLES);
      gt_ethosu_pmu_disable_counters(&pmu, 0x3);
      assert_int_equal(gt_ethosu_pmu_get_enabled_counters(&pmu), CYCLES | 0x4);

      gt_ethosu_pmu_enable_interrupts(&pmu, UINT32_MAX);
      gt_ethosu_pmu_disable_interrupts(&pmu, 0x2);
      assert_int_equal(gt_ethosu_pmu_get_enabled_interrupts(&pmu), all & ~0x2u);
      assert_int_equal(npu.pmu.interrupting, all & ~0x2u);

      npu.pmu.overflowed = all;
      gt_ethosu_pmu_clear_overflows(&pmu, 0xffffff01);
      assert_int_equal(gt_ethosu_pmu_get_overflows(&pmu), all & 0xfe);
   }
}

TEST(counting_needs_both_enables)
{
   for (const unsigned *product = products; *product; product++) {
      attach_counting(*product);
      assert_true(gt_ethosu_pmu_is_enabled(&pmu));
      model_advance(&npu, 10);
      assert_counts(10, 10);

      gt_ethosu_pmu_disable(&pmu);
      assert_false(gt_ethosu_pmu_is_enabled(&pmu));
      model_advance(&npu, 10);
      assert_counts(10, 10);

      gt_ethosu_pmu_enable(&pmu);
      gt_ethosu_pmu_disable_counters(&pmu, 1);
      model_advance(&npu, 10);
      assert_counts(10, 20);
   }
}

TEST(each_reset_clears_its_own_and_counting_goes_on)
{
   for (const unsigned *product = products; *product; product++) {
      attach_counting(*product);
      assert_true(gt_ethosu_pmu_set_count(&pmu, pmu.counter_count - 1, 77));
      assert_int_equal(gt_ethosu_pmu_get_count(&pmu, pmu.counter_count - 1), 77);
      model_advance(&npu, 10);

      gt_ethosu_pmu_reset_counts(&pmu);
      assert_int_equal(gt_ethosu_pmu_get_count(&pmu, pmu.counter_count - 1), 0);
      model_advance(&npu, 5);
      assert_counts(5, 15);

      gt_ethosu_pmu_reset_cycles(&pmu);
      model_advance(&npu, 1);
      assert_counts(6, 1);
   }
}

/* The carry falls before, between and after the accesses in turn. */
TEST(cycles_are_read_without_tearing)
{
   for (const unsigned *product = products; *product; product++) {
      const uint32_t page = *product == 85 ? 0x1000 : 0;
      unsigned torn = 0;

      attach_counting(*product);
      npu.cycles_per_access = 3;
      for (uint64_t start = 0x4fffffff0; start < 0x500000004; start++) {
         npu.pmu.cycles = start;
         const uint64_t cycles = gt_ethosu_pmu_get_cycles(&pmu);
         assert_in_range(cycles, start, npu.pmu.cycles);

         npu.pmu.cycles = start;
         const uint32_t low = model_read(&npu, page + 0x1a0);
         const uint64_t plainly = (uint64_t)model_read(&npu, page + 0x1a4) << 32 | low;
         torn += plainly > npu.pmu.cycles;
      }
      assert_int_equal(torn, 3);
   }
}

/* The model ends the test if they are written while enabled. */
TEST(cycles_are_written_while_stopped)
{
   for (const unsigned *product = products; *product; product++) {
      attach_counting(*product);
      npu.cycles_per_access = 3;
      gt_ethosu_pmu_set_cycles(&pmu, 0xabcd1234ffffffff);
      assert_int_equal(npu.pmu.cycles, 0x1234ffffffff);
      assert_int_equal(npu.pmu.enabled, 1 | CYCLES);

      gt_ethosu_pmu_disable_counters(&pmu, CYCLES);
      gt_ethosu_pmu_set_cycles(&pmu, 5);
      assert_int_equal(gt_ethosu_pmu_get_cycles(&pmu), 5);
      assert_int_equal(npu.pmu.enabled, 1);
   }
}

TEST(a_wrap_sets_its_flag_and_interrupts_if_asked)
{
   for (const unsigned *product = products; *product; product++) {
      attach_counting(*product);
      gt_ethosu_pmu_enable_interrupts(&pmu, CYCLES);
      gt_ethosu_pmu_set_count(&pmu, 0, UINT32_MAX);
      gt_ethosu_pmu_set_cycles(&pmu, GT_ETHOSU_MAX_CYCLES - 5);

      model_advance(&npu, 3);
      assert_int_equal(gt_ethosu_pmu_get_overflows(&pmu), 1);
      assert_int_equal(gt_ethosu_pmu_get_status(&pmu), 0);

      model_advance(&npu, 4);
      assert_counts(6, 1);
      assert_int_equal(gt_ethosu_pmu_get_overflows(&pmu), 1 | CYCLES);
      assert_true(gt_ethosu_pmu_get_status(&pmu) & GT_ETHOSU_STATUS_PMU_IRQ);
   }
}

TEST(increments_by_software)
{
   for (const unsigned *product = products; *product; product++) {
      attach_counting(*product);
      gt_ethosu_pmu_set_count(&pmu, 2, UINT32_MAX);
      gt_ethosu_pmu_set_cycles(&pmu, UINT32_MAX);

      gt_ethosu_pmu_increment(&pmu, ~0x2u);
      assert_counts(1, UINT64_C(1) << 32);
      assert_int_equal(npu.pmu.counts[1], 0);
      assert_int_equal(npu.pmu.counts[2], 0);
      assert_int_equal(npu.pmu.counts[pmu.counter_count - 1], 1);
      assert_int_equal(npu.pmu.overflowed, 0x4);
      assert_int_equal(npu.pmu.enabled, 1 | CYCLES);

      gt_ethosu_pmu_set_cycles(&pmu, GT_ETHOSU_MAX_CYCLES);
      gt_ethosu_pmu_increment(&pmu, CYCLES);
      assert_counts(1, 0);
      assert_int_equal(npu.pmu.overflowed, 0x4 | CYCLES);

      /* The counter stands still after the two accesses that pause it. The others go on. */
      const uint64_t start = npu.time;
      npu.cycles_per_access = 10;
      gt_ethosu_pmu_increment(&pmu, 1);
      assert_int_equal(npu.pmu.counts[0], 1 + 2 * 10 + 1);
      assert_int_equal(npu.pmu.cycles, npu.time - start);
   }
}

TEST(cycles_run_from_the_start_event_to_the_stop_event)
{
   for (const unsigned *product = products; *product; product++) {
      attach_counting(*product);
      assert_true(gt_ethosu_pmu_set_stop_event(&pmu, GT_ETHOSU_NPU_IDLE));
      assert_true(gt_ethosu_pmu_set_start_event(&pmu, GT_ETHOSU_NPU_ACTIVE));
      assert_int_equal(gt_ethosu_pmu_get_start_event(&pmu), GT_ETHOSU_NPU_ACTIVE);
      assert_int_equal(gt_ethosu_pmu_get_stop_event(&pmu), GT_ETHOSU_NPU_IDLE);

      model_advance(&npu, 100);
      start_job(OP_WAIT, OP_STOP);
      model_advance(&npu, COMMAND_CYCLES);
      assert_int_equal(gt_ethosu_pmu_get_stream_position(&pmu), 4);
      assert_int_equal(gt_ethosu_pmu_get_status(&pmu), GT_ETHOSU_STATUS_RUNNING);

      model_advance(&npu, COMMAND_CYCLES + 100);
      assert_counts(2 * COMMAND_CYCLES + 200, 2 * COMMAND_CYCLES);
      assert_true(gt_ethosu_pmu_get_status(&pmu) & GT_ETHOSU_STATUS_STREAM_END);
   }
}

TEST(the_stream_gates_counting_if_allowed)
{
   for (unsigned allowed = 0; allowed < 2; allowed++) {
      attach_counting(65);
      gt_ethosu_pmu_set_stream_gating(&pmu, allowed);
      gt_ethosu_pmu_reset_counts(&pmu);

      start_job(OP_PMU_OFF, OP_WAIT, OP_PMU_ON, OP_STOP);
      model_advance(&npu, 4 * COMMAND_CYCLES);
      assert_int_equal(gt_ethosu_pmu_get_cycles(&pmu), (allowed ? 2 : 4) * COMMAND_CYCLES);
   }
}

TEST(an_idle_npu_stops_without_its_clock_and_forgets_without_power)
{
   attach_counting(55);
   model_advance(&npu, 10);

   model_write(&npu, 0x008, 0x4);
   model_advance(&npu, 10);
   assert_counts(10, 10);

   model_write(&npu, 0x008, 0xc);
   model_advance(&npu, 10);
   assert_counts(0, 0);
   assert_false(gt_ethosu_pmu_is_enabled(&pmu));
   assert_int_equal(gt_ethosu_pmu_get_event(&pmu, 0), GT_ETHOSU_NO_EVENT);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(detects_the_product),
      cmocka_unit_test(reaches_memory_mapped_registers),
      cmocka_unit_test(maps_every_event_both_ways),
      cmocka_unit_test(names_events_as_arm_does),
      cmocka_unit_test(refuses_what_the_product_lacks),
      cmocka_unit_test(a_new_event_counts_on_all_ports),
      cmocka_unit_test(masks_set_and_clear_only_their_bits),
      cmocka_unit_test(counting_needs_both_enables),
      cmocka_unit_test(each_reset_clears_its_own_and_counting_goes_on),
      cmocka_unit_test(cycles_are_read_without_tearing),
      cmocka_unit_test(cycles_are_written_while_stopped),
      cmocka_unit_test(a_wrap_sets_its_flag_and_interrupts_if_asked),
      cmocka_unit_test(increments_by_software),
      cmocka_unit_test(cycles_run_from_the_start_event_to_the_stop_event),
      cmocka_unit_test(the_stream_gates_counting_if_allowed),
      cmocka_unit_test(an_idle_npu_stops_without_its_clock_and_forgets_without_power),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
