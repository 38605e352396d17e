/* SPDX-License-Identifier: MIT */
#include "symbols/callstacks.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "tool.h"

#define MAX_MODULE_BYTES (1u << 20)
#define MAX_STACK_BYTES (4u << 20)
#define MAX_TEXT_BYTES (4u << 20)

/* The kind is the sequence and the id. */
struct traced_module {
   struct row_key key;
   char *path, *build_id;
};

struct traced_stack {
   struct row_key key;
   char *addresses; /* NULL if the trace has the names */
   bool is_named;
   struct named_stack names;
};

static uint64_t
kind_of(uint32_t sequence, uint64_t id)
{
   return (uint64_t)sequence << 32 | (uint32_t)id;
}

/* NULL for an empty one. */
static char *
keep_text(struct callstacks *callstacks, const char *text, size_t length)
{
   callstacks->text_size += length;
   return length ? format("%.*s", (int)length, text) : NULL;
}

static char *
keep_field(struct callstacks *callstacks, const struct gt_read_instant *event, const char *key)
{
   char text[GT_READ_MAX_TEXT];
   return keep_text(callstacks, text, strcspn(gt_read_text(event, key, text), "\n"));
}

void
callstacks_add_event(struct callstacks *callstacks, const struct gt_read_instant *event)
{
   const bool is_module = strcmp(event->name, GT_EVENT_MODULE) == 0;
   if (!is_module && strcmp(event->name, GT_EVENT_STACK) != 0)
      return;

   const uint64_t kind = kind_of(event->process->sequence, gt_read_number(event, "id"));
   struct tally *tally = is_module ? &callstacks->modules : &callstacks->stacks;
   if (tally_find(tally, kind, ""))
      return;

   tally->max_size = is_module ? MAX_MODULE_BYTES : MAX_STACK_BYTES;
   void *row =
      callstacks->text_size < MAX_TEXT_BYTES
         ? tally_get_within(tally, kind, "",
                            is_module ? sizeof(struct traced_module) : sizeof(struct traced_stack))
         : NULL;
   struct traced_module *module = row;
   struct traced_stack *stack = row;

   if (!row) {
      callstacks->has_overflowed = true;
   } else if (is_module) {
      module->path = keep_field(callstacks, event, "path");
      module->build_id = keep_field(callstacks, event, "build_id");
   } else if (gt_read_has(event, "text")) {
      stack->names.caller = keep_field(callstacks, event, "text");
      stack->names.function = keep_field(callstacks, event, "function");
      stack->is_named = true;
   } else {
      stack->addresses = keep_field(callstacks, event, "addresses");
   }
}

/* Naming */

static bool
matches_any(const char *name, const char *const *globs)
{
   while (*globs && fnmatch(*globs, name, FNM_CASEFOLD) != 0)
      globs++;
   return *globs != NULL;
}

static bool
is_loader_or_layer(const char *path)
{
   static const char *const globs[] = {"libgputap*",   "libvulkan.so*",      "libOpenCL.so*",
                                       "libVkLayer*",  "*vulkan*layer*.so*", "libMangoHud*",
                                       "libvkbasalt*", "librenderdoc*",      NULL};
   return matches_any(basename(path), globs);
}

/* The APIs' C++ headers, whose wrappers are compiled into the program. */
static bool
is_binding(const struct source_place *place)
{
   static const char *const files[] = {"vulkan*.hpp", "opencl.hpp", "cl.hpp", "cl2.hpp", NULL};
   return place->file && matches_any(place->file, files);
}

struct spelling {
   char *text, *function;
};

static void
spell_address(struct callstacks *callstacks, const struct traced_module *module, uint64_t offset,
              struct spelling *spelling)
{
   const char *path = module && module->path ? module->path : "";
   source_places places = {0};

   if (!*spelling->text && is_loader_or_layer(path))
      return;

   /* One before the return address is the call itself. */
   symbols_find(&callstacks->symbols, path, module && module->build_id ? module->build_id : "",
                offset - 1, &places);
   if (!places.count)
      append(&spelling->text, "\n", "%s%s0x%" PRIx64, basename(path), *path ? "+" : "", offset);

   gt_array_foreach(place, &places) {
      if (!*spelling->text && is_binding(place))
         continue;
      if (!*spelling->text && place->function)
         spelling->function = format("%s", place->function);

      append(&spelling->text, "\n", "%s", place->function ? place->function : "?");
      if (place->file)
         append(&spelling->text, " ", "%s:%d", place->file, place->line);
      else
         append(&spelling->text, " ", "%s", basename(path));
   }
   source_places_finish(&places);
}

/* The addresses are "MODULE+OFFSET", with spaces between them. */
static struct spelling
spell(struct callstacks *callstacks, const struct traced_stack *stack, bool only_caller)
{
   struct spelling spelling = {format("%s", "")};

   for (char *at = stack->addresses; at && !(only_caller && *spelling.text);) {
      const uint64_t module = strtoul(at, &at, 10);
      if (*at != '+')
         break;

      spell_address(callstacks,
                    tally_find(&callstacks->modules, kind_of(stack->key.kind >> 32, module), ""),
                    strtoull(at + 1, &at, 16), &spelling);
   }
   return spelling;
}

const struct named_stack *
callstacks_find(struct callstacks *callstacks, uint32_t sequence, uint32_t id)
{
   struct traced_stack *stack =
      id ? tally_find(&callstacks->stacks, kind_of(sequence, id), "") : NULL;

   if (stack && !stack->is_named) {
      const struct spelling spelling = spell(callstacks, stack, true);

      stack->names = (struct named_stack){
         keep_text(callstacks, spelling.text, strcspn(spelling.text, "\n")), spelling.function};
      stack->is_named = true;
      free(spelling.text);
   }
   return stack && stack->names.caller ? &stack->names : NULL;
}

char *
callstacks_spell_out(struct callstacks *callstacks, uint32_t sequence, uint32_t id)
{
   const struct traced_stack *stack = tally_find(&callstacks->stacks, kind_of(sequence, id), "");
   if (!stack || !stack->addresses)
      return NULL;

   const struct spelling spelling = spell(callstacks, stack, false);
   free(spelling.function);
   return spelling.text;
}

/* Among the files of the process that any stack so far has been in. */
char *
callstacks_name_code(struct callstacks *callstacks, const struct gt_read_instant *shader)
{
   char text[GT_READ_MAX_TEXT], *name = NULL;

   if (gt_read_has(shader, "array"))
      return *gt_read_text(shader, "array", text) ? format("%s", text) : NULL;

   gt_array_foreach(row, &callstacks->modules.rows) {
      const struct traced_module *module = *row;

      if (!name && module->path && module->key.kind >> 32 == shader->process->sequence)
         name = symbols_find_spirv(&callstacks->symbols, module->path,
                                   module->build_id ? module->build_id : "",
                                   gt_read_number(shader, "fingerprint"));
   }
   return name;
}

static void
finish_module(void *row)
{
   free(((struct traced_module *)row)->path);
   free(((struct traced_module *)row)->build_id);
}

static void
finish_stack(void *row)
{
   struct traced_stack *stack = row;

   free(stack->addresses);
   free(stack->names.caller);
   free(stack->names.function);
}

void
callstacks_finish(struct callstacks *callstacks)
{
   tally_finish(&callstacks->modules, finish_module);
   tally_finish(&callstacks->stacks, finish_stack);
   symbols_finish(&callstacks->symbols);
}
