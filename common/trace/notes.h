/* SPDX-License-Identifier: MIT */
#pragma once

/* Forgets which labels the last trace named. */
void gt_notes_init(void);
