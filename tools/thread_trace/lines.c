/* SPDX-License-Identifier: MIT */
#include "thread_trace/lines.h"

#include <inttypes.h>

#include "analysis/costs.h"
#include "analysis/line_costs.h"
#include "formats/isa/disassembler.h"
#include "tool.h"

#define MAX_LISTED_ACCESSES 64

struct short_text
offset_text(uint64_t offset)
{
   struct short_text text;
   snprintf(text.chars, sizeof(text.chars), "0x%" PRIx64, offset);
   return text;
}

static struct tt_bytes
bytes_of(const struct isa_shader *shader, const struct isa_line *line)
{
   return tt_slice(shader->code, line->offset, (uint64_t)4 * line->instruction.words);
}

struct short_text
encoding_text(const struct isa_shader *shader, const struct isa_line *line)
{
   const struct tt_bytes bytes = bytes_of(shader, line);
   struct short_text text = {""};

   for (size_t at = 0, length = 0; at < bytes.size; at += 4)
      length += snprintf(text.chars + length, sizeof(text.chars) - length, "%s%08x", at ? " " : "",
                         tt_u32(bytes, at));
   return text;
}

/* Shaders */

/* As an event that launched it is named, and with the symbol if a pipeline has several. */
static char *
name_shader(struct tt_capture *capture, const struct isa_shader *shader)
{
   const struct tt_code code = tt_code_at(capture, shader->object, shader->function->offset);
   const char *symbol = shader->function->name;

   if (!code.pipeline || (!*code.pipeline->name && code.function))
      return format("%s", *symbol ? symbol : "unnamed");

   const struct short_text hash = hash_text(code.pipeline->api_hash);
   const char *pipeline = *code.pipeline->name ? code.pipeline->name : hash.chars;
   return shader->object->functions.count > 1 ? format("%s %s", pipeline, symbol)
                                              : format("%s", pipeline);
}

/* RADV keeps a shader's constants after its code, which RDNA ends with padding. */
static uint32_t
count_code_lines(const struct isa_shader *shader)
{
   uint32_t count = shader->count;

   for (uint32_t i = shader->count; i-- && !shader->lines[i].hits;) {
      if (shader->lines[i].instruction.kind == ISA_PADDING)
         count = i;
   }
   return count;
}

static void
add_shader(struct named_code *code, struct tt_capture *capture, const struct isa_shader *shader,
           bool wants_all)
{
   struct named_shader named = {.shader = shader};
   uint64_t hits = 0;

   for (uint32_t i = 0; i < shader->count; i++) {
      named.cycles = add_counts(named.cycles, isa_line_cycles(&shader->lines[i]));
      hits |= shader->lines[i].hits;
   }
   if (!hits && !wants_all)
      return;

   named.name = name_shader(capture, shader);
   for (uint32_t i = 0, count = count_code_lines(shader); i < count; i++)
      tt_push(&named.lines, (struct named_line){&shader->lines[i]});
   code->cycles = add_counts(code->cycles, named.cycles);
   tt_push(&code->shaders, named);
}

static int
compare_shaders(const void *a, const void *b)
{
   const struct named_shader *first = a, *second = b;
   const int order = order_of(second->cycles, first->cycles);
   return order ? order : strcmp(first->name, second->name);
}

/* Waits */

static void
name_access(struct named_line *wait, const char *shader, const struct isa_line *access)
{
   unsigned listed = 0;

   if (!wait->waited_for)
      wait->waited_for = allocate(1);
   for (const char *at = wait->waited_for; (at = strstr(at, "0x")); at++)
      listed++;
   if (listed < MAX_LISTED_ACCESSES)
      append(&wait->waited_for, ", ", "%s%s0x%x", shader ? shader : "", shader ? "+" : "",
             access->offset);
}

/* A function can wait for what its caller has started, and the reverse. */
static void
name_waits(struct named_code *code)
{
   struct gt_map owners = {0};

   gt_array_foreach(named, &code->shaders) {
      gt_array_foreach(one, &named->lines) {
         if (one->line->stall && one->line->instruction.kind == ISA_WAIT)
            need_memory(gt_map_put(&owners, (uintptr_t)one->line, named));
      }
   }

   gt_array_foreach(named, &code->shaders) {
      gt_array_foreach(access, &named->lines) {
         for (const struct isa_blame *blame = access->line->blames; blame; blame = blame->next) {
            struct named_shader *owner = gt_map_get(&owners, (uintptr_t)blame->wait);

            if (owner && blame->stall)
               name_access(&owner->lines.items[blame->wait - owner->shader->lines],
                           owner == named ? NULL : named->name, access->line);
         }
      }
   }
   gt_map_finish(&owners, NULL);
}

/* Text */

/* RADV and gputap put a generation's first chip in every code object, so the device knows better.
 */
static const struct isa_target *
target_of(const struct named_code *code, const struct tt_device *device,
          const struct tt_code_object *object)
{
   const unsigned generation = code->profile.program.generation->number;
   const struct isa_target *own = isa_target_of_machine(object->machine);
   const bool has_device = device->major == generation;

   return own && own->generation == generation && !(object->is_for_pal && has_device)
             ? own
             : isa_target_of_generation(generation, has_device ? device->minor : 0);
}

typedef GT_ARRAY(struct named_line *) line_pointers;

/* Of all shaders that LLVM is set up alike for, as starting it takes longer than most shaders. */
static void
disassemble(struct named_code *code, const struct tt_device *device,
            const struct isa_target *target, bool is_wave64)
{
   GT_ARRAY(struct isa_text) texts = {0};
   line_pointers lines = {0};

   gt_array_foreach(named, &code->shaders) {
      const struct tt_code_object *object = named->shader->object;
      if (target_of(code, device, object) != target || (object->wave_size == 64) != is_wave64)
         continue;

      gt_array_foreach(one, &named->lines) {
         tt_push(&texts, (struct isa_text){bytes_of(named->shader, one->line)});
         tt_push(&lines, one);
         one->text = format("%s %s", isa_kind_name(one->line->instruction.kind),
                            encoding_text(named->shader, one->line).chars);
      }
   }

   const enum isa_llvm result = isa_disassemble(target, is_wave64, texts.items, texts.count);
   if (result != ISA_LLVM_USED)
      code->chip_without_text = target->chip;
   code->has_llvm = result != ISA_LLVM_MISSING;

   for (uint32_t i = 0; i < texts.count; i++) {
      if (texts.items[i].text) {
         free(lines.items[i]->text);
         lines.items[i]->text = texts.items[i].text;
      }
   }
   gt_array_finish(&texts);
   gt_array_finish(&lines);
}

void
named_code_init(struct named_code *code, struct thread_trace *trace, bool wants_all)
{
   struct tt_capture *capture = &trace->analysis.capture;

   *code = (struct named_code){0};
   isa_profile_init(&code->profile, &trace->analysis,
                    source_is_filtered(trace->options) ? trace->is_selected : NULL);
   if (wants_all)
      isa_profile_add_all_shaders(&code->profile, capture);

   gt_array_foreach(shader, &code->profile.program.shaders)
      add_shader(code, capture, *shader, wants_all);
   SORT_ARRAY(&code->shaders, compare_shaders);
   name_waits(code);

   gt_array_foreach(named, &code->shaders) {
      const struct tt_code_object *object = named->shader->object;

      if (named->lines.count && !named->lines.items->text)
         disassemble(code, &capture->device, target_of(code, &capture->device, object),
                     object->wave_size == 64);
   }
}

void
named_code_finish(struct named_code *code)
{
   gt_array_foreach(named, &code->shaders) {
      gt_array_foreach(one, &named->lines) {
         free(one->text);
         free(one->waited_for);
      }
      gt_array_finish(&named->lines);
      free(named->name);
   }
   gt_array_finish(&code->shaders);
   isa_profile_finish(&code->profile);
}

/* What is missing */

static void
tell_allocated(listener *listen, void *data, char *text)
{
   listen(data, text);
   free(text);
}

void
tell_line_losses(const struct named_code *code, listener *listen, void *data)
{
   static const char *const texts[ISA_OUTCOME_COUNT] = {
      [ISA_CUT] = "a traced wave that is cut short, and counts as far as its tokens go",
      [ISA_MISFIT] = "a traced wave that was given up, as its tokens do not fit the code",
      [ISA_AMBIGUOUS] = "a traced wave that fits several kernels; --code FILE@ADDRESS tells which",
      [ISA_GRAPHICS] = "a traced wave of graphics work, which is left out",
   };
   const struct isa_profile *profile = &code->profile;
   const struct tt_generation *generation = profile->program.generation;

   for (unsigned i = 0; i < ISA_OUTCOME_COUNT; i++) {
      if (texts[i] && profile->waves[i])
         tell_allocated(listen, data,
                        format("lines: %" PRIu64 " x %s", profile->waves[i], texts[i]));
   }
   if (profile->waves[ISA_NO_CODE])
      tell_allocated(listen, data,
                     format("lines: %" PRIu64 " x a traced wave whose code is missing, the first "
                            "at 0x%" PRIx64 "; --code FILE can give it",
                            profile->waves[ISA_NO_CODE], profile->missing_entry));
   if (profile->program.is_full)
      tell_allocated(
         listen, data,
         format("lines: the code has more than %u, and the rest counts as missing", ISA_MAX_LINES));
   if (code->cycles && (generation->number == 8 || generation->number == 10))
      tell_allocated(
         listen, data,
         format("lines: untested on %s, of which no real trace has been read", generation->name));
}

/* For diff */

static void
add_warning(void *costs, const char *text)
{
   costs_add_warning(costs, "%s", text);
}

void
measure_lines(struct thread_trace *trace, struct costs *costs)
{
   struct named_code code;

   named_code_init(&code, trace, false);
   gt_array_foreach(named, &code.shaders) {
      struct line_cost *lines = allocate((named->lines.count + 1) * sizeof(*lines));

      for (uint32_t i = 0; i < named->lines.count; i++) {
         const struct isa_line *line = named->lines.items[i].line;

         lines[i] = (struct line_cost){line->offset, line->instruction.opcode,
                                       named->lines.items[i].text, isa_line_cycles(line)};
      }
      line_costs_add(costs_lines(costs), named->name, named->shader->entries, lines,
                     named->lines.count);
      free(lines);
   }
   tell_line_losses(&code, add_warning, costs);
   named_code_finish(&code);
}
