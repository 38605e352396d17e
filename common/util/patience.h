/* SPDX-License-Identifier: MIT */

/*
 * Waits with a limit. On a thread of the traced program, whoever we wait for may
 * be stuck in a driver or on a disk, or be this very thread, below a signal handler.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#include "clock/host.h"

/* For a lock that is only held around calls that return at once. */
#define GT_LOCK_PATIENCE (250 * GT_MS)

static inline bool
gt_lock_within(pthread_mutex_t *lock, uint64_t patience)
{
   if (pthread_mutex_trylock(lock) == 0)
      return true;

   const struct timespec deadline = gt_timespec(gt_host_clock(CLOCK_REALTIME) + patience);
   return pthread_mutex_timedlock(lock, &deadline) == 0;
}

/* Whether the condition came true. It polls, so it is for rare and short waits. */
#define GT_AWAIT(condition, patience)                                                              \
   __extension__({                                                                                 \
      bool is_met;                                                                                 \
      for (uint64_t since = 0; !(is_met = (condition)); usleep(50)) {                              \
         since = since ? since : gt_now();                                                         \
         if (gt_now() - since >= (patience))                                                       \
            break;                                                                                 \
      }                                                                                            \
      is_met;                                                                                      \
   })
