/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/roll.h"

/*
 * Appends to a part what its process had left in their shared buffers. `memory` is
 * the file that holds those and the mailbox. False if the part cannot take it.
 */
bool salvage_part(const char *path, int memory, const struct gt_mailbox *mailbox);
