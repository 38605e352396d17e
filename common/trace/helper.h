/* SPDX-License-Identifier: MIT */

/* Our threads in the traced process. They are detached, and take none of the program's signals. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

struct gt_helper {
   const char *name;
   void (*run)(struct gt_helper *helper); /* may free the helper */
   _Atomic pid_t tid;                     /* of the latest thread to run it */
};

/* False and errno. */
bool gt_helper_start(struct gt_helper *helper);

/* For one whose `run` is returning: waits until the kernel no longer counts the thread. */
void gt_helper_await_end(const struct gt_helper *helper);

/* Whether all of the program's threads have ended. No helper may be starting meanwhile. */
bool gt_helpers_are_alone(void);

/* In a forked child. */
void gt_helpers_forget(void);
