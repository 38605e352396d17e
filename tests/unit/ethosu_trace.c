/* SPDX-License-Identifier: MIT */
#include "ethosu/gt_ethosu_trace.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "../fakes/ethosu/rig.h"
#include "unit.h"

#define WRAP (UINT64_C(1) << 32)

static struct gt_ethosu_trace trace;
static struct gt_ethosu_trace_config config;
static struct gt_ethosu_record records[64];

/* What was printed, without marks and checksums. */
static char lines[256][256];
static unsigned line_count;

static void
keep_line(void *user, const char *line)
{
   const int length = (int)strcspn(line, "*");
   char ending[16];

   assert_ptr_equal(user, &npu);
   snprintf(ending, sizeof(ending), "*%08lx\n", crc32(0, (const Bytef *)line, length));
   assert_string_equal(line + length, ending);
   assert_memory_equal(line, "@gtu1 ", 6);
   snprintf(lines[line_count++], sizeof(lines[0]), "%.*s", length - 6, line + 6);
}

static uint64_t
model_time(void *user)
{
   return npu.time & (config.clock_mask ? config.clock_mask : UINT64_MAX);
}

static void
attach(unsigned product, uint32_t record_count)
{
   make_npu(product);
   line_count = 0;
   config = (struct gt_ethosu_trace_config){
      .device = &npu,
      .bus = &model_bus,
      .npu = 3,
      .npu_hz = 0x500,
      .records = records,
      .record_count = record_count,
      .write = keep_line,
      .now = model_time,
      .clock_hz = 0x600,
      .user = &npu,
   };
   memset(&trace, 0xa5, sizeof(trace));
   assert_int_equal(gt_ethosu_trace_init(&trace, &config), GT_ETHOSU_OK);
}

struct ending {
   uint64_t time, cycles, first_count;
   unsigned status, flags, samples, dropped;
};

static struct ending
print_and_read_end(void)
{
   struct ending end;

   gt_ethosu_trace_print(&trace);
   assert_int_equal(sscanf(lines[line_count - 1],
                           "E 3 %*x %" SCNx64 " %*x %" SCNx64 " %" SCNx64 "%*s %x %x %x %x",
                           &end.time, &end.cycles, &end.first_count, &end.status, &end.flags,
                           &end.samples, &end.dropped),
                    7);
   return end;
}

/* Later releases must go on reading exactly this. */
TEST(prints_version_1)
{
   attach(65, 8);
   model_advance(&npu, 0xabc);

   gt_ethosu_trace_begin(&trace, "wake word");
   model_advance(&npu, 0x10);
   start_job(OP_WAIT, OP_STOP);
   model_advance(&npu, 0x700);
   gt_ethosu_trace_sample(&trace);
   model_advance(&npu, 0x600);
   gt_ethosu_trace_end(&trace);
   assert_int_equal(line_count, 0);
   assert_false(gt_ethosu_pmu_is_enabled(&trace.pmu));

   /* In 16 cycles, the model has 10 of event 0x82, 4 of 0x87 and 2 of 0x182. */
   gt_ethosu_trace_print(&trace);
   assert_int_equal(line_count, 3);
   assert_string_equal(lines[0], "B 3 0 abc 600 500 10000008 23,82,87,182 wake word");
   assert_string_equal(lines[1], "S 3 0 710 4 710 700,460,1c0,e0");
   assert_string_equal(lines[2], "E 3 0 d10 8 d10 c80,7d0,320,190 22 0 1 0");
}

TEST(programs_the_counters_whatever_they_held)
{
   for (const unsigned *product = products; *product; product++) {
      attach(*product, 2);

      for (unsigned run = 0; run < 4; run++) {
         reset_and_power();
         if (run % 2) {
            npu.pmu = (struct model_pmu){
               .control = 0x9,
               .enabled = 0x8000000f,
               .overflowed = 0x8000000f,
               .interrupting = 0x8000000f,
               .triggers = 32 << 16 | 35,
               .counts = {7, 7, 7, 7},
               .cycles = 7,
               .masked = true,
            };
         }
         gt_ethosu_trace_begin(&trace, NULL);
         assert_int_equal(npu.pmu.interrupting, 0);
         start_job(OP_PMU_OFF, OP_STOP);
         model_advance(&npu, 5000);
         gt_ethosu_trace_end(&trace);

         const struct ending end = print_and_read_end();
         assert_int_equal(end.cycles, 5000);
         assert_int_equal(end.first_count, 2 * COMMAND_CYCLES);
         assert_int_equal(end.flags, 0);
      }
   }
}

TEST(changes_events_between_inferences)
{
   static const enum gt_ethosu_event stalls[5] = {GT_ETHOSU_WD_STALLED, GT_ETHOSU_ECC_SB1};
   static const enum gt_ethosu_event of_u85[] = {GT_ETHOSU_CYCLE, GT_ETHOSU_ECC_AO_CB};

   attach(55, 8);
   gt_ethosu_trace_begin(&trace, "a*b@c\n\xc3\xa9 and then much more than fits into a name");
   assert_true(gt_ethosu_trace_set_events(&trace, stalls, 2));
   assert_false(gt_ethosu_trace_set_events(&trace, stalls, 0));
   assert_false(gt_ethosu_trace_set_events(&trace, stalls, 5));
   assert_false(gt_ethosu_trace_set_events(&trace, of_u85, 2));
   gt_ethosu_trace_end(&trace);

   config.now = NULL;
   gt_ethosu_trace_begin(&trace, "");
   gt_ethosu_trace_end(&trace);
   gt_ethosu_trace_print(&trace);

   assert_string_equal(lines[0], "B 3 0 0 0 500 8 23,82,87,182 a_b_c___ and then much more than "
                                 "fits in");
   assert_string_equal(lines[1], "E 3 0 0 0 0 0,0,0,0 0 0 0 0");
   assert_string_equal(lines[2], "B 3 1 0 0 500 8 51,1b1");
   assert_string_equal(lines[3], "E 3 1 0 0 0 0,0 0 0 0 0");
}

static struct ending
run_long_job(uint64_t cycles, uint64_t sample_period)
{
   npu.cycles_per_command = cycles;
   gt_ethosu_trace_begin(&trace, NULL);
   start_job(OP_STOP);
   for (; cycles > sample_period; cycles -= sample_period) {
      model_advance(&npu, sample_period);
      gt_ethosu_trace_sample(&trace);
   }
   model_advance(&npu, cycles);
   gt_ethosu_trace_end(&trace);
   return print_and_read_end();
}

TEST(widens_counts_cycles_and_the_clock)
{
   for (const unsigned *product = products; *product; product++) {
      const uint64_t cycles = GT_ETHOSU_MAX_CYCLES + 3 * WRAP + 5;

      attach(*product, 4);
      config.clock_mask = UINT32_MAX;
      const struct ending end = run_long_job(cycles, WRAP / 4 + 12345);

      assert_int_equal(end.cycles, cycles);
      assert_int_equal(end.first_count, cycles);
      assert_int_equal(end.time, cycles);
      assert_int_equal(end.flags, 0);
      assert_int_equal(end.samples, 2);
      assert_int_equal(end.dropped, cycles / (WRAP / 4 + 12345) - 2);
   }
}

TEST(without_samples_one_wrap_is_exact_and_more_are_flagged)
{
   attach(55, 2);
   struct ending end = run_long_job(WRAP + 9, UINT64_MAX);
   assert_int_equal(end.first_count, WRAP + 9);
   assert_int_equal(end.flags, 0);

   end = run_long_job(2 * WRAP - 1, UINT64_MAX);
   assert_int_equal(end.first_count, 2 * WRAP - 1);
   assert_int_equal(end.flags, 0);

   end = run_long_job(2 * WRAP + 9, UINT64_MAX);
   assert_int_equal(end.first_count, WRAP + 9);
   assert_int_equal(end.flags, GT_ETHOSU_COUNTS_LOW);

   /* There, an event can come several times a cycle. */
   attach(85, 2);
   assert_int_equal(run_long_job(WRAP + 9, UINT64_MAX).flags, GT_ETHOSU_COUNTS_LOW);
}

TEST(all_counters_cover_the_same_cycles)
{
   attach(85, 2);
   gt_ethosu_trace_set_events(&trace, (const enum gt_ethosu_event[]){GT_ETHOSU_CYCLE, 0}, 2);
   npu.cycles_per_access = 7;

   const struct ending end = run_long_job(1000, UINT64_MAX);
   assert_true(end.cycles > 1000);
   assert_int_equal(end.first_count, end.cycles);
}

TEST(a_wrap_at_any_point_of_a_sample_counts_once)
{
   for (uint64_t before_wrap = 0; before_wrap < 40; before_wrap++) {
      attach(55, 8);
      npu.cycles_per_command = WRAP + 1000;
      gt_ethosu_trace_begin(&trace, NULL);
      start_job(OP_STOP);
      model_advance(&npu, WRAP / 2);
      gt_ethosu_trace_sample(&trace);
      model_advance(&npu, WRAP / 2 - before_wrap);

      npu.cycles_per_access = 1;
      gt_ethosu_trace_sample(&trace);
      gt_ethosu_trace_sample(&trace);
      model_advance(&npu, 2000);
      gt_ethosu_trace_end(&trace);
      assert_int_equal(print_and_read_end().first_count, WRAP + 1000);
   }
}

TEST(flags_counts_that_were_lost)
{
   enum {
      RESET_MIDWAY,
      BEGUN_IN_RESET,
      POWERED_OFF,
      NEVER_ENDED,
      CASES
   };

   for (unsigned how = 0; how < CASES; how++) {
      attach(85, 8);
      if (how == BEGUN_IN_RESET)
         start_reset();
      gt_ethosu_trace_begin(&trace, NULL);
      model_advance(&npu, 1000);
      gt_ethosu_trace_sample(&trace);

      if (how == RESET_MIDWAY)
         reset_and_power();
      if (how == POWERED_OFF)
         model_write(&npu, 0x008, 0xc);
      model_advance(&npu, 1000);

      if (how == NEVER_ENDED) {
         gt_ethosu_trace_begin(&trace, NULL);
         gt_ethosu_trace_print(&trace);
         assert_memory_equal(lines[--line_count], "B 3 1 ", 6);
      } else {
         gt_ethosu_trace_end(&trace);
      }

      const struct ending end = print_and_read_end();
      assert_int_equal(end.flags, GT_ETHOSU_COUNTS_LOST);
      assert_int_equal(end.cycles, how == BEGUN_IN_RESET ? 0 : 1000);
   }
}

TEST(counts_the_inferences_that_found_no_room)
{
   attach(55, 5);

   for (size_t round = 0; round < 4; round++) {
      for (unsigned i = 0; i < 5; i++) {
         gt_ethosu_trace_begin(&trace, NULL);
         gt_ethosu_trace_end(&trace);
      }
      gt_ethosu_trace_print(&trace);
      gt_ethosu_trace_print(&trace);

      assert_int_equal(line_count, 5 * (round + 1));
      for (size_t i = 0; i < 4; i++) {
         assert_int_equal(lines[5 * round + i][0], "BE"[i % 2]);
         assert_int_equal(lines[5 * round + i][4], '0' + 2 * round + i / 2);
      }
      assert_string_equal(lines[line_count - 1], "D 3 3");
   }
}

/* The NPU may have no power then. */
TEST(touches_no_register_outside_an_inference)
{
   attach(55, 8);
   gt_ethosu_trace_begin(&trace, NULL);
   gt_ethosu_trace_end(&trace);
   const uint64_t accesses = npu.accesses;

   gt_ethosu_trace_sample(&trace);
   gt_ethosu_trace_end(&trace);
   gt_ethosu_trace_print(&trace);
   assert_int_equal(npu.accesses, accesses);
   assert_int_equal(line_count, 2);
}

static uint32_t
read_then_interrupt(void *device, uint32_t offset)
{
   const uint32_t value = model_read(device, offset);

   gt_ethosu_trace_sample(&trace);
   return value;
}

static void
keep_line_then_interrupt(void *user, const char *line)
{
   keep_line(user, line);
   gt_ethosu_trace_sample(&trace);
}

TEST(a_sample_may_interrupt_any_call)
{
   static const struct gt_ethosu_bus bus = {.read = read_then_interrupt, .write = model_write};

   attach(55, 4);
   config.bus = &bus;
   config.write = keep_line_then_interrupt;
   assert_int_equal(gt_ethosu_trace_init(&trace, &config), GT_ETHOSU_OK);

   gt_ethosu_trace_begin(&trace, NULL);
   gt_ethosu_trace_sample(&trace);
   gt_ethosu_trace_print(&trace);
   assert_int_equal(line_count, 2);

   gt_ethosu_trace_end(&trace);
   assert_int_equal(print_and_read_end().samples, 3);
   assert_int_equal(line_count, 5);
}

TEST(does_nothing_after_a_failed_init)
{
   static uint32_t nothing[16];

   for (unsigned i = 0; i < 7; i++) {
      attach(55, 8);
      config.record_count = i == 0 ? 1 : 8;
      config.records = i == 1 ? NULL : records;
      config.write = i == 2 ? NULL : keep_line;
      config.npu = i == 3 ? GT_ETHOSU_MAX_NPUS : 0;
      config.clock_hz = i != 4;
      config.clock_mask = i == 5 ? 32 : 0;
      config.bus = NULL;
      config.device = nothing;
      assert_int_equal(gt_ethosu_trace_init(&trace, &config),
                       i < 6 ? GT_ETHOSU_BAD_ARGUMENT : GT_ETHOSU_NO_NPU);

      const uint64_t accesses = npu.accesses;
      assert_false(gt_ethosu_trace_set_events(&trace, (const enum gt_ethosu_event[]){0}, 1));
      gt_ethosu_trace_begin(&trace, NULL);
      gt_ethosu_trace_sample(&trace);
      gt_ethosu_trace_end(&trace);
      gt_ethosu_trace_print(&trace);
      assert_int_equal(line_count, 0);
      assert_int_equal(npu.accesses, accesses);
   }
}

/* For the sanitizer to watch the line's buffer. */
TEST(the_longest_line_fits)
{
   attach(85, 2);
   gt_ethosu_trace_begin(&trace, NULL);
   gt_ethosu_trace_end(&trace);
   memset(&records[1], 0xff, sizeof(records[1]));
   records[1].kind = 'E';
   records[1].count = 8;

   assert_int_equal(print_and_read_end().first_count, UINT64_MAX);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(prints_version_1),
      cmocka_unit_test(programs_the_counters_whatever_they_held),
      cmocka_unit_test(changes_events_between_inferences),
      cmocka_unit_test(widens_counts_cycles_and_the_clock),
      cmocka_unit_test(without_samples_one_wrap_is_exact_and_more_are_flagged),
      cmocka_unit_test(all_counters_cover_the_same_cycles),
      cmocka_unit_test(a_wrap_at_any_point_of_a_sample_counts_once),
      cmocka_unit_test(flags_counts_that_were_lost),
      cmocka_unit_test(counts_the_inferences_that_found_no_room),
      cmocka_unit_test(touches_no_register_outside_an_inference),
      cmocka_unit_test(a_sample_may_interrupt_any_call),
      cmocka_unit_test(does_nothing_after_a_failed_init),
      cmocka_unit_test(the_longest_line_fits),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
