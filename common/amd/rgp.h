/* SPDX-License-Identifier: MIT */

/* Writes a thread trace in the B00P container that Radeon GPU Profiler reads. */
#pragma once

#include "amd/code_object.h"
#include "amd/rgp_format.h"
#include "amd/sqtt.h"

/* One moment on both clocks. CPU times are nanoseconds, here and in the events. */
struct amd_clock_pair {
   uint64_t cpu_time, gpu_time;
};

/* Only the chip and the streams are needed. */
struct amd_capture {
   const struct amd_chip *chip;
   bool has_instructions;

   const struct amd_sqtt_stream *streams;
   const struct amd_pipeline *pipelines;
   const struct rgp_queue *queues;
   const struct rgp_queue_event *events;
   const struct amd_clock_pair *clocks;
   uint32_t stream_count, pipeline_count, queue_count, event_count, clock_count;

   struct amd_spm_samples counters;
};

/* False, with errno set, if the file could not be written whole. It must allow seeking. */
bool amd_rgp_write(FILE *file, const struct amd_capture *capture);
