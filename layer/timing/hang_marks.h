/* SPDX-License-Identifier: MIT */

/*
 * The instrument of --hang-after. Each recording has a word of mapped memory, and
 * after each command the device writes there how far it has come. Reading that needs
 * no call to the driver, so it works where timestamps do not: on lavapipe, and after
 * the device is lost.
 */
#pragma once

#include "recording/recording.h"

/* Values of the word. A reusable recording keeps the last one until it runs again. */
#define MARK_NOT_BEGUN 0u
#define MARK_BEGUN 1u
#define MARK_AFTER_ENTRY(index) ((index) + 2u)
#define MARK_CLOSED UINT32_MAX

extern const struct instrument hang_marks_instrument;

static inline bool
has_hang_marks(const struct recording *recording)
{
   return recording->state[INSTRUMENT_HANG_MARKS] != NULL;
}

/* These need a recording that has them. Thread safe. */
uint32_t hang_marks_read(const struct recording *recording);

/* Whether a mark follows the entry; or, for NULL, ends the primary. */
bool hang_marks_follow(const struct recording *recording, const struct entry *entry);
