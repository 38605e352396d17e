/* SPDX-License-Identifier: MIT */
#include "analysis/costs.h"

#include <string.h>

#include "analysis/tally.h"
#include "tool.h"

struct cost {
   struct row_key key; /* the group, the unit and the name, a line each */
   uint64_t count;
   double total;
};

struct setting {
   struct row_key key;
   char *value;
};

struct costs {
   struct tally work, settings;
};

struct costs *
costs_create(void)
{
   return allocate(sizeof(struct costs));
}

static void
finish_setting(void *row)
{
   free(((struct setting *)row)->value);
}

void
costs_destroy(struct costs *costs)
{
   tally_finish(&costs->work, NULL);
   tally_finish(&costs->settings, finish_setting);
   free(costs);
}

void
costs_add(struct costs *costs, const char *group, const char *name, const char *unit, uint64_t cost)
{
   char *key = format("%s\n%s\n%s", group, unit, name);
   struct cost *row = tally_get(&costs->work, 0, key, sizeof(*row));

   row->count++;
   row->total += (double)cost;
   free(key);
}

void
costs_add_setting(struct costs *costs, const char *key, const char *value)
{
   struct setting *setting = tally_get(&costs->settings, 0, key, sizeof(*setting));
   free(setting->value);
   setting->value = format("%s", value);
}

bool
costs_compare(struct costs *before, struct costs *after, double limit, struct document *document)
{
   static const struct column columns[] = {
      {"before", "before", VALUE_REAL},
      {"after", "after", VALUE_REAL},
      {"change", "change", VALUE_SHARE},
      {"name", "name", VALUE_TEXT},
   };
   struct table *table =
      document_add_table(document, "changes", "Changes", columns, ARRAY_SIZE(columns));
   bool regressed = false;

   gt_array_foreach(item, &after->work.rows) {
      const struct cost *b = *item;
      const struct cost *a = tally_find(&before->work, 0, b->key.name);
      if (!a)
         continue;

      const double was = a->total / (double)a->count, is = b->total / (double)b->count;
      regressed |= is / was - 1 > limit;
      table_add_row(table,
                    (struct value[]){REAL_VALUE(was), REAL_VALUE(is), REAL_VALUE(is / was - 1),
                                     TEXT_VALUE(strchr(strchr(b->key.name, '\n') + 1, '\n') + 1)});
   }
   gt_array_foreach(item, &after->settings.rows) {
      const struct setting *b = *item;
      const struct setting *a = tally_find(&before->settings, 0, b->key.name);
      if (a && strcmp(a->value, b->value) != 0)
         document_add_caveat(document, "warning: the %s differs: %s, then %s", b->key.name,
                             a->value, b->value);
   }
   return regressed;
}
