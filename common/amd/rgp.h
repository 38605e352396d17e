/* SPDX-License-Identifier: MIT */

/* Writes a thread trace in the B00P container that Radeon GPU Profiler reads. */
#pragma once

#include <stdio.h>

#include "amd/sqtt.h"

/* False, with errno set, if the file could not be written whole. */
bool amd_rgp_write(FILE *file, const struct amd_chip *chip, const struct amd_sqtt_stream *streams,
                   unsigned stream_count);
