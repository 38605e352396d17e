/* SPDX-License-Identifier: MIT */

/* --shaders: saves the code of what has run. */
#pragma once

#include "trace/shader.h"

/* When the name is first written. Collector only. */
void gt_shader_files_add(const struct gt_name *name);

/* Saves those that were added. It may wait for the disk, so it is called with no lock held. */
void gt_shader_files_save(const char *folder);
