/* SPDX-License-Identifier: MIT */

/*
 * Descendants of `record` that load Vulkan or OpenCL, but cannot enrol. They cannot
 * tell us so either, so /proc is sampled: one that lives only briefly may be missed.
 */
#pragma once

#include <sys/types.h>

#include "record/gaps.h"
#include "util/map.h"

struct stray {
   pid_t pid;
   const char *cause;
   char *name;
};

struct strays {
   const char *folder;
   char *variable, *layer;
   struct gt_map excluded; /* by pid: those that have enrolled, or are listed */
   GT_ARRAY(struct stray) list;
   const char *any_cause; /* of a process that was not seen with either library */
};

/* Once the variables for the children are set. */
void strays_init(struct strays *strays, const char *folder);
void strays_finish(struct strays *strays);

void strays_look(struct strays *strays);

/* This process has enrolled. */
void strays_exclude(struct strays *strays, pid_t pid);

void strays_report(const struct strays *strays, struct gaps *gaps);
