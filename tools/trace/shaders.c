/* SPDX-License-Identifier: MIT */
#include "trace/shaders.h"

#include <string.h>

#include "analysis/match.h"
#include "tool.h"

#define MAX_TALLY_BYTES (2u << 20)
#define MAX_TEXT_BYTES (3u << 20)

enum shader_text {
   SHADER_ID,
   SHADER_STAGE,
   SHADER_ENTRY_POINT,
   SHADER_WORKGROUP,
   SHADER_VARIANT,
   SHADER_SOURCE,
   SHADER_STATISTICS,
   SHADER_CREATED_AT, /* those before it are fields of the event */
   SHADER_HINT,
   SHADER_TEXT_COUNT,
};

struct shader_build {
   struct row_key key;
   char *texts[SHADER_TEXT_COUNT]; /* each may be NULL */
   uint64_t compile_ns;
};

struct shader_hint {
   struct row_key key;
   const char *text; /* its first build's */
};

static const char *const invocation_keys[] = {GT_EXTRA_INVOCATIONS, GT_EXTRA_VERTICES,
                                              GT_EXTRA_FRAGMENTS};

/* The kind is its stage. */
struct counted_work {
   struct row_key key;
   uint64_t count, total_ns;
   struct value invocations[ARRAY_SIZE(invocation_keys)];
};

static char *
keep(struct shader_list *list, const char *text)
{
   list->text_size += text ? strlen(text) : 0;
   return text && *text ? format("%s", text) : NULL;
}

/* Programs that embed their SPIR-V mostly name each array after its shader. */
static const char *
choose_hint(const struct shader_build *build, const char *array, const struct named_stack *creator)
{
   const char *source = build->texts[SHADER_SOURCE];

   if (source)
      return strrchr(source, '\\') ? strrchr(source, '\\') + 1 : basename(source);
   return array ? array : creator ? creator->function : NULL;
}

void
shader_list_add_event(struct shader_list *list, struct callstacks *callstacks,
                      const struct gt_read_instant *event)
{
   static const char *const keys[SHADER_CREATED_AT] = {
      "id", "stage", "entry_point", "workgroup", "variant", "source", "statistics"};
   char name[GT_READ_MAX_TEXT], text[GT_READ_MAX_TEXT];

   if (strcmp(event->name, GT_EVENT_SHADER) != 0)
      return;

   const uint64_t id = strtoul(gt_read_text(event, "id", text), NULL, 16);
   if (tally_find(&list->builds, id, gt_read_text(event, "name", name)))
      return;

   list->builds.max_size = list->hints.max_size = MAX_TALLY_BYTES;
   struct shader_build *build = list->text_size < MAX_TEXT_BYTES
                                   ? tally_get_within(&list->builds, id, name, sizeof(*build))
                                   : NULL;
   list->has_overflowed |= !build;
   if (!build)
      return;

   const uint32_t sequence = event->process->sequence;
   const struct named_stack *creator =
      callstacks_find(callstacks, sequence, gt_read_number(event, "created_at"));

   for (unsigned i = 0; i < ARRAY_SIZE(keys); i++)
      build->texts[i] = keep(list, gt_read_text(event, keys[i], text));
   build->compile_ns = gt_read_number(event, "compile_ns");
   build->texts[SHADER_CREATED_AT] = keep(list, creator ? creator->caller : NULL);
   if (!find_shader_hash(name))
      return;

   char *array = callstacks_name_code(callstacks, event);
   struct shader_hint *hint = tally_get_within(&list->hints, 0, name, sizeof(*hint));

   build->texts[SHADER_HINT] = keep(list, choose_hint(build, array, creator));
   free(array);
   if (hint && !hint->text)
      hint->text = build->texts[SHADER_HINT];
}

const char *
shader_list_hint(const struct shader_list *list, const char *name)
{
   struct tally *hints = (struct tally *)&list->hints;
   const struct shader_hint *hint = tally_find(hints, 0, name);

   if (!hint && strchr(name, ' '))
      hint = tally_find(hints, 0, strchr(name, ' ') + 1);
   return hint ? hint->text : NULL;
}

void
shader_list_add_invocations(struct shader_list *list, const struct gt_read_slice *slice)
{
   char text[GT_READ_MAX_TEXT];

   list->invocations.max_size = MAX_TALLY_BYTES;
   struct counted_work *work =
      tally_get_or_others(&list->invocations, slice->stage, slice->name, sizeof(*work));

   work->count++;
   work->total_ns = add_counts(work->total_ns, slice->duration);
   for (unsigned i = 0; i < ARRAY_SIZE(invocation_keys); i++) {
      if (gt_read_extra(slice, invocation_keys[i], text))
         work->invocations[i] =
            NUMBER_VALUE(add_counts(work->invocations[i].number, strtoull(text, NULL, 10)));
   }
}

/* The tables */

/* Of "name=value; name=value": the sum of those that have one of these names. */
static struct value
find_statistic(const char *statistics, const char *const *names)
{
   struct value sum = NO_VALUE;

   for (const char *at = statistics; at; at = strstr(at, "; ") ? strstr(at, "; ") + 2 : NULL) {
      const size_t length = strcspn(at, "=");

      for (const char *const *name = names; *name && at[length]; name++) {
         if (strlen(*name) == length && strncasecmp(at, *name, length) == 0)
            sum = NUMBER_VALUE(add_counts(sum.number, strtoull(at + length + 1, NULL, 10)));
      }
   }
   return sum;
}

/* Each driver has names of its own, and only one of each list but for RADV's two kinds of spill. */
static void
fill_figures(struct value values[3], const char *statistics)
{
   static const char *const registers[] = {
      "VGPRs", "Max live registers", "Number of GPRs", "Register Count", "Registers used", "GPRs",
      NULL};
   static const char *const spills[] = {
      "Spilled VGPRs",    "Spilled SGPRs", "Spill Count", "Spills",
      "Spills to memory", "TMU Spills",    NULL};
   static const char *const occupancy[] = {
      "Subgroups per SIMD", "Max warps/SM", "Max Waves Per Core", "Thread Count", "Threads", NULL};

   values[0] = find_statistic(statistics, registers);
   values[1] = find_statistic(statistics, spills);
   values[2] = find_statistic(statistics, occupancy);
}

static void
describe_builds(struct document *document, const struct shader_list *list,
                const struct filter *filter)
{
   static const struct column columns[] = {
      {"registers", "registers", VALUE_COUNT},
      {"spills", "spills", VALUE_COUNT},
      {"occupancy", "occupancy", VALUE_COUNT},
      {"compile_ns", "compiled in", VALUE_NS},
      {"stage", "stage", VALUE_TEXT},
      {"workgroup", "workgroup", VALUE_TEXT},
      {"name", "name", VALUE_TEXT},
      {"hint", "hint", VALUE_TEXT},
      {"specialisation", "specialisation", VALUE_TEXT},
      {"build_options", "build options", VALUE_TEXT},
      {"created_at", "created at", VALUE_TEXT},
      {"id", NULL, VALUE_TEXT},
      {"entry_point", NULL, VALUE_TEXT},
      {"source", NULL, VALUE_TEXT},
      {"statistics", NULL, VALUE_TEXT},
   };
   struct table *table =
      document_add_table(document, "shaders", "Shaders", columns, ARRAY_SIZE(columns));

   gt_array_foreach(row, &list->builds.rows) {
      const struct shader_build *build = *row;
      char *const *texts = build->texts;
      const bool is_kernel = texts[SHADER_STAGE] && strcmp(texts[SHADER_STAGE], "kernel") == 0;
      struct value values[] = {
         [3] = NUMBER_VALUE(build->compile_ns),
         TEXT_VALUE(texts[SHADER_STAGE]),
         TEXT_VALUE(texts[SHADER_WORKGROUP]),
         TEXT_VALUE(build->key.name),
         TEXT_VALUE(texts[SHADER_HINT]),
         TEXT_VALUE(is_kernel ? NULL : texts[SHADER_VARIANT]),
         TEXT_VALUE(is_kernel ? texts[SHADER_VARIANT] : NULL),
         TEXT_VALUE(texts[SHADER_CREATED_AT]),
         TEXT_VALUE(texts[SHADER_ID]),
         TEXT_VALUE(texts[SHADER_ENTRY_POINT]),
         TEXT_VALUE(texts[SHADER_SOURCE]),
         TEXT_VALUE(texts[SHADER_STATISTICS]),
      };

      fill_figures(values, texts[SHADER_STATISTICS]);
      if (filter_takes_name(filter, build->key.name))
         table_add_row(table, values);
   }
}

static void
describe_invocations(struct document *document, const struct shader_list *list)
{
   static const struct column columns[] = {
      {"count", "count", VALUE_COUNT},
      {"total_ns", "total", VALUE_NS},
      {GT_EXTRA_INVOCATIONS, "invocations", VALUE_COUNT},
      {GT_EXTRA_VERTICES, "vertices", VALUE_COUNT},
      {GT_EXTRA_FRAGMENTS, "fragments", VALUE_COUNT},
      {"stage", "stage", VALUE_TEXT},
      {"name", "name", VALUE_TEXT},
   };
   struct table *table =
      document_add_table(document, "counters", "Shader invocations", columns, ARRAY_SIZE(columns));

   gt_array_foreach(row, &list->invocations.rows) {
      const struct counted_work *work = *row;
      const struct value values[] = {
         NUMBER_VALUE(work->count),  NUMBER_VALUE(work->total_ns),
         work->invocations[0],       work->invocations[1],
         work->invocations[2],       TEXT_VALUE(gt_stage_name(work->key.kind)),
         TEXT_VALUE(work->key.name),
      };
      table_add_row(table, values);
   }
}

void
describe_shaders(struct document *document, const struct shader_list *list,
                 const struct filter *filter)
{
   describe_builds(document, list, filter);
   describe_invocations(document, list);
   if (list->has_overflowed)
      document_add_caveat(document,
                          "note: there are too many shaders, so the later ones are not listed");
}

static void
finish_build(void *row)
{
   for (unsigned i = 0; i < SHADER_TEXT_COUNT; i++)
      free(((struct shader_build *)row)->texts[i]);
}

void
shader_list_finish(struct shader_list *list)
{
   tally_finish(&list->builds, finish_build);
   tally_finish(&list->hints, NULL);
   tally_finish(&list->invocations, NULL);
}
