/* SPDX-License-Identifier: MIT */
#pragma once

/* Held across fork(), so that the child's table is whole. */
void gt_names_lock(void);
void gt_names_unlock(void);
