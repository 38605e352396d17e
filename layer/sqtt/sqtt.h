/* SPDX-License-Identifier: MIT */

/*
 * The instrument that takes thread traces, on RADV.
 *
 * A command buffer only gains markers while it is recorded, so all of them are
 * marked, from the device's creation on (marks.h). The draws among them show
 * where each pipeline's code lies, and its first submit copies that out (code.h).
 *
 * Vulkan's timestamps make RADV drain the GPU, so every batch is timed by raw
 * packets instead (batch.c). That leaves nothing to get out of a capture's way.
 *
 * When the trigger fires (trigger.h), a start goes at the front of one of the
 * program's submits. The stop goes at the end of one, or into a submit of its
 * own, on the same queue. Each runs once, and a stop only ever follows a start
 * that the driver took (capture.c). The collector then writes the file (output.c).
 */
#pragma once

#include "core/instrument.h"

extern const struct instrument sqtt_instrument;
