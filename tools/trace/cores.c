/* SPDX-License-Identifier: MIT */
#include "trace/cores.h"

#include "tool.h"
#include "trace/summary.h"

#define TALLY_BYTES (512u << 10)

/* Since the last reading of one process. The kind is its sequence. */
struct period {
   struct row_key key;
   uint64_t cpu_ns_before, work_ns;
   bool has_first_use;
};

static struct period *
period_of(struct core_meter *meter, const struct gt_read_process *process)
{
   meter->processes.max_size = meter->names.max_size = TALLY_BYTES;
   return tally_get_within(&meter->processes, process->sequence, "", sizeof(struct period));
}

void
core_meter_add_slice(struct core_meter *meter, const struct gt_read_slice *slice)
{
   struct period *period = is_container(slice->stage) ? NULL : period_of(meter, slice->process);
   if (!period)
      return;

   /* A driver compiles at the first use, on one core. */
   const uint32_t known = meter->names.rows.count;
   tally_get_within(&meter->names, slice->process->sequence, slice->name, sizeof(struct row_key));
   period->has_first_use |= meter->names.rows.count != known;
   period->work_ns = add_counts(period->work_ns, slice->duration);
}

struct core_use
core_meter_read(struct core_meter *meter, const struct gt_read_instant *instant)
{
   struct period *period = period_of(meter, instant->process);
   if (!period)
      return (struct core_use){0};

   const struct period ended = *period;
   const uint64_t cpu_ns = gt_read_number(instant, "ns");

   *period = (struct period){ended.key, cpu_ns};
   if (ended.has_first_use || !ended.cpu_ns_before || cpu_ns < ended.cpu_ns_before)
      return (struct core_use){0};
   return (struct core_use){cpu_ns - ended.cpu_ns_before, ended.work_ns};
}

void
core_meter_finish(struct core_meter *meter)
{
   tally_finish(&meter->processes, NULL);
   tally_finish(&meter->names, NULL);
}
