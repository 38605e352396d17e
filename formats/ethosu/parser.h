/* SPDX-License-Identifier: MIT */

/* What the formats' parsers share. Each is shown every line, and keeps its own state. */
#pragma once

#include "formats/ethosu/log.h"
#include "util/array.h"

/* Of a longer line, this much of its end is read. */
#define MAX_LINE 1024

struct ethosu_line {
   uint64_t number;
   bool is_whole; /* false for a last line with no line end */
   char text[2 * MAX_LINE + 1], lower_case[2 * MAX_LINE + 1];
};

struct own_npu {
   enum {
      NPU_NOT_SEEN,
      NPU_BETWEEN, /* inference `number` has ended */
      NPU_INSIDE,
      NPU_SKIPPING, /* through one that is already counted as lost */
   } state;
   uint64_t number;
   unsigned counter_count;
   struct ethosu_inference inference;
   GT_ARRAY(struct ethosu_reading) samples;
};

/* One of another program's, while its lines come in. */
struct ethosu_readout {
   struct ethosu_inference inference;
   unsigned next_counter;
   bool has_cycles, has_names;
   bool cycles_come_last;
};

struct ethosu_parser {
   const char *path;
   const struct ethosu_visitor *visitor; /* NULL while recognising */
   struct ethosu_losses losses;
   bool has_found, has_failed;

   struct ethosu_line line;
   struct own_npu npus[GT_ETHOSU_MAX_NPUS];
   struct ethosu_readout report, last_report, kit, stack;

   /* As last announced, for the read-outs that do not say. */
   enum gt_ethosu_product product;
   uint32_t macs;
   bool kit_overflowed, has_seen_stack;
};

/* Each parse function returns whether the line was one of its format. */
bool ethosu_own_lines_parse(struct ethosu_parser *parser);
void ethosu_own_lines_finish(struct ethosu_parser *parser);
bool ethosu_pmu_report_parse(struct ethosu_parser *parser);
void ethosu_pmu_report_finish(struct ethosu_parser *parser);
bool ethosu_kit_parse(struct ethosu_parser *parser);
void ethosu_kit_finish(struct ethosu_parser *parser);
bool ethosu_linux_stack_parse(struct ethosu_parser *parser);
void ethosu_linux_stack_finish(struct ethosu_parser *parser);

void ethosu_deliver(struct ethosu_parser *parser, const struct ethosu_inference *inference);
void ethosu_count_damage(struct ethosu_parser *parser);

/* How many inferences a sum is of. The line that says so outright may be far away, or lost. */
uint64_t ethosu_count_runs(uint64_t sum, double mean);

struct ethosu_readout ethosu_empty_readout(enum ethosu_format format);

/* Delivers the read-out or counts it as lost, if it has anything in it, and starts the next. */
void ethosu_readout_finish(struct ethosu_parser *parser, struct ethosu_readout *readout);

/*
 * Scanning lower-case text. A space in a pattern stands for any number of them.
 * The take functions skip spaces first, and move `at` only if they succeed.
 */
const char *ethosu_find(const char *text, const char *pattern); /* what follows it, or NULL */
bool ethosu_take(const char **at, const char *pattern);
bool ethosu_take_decimal(const char **at, uint64_t *number);

/* A word such as "ethosu_pmu_npu_idle". False if there is none; it need not be an event's. */
bool ethosu_take_event(const char **at, enum gt_ethosu_event *event);

/* A counter's value, which nothing may have run into or cut. Counts the loss if it fails. */
bool ethosu_take_value(struct ethosu_parser *parser, const char **at, uint64_t *value);
