/* SPDX-License-Identifier: MIT */

/* One run of a probe, on one device and under the layers, as `record` would run a program. */
#pragma once

#include "doctor/probes/probe.h"
#include "trace/summary.h"
#include "util/macros.h"

#define PCI_VENDOR_AMD 0x1002

struct probe_request {
   const char *api; /* as in the probe's name */
   unsigned device;
   const char *sqtt; /* a trigger, or NULL */
   bool dispatches;

   bool measures_truth, is_bare; /* bare is without the layers */
   uint32_t heavy_groups;
};

enum probe_outcome {
   PROBE_OUTCOME_NO_DEVICE,
   PROBE_OUTCOME_FAILED,
   PROBE_OUTCOME_UNTRACED, /* it worked, but no layer was loaded */
   PROBE_OUTCOME_TRACED,
};

struct probe_result {
   enum probe_outcome outcome;
   char *folder;

   /* As the device describes itself; empty if the probe did not get that far. */
   unsigned vendor;
   char name[256], timestamps[256];
   uint64_t truth[TRUTH_FIGURES];

   struct summary summary; /* if it was traced */
};

/* The layers must be enabled. Exits with a message if there is no temporary folder. */
void probe_run(struct probe_result *probe, const struct probe_request *request);
void probe_finish(struct probe_result *probe);

/* Why the layer would take no thread trace, or NULL. */
const char *probe_refusal(const struct probe_result *probe);

/* What it wrote to stderr, indented. */
void probe_print_messages(const struct probe_result *probe);

/* How a text begins that users paste into a report. It ends with PASTE_MARK. */
#define PASTE_MARK "```"
#define PASTE_FACT "%-13s"
void paste_begin(const char *title);

/* A line on stdout, in which names from drivers stay text. */
void say(const char *format, ...) GT_PRINTF(1, 2);
