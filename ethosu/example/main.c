/* SPDX-License-Identifier: MIT */

/* Runs two command streams in turn, and prints their counters on the console. */
#include "board.h"
#include "driver.h"
#include "gt_ethosu_trace.h"

#define SAMPLE_HZ 10000
#define ROUNDS 3

/* In place of what Vela would compile: streams that only wait. */
#define KERNEL_WAIT 0x00000012
#define STOP 0xffff0000

static const _Alignas(16) uint32_t short_stream[] = {KERNEL_WAIT, STOP};
static const _Alignas(16) uint32_t long_stream[] = {
   KERNEL_WAIT, KERNEL_WAIT, KERNEL_WAIT, KERNEL_WAIT, STOP,
};

static char wake_word[] = "wake word", command[] = "command";

static struct gt_ethosu_trace trace;

static void
write_line(void *user, const char *line)
{
   (void)user;
   board_print(line);
}

static uint64_t
now(void *user)
{
   (void)user;
   return board_ticks();
}

void
ethosu_inference_begin(struct ethosu_driver *driver, void *user)
{
   (void)driver;
   gt_ethosu_trace_begin(&trace, user);
}

void
ethosu_inference_end(struct ethosu_driver *driver, void *user)
{
   (void)driver;
   (void)user;
   gt_ethosu_trace_end(&trace);
}

void
on_timer(void)
{
   gt_ethosu_trace_sample(&trace);
}

int
main(void)
{
   static struct gt_ethosu_record records[64];
   static struct gt_ethosu_trace_config config = {
      .npu_hz = BOARD_HZ,
      .records = records,
      .record_count = sizeof(records) / sizeof(records[0]),
      .write = write_line,
      .now = now,
      .clock_mask = UINT32_MAX,
      .clock_hz = BOARD_HZ,
   };
   config.device = board_npu;
   config.bus = board_npu_bus;

   const enum gt_ethosu_result result = gt_ethosu_trace_init(&trace, &config);
   if (result != GT_ETHOSU_OK) {
      board_print("Cannot measure: ");
      board_print(gt_ethosu_result_text(result));
      board_print("\n");
      return 1;
   }

   board_print("Found an ");
   board_print(gt_ethosu_product_name(trace.pmu.product));
   board_print("\n");
   board_start_timer(BOARD_HZ / SAMPLE_HZ);

   for (unsigned round = 0; round < ROUNDS; round++) {
      const bool finished = driver_run(short_stream, sizeof(short_stream), wake_word) &&
                            driver_run(long_stream, sizeof(long_stream), command);

      gt_ethosu_trace_print(&trace);
      board_print(finished ? "Round finished\n" : "Round failed\n");
      if (!finished)
         return 1;
   }
   return 0;
}
