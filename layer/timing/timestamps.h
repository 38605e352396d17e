/* SPDX-License-Identifier: MIT */

/*
 * The instrument that times work with timestamp queries.
 *
 * The stamps form a chain: a command gets one at its end, and starts at the one
 * before. A stamp of its own at the top of the pipe would not wait for earlier
 * work, on ANV not even across a barrier, and charge it that work's time.
 *
 *    T  dispatch  t  barrier  dispatch  t  wait for an event  t  dispatch  t
 *
 * Only a primary's opening stamp, T, is at the top of the pipe. The timeline
 * moves it up to the end of the command buffer before.
 */
#pragma once

#include "core/instrument.h"

extern const struct instrument timestamps_instrument;
