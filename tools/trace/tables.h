/* SPDX-License-Identifier: MIT */

/* The parts of a trace's report. docs/reports.md lists their fields. */
#pragma once

#include "output/document.h"
#include "trace/episodes.h"

void describe_run(struct document *document, const struct summary *summary);
void describe_work(struct document *document, const struct summary *summary);
void describe_queues(struct document *document, const struct summary *summary);
void describe_frames(struct document *document, const struct summary *summary);
void describe_episodes(struct document *document, const struct episodes *episodes);
void describe_transfers(struct document *document, const struct summary *summary);
void describe_calls(struct document *document, const struct summary *summary);

/* Work that was in flight at the end: the alarm, the tables, and the caveats. */
void describe_hang(struct document *document, const struct summary *summary);
void describe_unfinished(struct document *document, const struct summary *summary);
void describe_unfinished_caveats(struct document *document, const struct summary *summary);

/* Whether work was stuck at the end, or the device lost. */
bool summary_has_hang(const struct summary *summary);

/* The devices, the processes, and the caveats: all that is lost or approximate. */
void describe_recording(struct document *document, const struct summary *summary);
