/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "ethosu/totals.h"
#include "output/document.h"
#include "tool.h"

#define MAX_SERIES 8

static const char *const format_names[] = {
   [ETHOSU_OWN_LINES] = "gputap",
   [ETHOSU_PMU_REPORT] = "PMU report",
   [ETHOSU_EVALUATION_KIT] = "evaluation kit",
   [ETHOSU_LINUX_STACK] = "Linux driver stack",
};

static struct value
quotient(double dividend, double divisor)
{
   return divisor > 0 ? NUMBER_VALUE(to_count(dividend / divisor)) : NO_VALUE;
}

static struct value
ratio(double dividend, double divisor)
{
   return divisor > 0 ? REAL_VALUE(dividend / divisor) : NO_VALUE;
}

/* Every table ends with these, which say whose row it is. */
/* clang-format off */
#define OWNER_COLUMNS                                                                              \
   {"name", "name", VALUE_TEXT}, {"npu", NULL, VALUE_COUNT}, {"format", NULL, VALUE_TEXT},         \
   {"remark", "", VALUE_TEXT}
/* clang-format on */
#define MAX_COLUMNS 16

#define ADD_ROW(table, totals, network, ...)                                                       \
   add_row(table, totals, network, (struct value[]){__VA_ARGS__},                                  \
           ARRAY_SIZE(((struct value[]){__VA_ARGS__})))

static void
add_row(struct table *table, const struct ethosu_totals *totals,
        const struct ethosu_network *network, const struct value *values, unsigned count)
{
   const struct ethosu_inference *first = &network->first;
   struct value row[MAX_COLUMNS];
   char *origin = format("%s, NPU %u, %s", ethosu_device_name(first).text, first->npu,
                         format_names[first->format]);

   memcpy(row, values, count * sizeof(*values));
   row[count++] = TEXT_VALUE(first->name);
   row[count++] = NUMBER_VALUE(first->npu);
   row[count++] = TEXT_VALUE(format_names[first->format]);
   row[count] = totals->has_several_origins ? TEXT_VALUE(origin) : NO_VALUE;
   table_add_row(table, row);
   free(origin);
}

static void
add_networks(struct document *document, const struct ethosu_totals *totals)
{
   static const struct column columns[] = {
      {"count", "count", VALUE_COUNT},
      {"total_cycles", NULL, VALUE_COUNT},
      {"mean_cycles", "mean cycles", VALUE_COUNT},
      {"min_cycles", "min", VALUE_COUNT},
      {"median_cycles", "median", VALUE_COUNT},
      {"p95_cycles", "p95", VALUE_COUNT},
      {"max_cycles", "max", VALUE_COUNT},
      {"mean_ns", "mean time", VALUE_NS},
      {"active_share", "active", VALUE_SHARE},
      {"device", NULL, VALUE_TEXT},
      OWNER_COLUMNS,
   };
   struct table *table =
      document_add_table(document, "networks", "Inferences", columns, ARRAY_SIZE(columns));

   gt_array_foreach(item, &totals->networks) {
      const struct ethosu_network *network = *item;
      if (!network->runs)
         continue;

      const struct ethosu_label device = ethosu_device_name(&network->first);
      ADD_ROW(table, totals, network, NUMBER_VALUE(network->runs), quotient(network->cycles, 1),
              quotient(network->cycles, (double)network->runs), NUMBER_VALUE(network->min_cycles),
              NUMBER_VALUE(distribution_median(&network->spread)),
              NUMBER_VALUE(distribution_percentile(&network->spread, 95)),
              NUMBER_VALUE(network->max_cycles), quotient(network->ns, (double)network->timed_runs),
              ratio(network->activity.active, network->activity.all), TEXT_VALUE(device.text));
   }
}

static void
add_ports(struct document *document, const struct ethosu_totals *totals)
{
   static const struct column columns[] = {
      {"port", "port", VALUE_TEXT},
      {"direction", "way", VALUE_TEXT},
      {"beats", "beats", VALUE_COUNT},
      {"bytes", "bytes", VALUE_BYTES},
      {"bytes_per_second", "rate", VALUE_BYTE_RATE},
      OWNER_COLUMNS,
   };
   struct table *table = document_add_table(document, "ports", "Traffic of one inference", columns,
                                            ARRAY_SIZE(columns));
   struct ethosu_traffic traffic;

   gt_array_foreach(item, &totals->networks) {
      const struct ethosu_network *network = *item;
      const double beat = ethosu_beat_bytes(network->first.product);

      gt_array_foreach(counter, &network->counters) {
         if (!ethosu_is_traffic(counter->event, &traffic))
            continue;

         ADD_ROW(table, totals, network, TEXT_VALUE(traffic.port.text),
                 TEXT_VALUE(traffic.is_write ? "write" : "read"),
                 quotient(counter->count, (double)counter->runs),
                 beat ? quotient(counter->count * beat, (double)counter->runs) : NO_VALUE,
                 beat ? quotient(counter->timed_count * beat * 1e9, counter->ns) : NO_VALUE);
      }
   }
}

static void
add_counters(struct document *document, const struct ethosu_totals *totals)
{
   static const struct column stall_columns[] = {
      {"cycles", "cycles", VALUE_COUNT},
      {"share", "share", VALUE_SHARE},
      {"event", "event", VALUE_TEXT},
      OWNER_COLUMNS,
   };
   static const struct column columns[] = {
      {"mean", "mean", VALUE_COUNT},
      {"per_cycle", "per cycle", VALUE_REAL},
      {"total", NULL, VALUE_COUNT},
      {"inferences", NULL, VALUE_COUNT},
      {"number", NULL, VALUE_COUNT},
      {"event", "event", VALUE_TEXT},
      OWNER_COLUMNS,
   };
   struct table *stalls = document_add_table(document, "stalls", "Stalls of one inference",
                                             stall_columns, ARRAY_SIZE(stall_columns));
   struct table *table = document_add_table(document, "counters", "Counters of one inference",
                                            columns, ARRAY_SIZE(columns));

   gt_array_foreach(item, &totals->networks) {
      const struct ethosu_network *network = *item;
      gt_array_foreach(counter, &network->counters) {
         const struct ethosu_label name = ethosu_counter_name(counter->event, counter->index);
         const struct value mean = quotient(counter->count, (double)counter->runs);
         const struct value per_cycle = ratio(counter->count, counter->cycles);
         const uint32_t number = gt_ethosu_event_to_number(network->first.product, counter->event);

         if (ethosu_is_stall(counter->event))
            ADD_ROW(stalls, totals, network, mean, per_cycle, TEXT_VALUE(name.text));
         ADD_ROW(table, totals, network, mean, per_cycle, quotient(counter->count, 1),
                 NUMBER_VALUE(counter->runs),
                 number == GT_ETHOSU_ABSENT ? NO_VALUE : NUMBER_VALUE(number),
                 TEXT_VALUE(name.text));
      }
   }
}

static void
add_positions(struct document *document, const struct ethosu_totals *totals)
{
   static const struct column columns[] = {
      {"samples", "samples", VALUE_COUNT},
      {"share", "share", VALUE_SHARE},
      {"offset", "offset", VALUE_ADDRESS},
      OWNER_COLUMNS,
   };
   struct table *table = document_add_table(document, "positions", "Where the command stream stood",
                                            columns, ARRAY_SIZE(columns));

   gt_array_foreach(row, &totals->positions.rows) {
      const struct ethosu_position *position = *row;
      const struct ethosu_network *network = position->network;

      ADD_ROW(table, totals, network, NUMBER_VALUE(position->samples),
              ratio((double)position->samples, (double)network->samples),
              NUMBER_VALUE((uint32_t)position->key.kind));
   }
}

static void
add_plot(struct document *document, const struct ethosu_totals *totals)
{
   struct plot *plot = NULL;
   unsigned series = 0;

   gt_array_foreach(item, &totals->networks) {
      const struct ethosu_network *network = *item;
      if (network->history.count < 2 || series++ >= MAX_SERIES)
         continue;

      plot = plot
                ?: document_add_plot(document, "Cycles of each inference",
                                     (struct column){"inference", "inference", VALUE_COUNT},
                                     (struct column){"cycles", "cycles", VALUE_COUNT});
      plot_add_series(plot, network->first.name);
      for (uint32_t i = 0; i < network->history.count; i++) {
         plot_add_point(plot, (double)(((uint64_t)i << network->halvings) + 1),
                        (double)network->history.items[i]);
      }
   }
}

static void
add_facts(struct document *document, const struct ethosu_totals *totals,
          const struct ethosu_run *run)
{
   const struct ethosu_losses *losses = &run->losses;
   const struct {
      const char *key;
      uint64_t count;
   } counts[] = {
      {"failed_inferences", run->unsound},
      {"dropped_inferences", losses->dropped_inferences},
      {"dropped_samples", losses->dropped_samples},
      {"lost_inferences", losses->lost_inferences + losses->lack_cycles},
      {"lost_samples", losses->lost_samples},
      {"damaged_lines", losses->damaged_lines + losses->newer_lines},
   };
   uint64_t npu_hz = totals->networks.count ? totals->networks.items[0]->first.npu_hz : 0;
   struct tally devices = {0};
   char *names = format("%s", ""), clock[32];

   gt_array_foreach(item, &totals->networks) {
      const struct ethosu_network *network = *item;
      const struct ethosu_label name = ethosu_device_name(&network->first);

      if (!tally_find(&devices, 0, name.text))
         append(&names, ", ", "%s", name.text);
      tally_get(&devices, 0, name.text, sizeof(struct row_key));
      npu_hz = network->first.npu_hz == npu_hz ? npu_hz : 0;
   }

   document_add_fact(document, (struct column){"device", "device", VALUE_TEXT},
                     *names ? TEXT_VALUE(names) : NO_VALUE);
   document_add_fact(document, (struct column){"npu_hz", NULL, VALUE_COUNT},
                     npu_hz ? NUMBER_VALUE(npu_hz) : NO_VALUE);
   snprintf(clock, sizeof(clock), "%g MHz", (double)npu_hz / 1e6);
   document_add_fact(document, (struct column){NULL, "clock", VALUE_TEXT},
                     npu_hz ? TEXT_VALUE(clock) : NO_VALUE);
   document_add_fact(document, (struct column){"inferences", "inferences", VALUE_COUNT},
                     NUMBER_VALUE(run->sound));
   document_add_fact(document, (struct column){"end_to_end", NULL, VALUE_FLAG},
                     NUMBER_VALUE(run->is_end_to_end));
   for (unsigned i = 0; i < ARRAY_SIZE(counts); i++) {
      document_add_fact(document, (struct column){counts[i].key, NULL, VALUE_COUNT},
                        NUMBER_VALUE(counts[i].count));
   }
   tally_finish(&devices, NULL);
   free(names);
}

int
ethosu_report(const struct input *input, const struct source_options *options,
              struct document *document)
{
   struct ethosu_totals totals = {.path = input->path};
   struct ethosu_run run = {.visit = ethosu_totals_add, .data = &totals};
   const bool is_read = ethosu_run_read(&run, input, options);

   if (is_read) {
      ethosu_totals_sort(&totals);
      add_facts(document, &totals, &run);
      add_plot(document, &totals);
      add_networks(document, &totals);
      add_ports(document, &totals);
      add_counters(document, &totals);
      add_positions(document, &totals);

      gt_array_foreach(caveat, &run.caveats)
         document_add_caveat(document, "%s", *caveat);
      ethosu_run_finish(&run);
   }
   ethosu_totals_finish(&totals);
   return is_read ? EXIT_SUCCESS : EXIT_UNUSABLE;
}
