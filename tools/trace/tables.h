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

/* The devices, the processes, and the caveats: all that is lost or approximate. */
void describe_recording(struct document *document, const struct summary *summary);
