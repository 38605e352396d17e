/* SPDX-License-Identifier: MIT */
#pragma once

/* Once the collector thread has stopped, nobody else will write what this thread just left. */
void gt_collector_flush_if_stopped(void);
