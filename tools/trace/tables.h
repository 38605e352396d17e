/* SPDX-License-Identifier: MIT */

/* The parts of a trace's report. docs/reports.md lists their fields. */
#pragma once

#include "output/document.h"
#include "trace/episodes.h"

/* clang-format off */
#define TIME_COLUMNS(p99_title)                                                                    \
   {"count", "count", VALUE_COUNT},                                                                \
   {"total_ns", "total", VALUE_NS},                                                                \
   {"mean_ns", "mean", VALUE_NS},                                                                  \
   {"median_ns", "median", VALUE_NS},                                                              \
   {"p95_ns", "p95", VALUE_NS},                                                                    \
   {"p99_ns", p99_title, VALUE_NS},                                                                \
   {"min_ns", NULL, VALUE_NS},                                                                     \
   {"max_ns", "max", VALUE_NS}

/* People are told the process only where there are several. */
#define PROCESS_COLUMNS                                                                            \
   {"process", NULL, VALUE_TEXT},                                                                  \
   {"pid", NULL, VALUE_COUNT},                                                                     \
   {"machine", "machine", VALUE_TEXT},                                                             \
   {NULL, "", VALUE_TEXT}

#define PROCESS_VALUES(summary, process)                                                           \
   TEXT_VALUE((process)->key.name),                                                                \
   NUMBER_VALUE((process)->pid),                                                                   \
   TEXT_VALUE((process)->machine),                                                                 \
   IF((summary)->processes.rows.count > 1, TEXT_VALUE((process)->name_and_pid))
/* clang-format on */

#define AFTER_TIMES 8

void fill_times(struct value values[AFTER_TIMES], const struct distribution *times);

/* Indented to its depth in a tree. Allocated. */
char *indented(const char *name, unsigned depth);

#define NUMBER_IF_ANY(number) IF(number, NUMBER_VALUE(number))

/* Says so if more rows were asked for than the table of this key can have. */
void admit_cut_list(struct document *document, const struct summary *summary, const char *key,
                    const struct ranking *ranking);

void describe_findings(struct document *document, const struct summary *summary);
void describe_phases(struct document *document, const struct summary *summary);
void describe_run(struct document *document, const struct summary *summary);
void describe_work(struct document *document, const struct summary *summary);
void describe_queues(struct document *document, const struct summary *summary);
void describe_frames(struct document *document, const struct summary *summary);
void describe_frame_details(struct document *document, const struct summary *summary);
void describe_episodes(struct document *document, const struct episodes *episodes);
void describe_slowest(struct document *document, const struct summary *summary);
void describe_labels(struct document *document, const struct summary *summary);
void describe_memory(struct document *document, const struct summary *summary);
void describe_sensors(struct document *document, const struct summary *summary);
void describe_transfers(struct document *document, const struct summary *summary);
void describe_calls(struct document *document, const struct summary *summary);

/* Work that was in flight at the end: the alarm, the tables, and the caveats. */
void describe_hang(struct document *document, const struct summary *summary);
void describe_unfinished(struct document *document, const struct summary *summary);
void describe_unfinished_caveats(struct document *document, const struct summary *summary);

/* Allocated; NULL if there is no hang. */
char *phrase_hang(const struct summary *summary);

/* Whether work was stuck at the end, or the device lost. */
bool summary_has_hang(const struct summary *summary);

/* The devices, the processes, and the caveats: all that is lost or approximate. */
void describe_recording(struct document *document, const struct summary *summary);
