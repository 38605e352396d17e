/* SPDX-License-Identifier: MIT */

/* One run of a probe, on one device and under the layers, as `record` would run a program. */
#pragma once

#include "trace/summary.h"
#include "util/macros.h"

#define PCI_VENDOR_AMD 0x1002

struct probe_request {
   const char *api; /* as in the probe's name */
   unsigned device;
   const char *sqtt; /* a trigger, or NULL */
   bool dispatches;
};

enum probe_outcome {
   PROBE_OUTCOME_NO_DEVICE,
   PROBE_OUTCOME_FAILED,
   PROBE_OUTCOME_UNTRACED, /* it worked, but no layer was loaded */
   PROBE_OUTCOME_TRACED,
};

struct probe {
   enum probe_outcome outcome;
   char *folder;

   /* As the device describes itself; empty if the probe did not get that far. */
   unsigned vendor;
   char name[256], timestamps[256];

   struct summary summary; /* if it was traced */
};

/* The layers must be enabled. Exits with a message if there is no temporary folder. */
void probe_run(struct probe *probe, const struct probe_request *request);
void probe_finish(struct probe *probe);

/* Why the layer would take no thread trace, or NULL. */
const char *probe_refusal(const struct probe *probe);

/* What it wrote to stderr, indented. */
void probe_print_messages(const struct probe *probe);

/* A line on stdout, in which names from drivers stay text. */
void say(const char *format, ...) GT_PRINTF(1, 2);
