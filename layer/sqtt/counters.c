/* SPDX-License-Identifier: MIT */

/* --sqtt-counters. Whatever goes wrong with the cache counters, the thread trace is still taken. */
#include "sqtt/private.h"

void
counters_choose(struct sqtt *sqtt)
{
   if (!gt_trace_options()->sqtt_counters)
      return;

   const char *obstacle = amd_spm_layout_init(&sqtt->counter_layout, sqtt->chip);
   if (obstacle)
      GT_REMARK("thread traces of %s will have no cache counters: %s", sqtt->chip->model->name,
                obstacle);
   sqtt->samples_counters = !obstacle;
}

void
counters_tell_user(enum amd_spm_outcome outcome, const struct amd_spm_samples *samples,
                   const char *file, uint32_t size, uint32_t next_size)
{
   if (outcome == AMD_SPM_FULL)
      GT_REMARK("%s has no cache counters: their ring was full. %s %u KiB; see --sqtt-buffer", file,
                next_size > size ? "The next capture gets" : "It is at its largest,",
                next_size >> 10);
   else if (outcome == AMD_SPM_GARBLED)
      GT_REMARK("%s has no cache counters: the GPU did not write whole samples with rising times",
                file);
   else if (outcome == AMD_SPM_NO_MEMORY)
      GT_REMARK("%s has no cache counters: out of memory", file);
   else if (!samples->count)
      GT_REMARK("%s has no cache counters: the GPU took no sample", file);
}
