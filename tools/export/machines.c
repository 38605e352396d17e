/* SPDX-License-Identifier: MIT */
#include "export/machines.h"

#include "tool.h"

struct known_machine {
   const struct survey_machine *machine;
   const char *path; /* of its first trace */
};

/* A machine's place in the list is its number. */
struct known_machines {
   GT_ARRAY(struct known_machine) list;
};

static const struct gt_boot *
boot_of(const struct trace_plan *plan)
{
   return &plan->survey.own->boot;
}

/* Whether some of a trace would come before the start of the host's clock. */
static bool
precedes(const struct trace_plan *plan, const struct trace_plan *host)
{
   const uint64_t shift = gt_boot_shift(boot_of(plan), boot_of(host));
   return (int64_t)shift < 0 && plan->survey.earliest < -shift;
}

const struct trace_plan *
machines_choose_clock(struct trace_plan *plans, unsigned count)
{
   const struct trace_plan *host = plans;

   /* A clock that starts earlier suits all the traces that the one before did. */
   for (const struct trace_plan *plan = plans; plan < plans + count; plan++) {
      if (boot_of(plan)->realtime && (!boot_of(host)->realtime || precedes(plan, host)))
         host = plan;
   }

   for (struct trace_plan *plan = plans; plan < plans + count; plan++) {
      const uint64_t shift = gt_boot_shift(boot_of(plan), boot_of(host));

      if (shift && plan->survey.is_foreign)
         gt_message("%s is another tool's trace, from another boot or machine; it cannot be moved, "
                    "so its times do not line up with those of %s",
                    plan->survey.input->path, host->survey.input->path);
      else
         plan->placement.shift = shift;
   }
   return host;
}

/* Containers share a boot, but each has its own name and its own pids. */
static bool
is_same_machine(const struct survey_machine *a, const struct survey_machine *b)
{
   return gt_boot_is_same(&a->boot, &b->boot) &&
          (!a->host || !b->host || strcmp(a->host, b->host) == 0);
}

static uint32_t
number_of(struct known_machines *known, const struct survey *survey,
          const struct survey_machine *machine)
{
   /* Without a wall clock, as in an export of thread traces alone, nothing sets it apart. */
   const bool stays = survey->is_foreign || !machine->boot.realtime;
   if (machine == survey->own && stays)
      return 0;

   for (uint32_t i = 0; i < known->list.count; i++) {
      if (is_same_machine(machine, known->list.items[i].machine))
         return i;
   }
   need_memory(gt_array_push(&known->list, (struct known_machine){machine, survey->input->path}));
   return known->list.count - 1;
}

/* Allocated. A second boot of one host, say, gets a number. */
static char *
unique_name(struct tally *taken, const struct known_machine *known)
{
   const struct survey_machine *machine = known->machine;
   const char *stem = machine->host && *machine->host ? machine->host
                      : machine->label                ? machine->label
                                                      : known->path;
   char *name = format("%s", stem);

   for (unsigned number = 2; tally_find(taken, 0, name); number++) {
      free(name);
      name = format("%s (%u)", stem, number);
   }
   tally_get(taken, 0, name, sizeof(struct row_key));
   return name;
}

static void
describe_machines(const struct known_machines *known, struct output_timeline *timeline)
{
   struct tally taken = {0};

   for (uint32_t i = 0; i < known->list.count; i++) {
      char *name = unique_name(&taken, &known->list.items[i]);
      timeline_describe_machine(timeline, i, name);
      free(name);
   }
   tally_finish(&taken, NULL);

   gt_message("the traces are from %u machines or boots, which are lined up by their wall clocks",
              known->list.count);
   timeline_write_note(timeline, "times of different machines compare only as well as their wall "
                                 "clocks agreed");
}

void
machines_number(struct trace_plan *plans, unsigned count, const struct trace_plan *host,
                struct output_timeline *timeline)
{
   struct known_machines known = {0};

   need_memory(gt_array_push(&known.list,
                             (struct known_machine){host->survey.own, host->survey.input->path}));

   for (struct trace_plan *plan = plans; plan < plans + count; plan++) {
      gt_array_foreach(row, &plan->survey.machines.rows) {
         const struct survey_machine *machine = *row;
         struct placed_machine *placed =
            tally_get(&plan->placement.machines, machine->key.kind, "", sizeof(*placed));

         placed->number = number_of(&known, &plan->survey, machine);
      }
   }

   if (known.list.count > 1)
      describe_machines(&known, timeline);
   gt_array_finish(&known.list);
}
