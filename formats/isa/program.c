/* SPDX-License-Identifier: MIT */
#include "formats/isa/program.h"

#include "formats/isa/operations.h"

static uint16_t
plain_signs_of(const struct isa_line *line)
{
   switch (line->instruction.kind) {
   case ISA_VALU:
   case ISA_SALU:
   case ISA_GET_PC:
   case ISA_BRANCH:
   case ISA_CONTROL:
      return line->signs &
             ~(ISA_SIGN(TT_CLASS_IMMEDIATE) | ISA_SIGN(TT_CLASS_JUMP) | ISA_SIGN_NEW_PC);
   default:
      return 0;
   }
}

static int
compare_line(const void *offset, const void *line)
{
   const uint64_t wanted = *(const uint64_t *)offset,
                  found = ((const struct isa_line *)line)->offset;
   return (wanted > found) - (wanted < found);
}

struct isa_line *
isa_find_line(struct isa_shader *shader, uint64_t offset)
{
   return bsearch(&offset, shader->lines, shader->count, sizeof(struct isa_line), compare_line);
}

static void
link_lines(struct isa_shader *shader)
{
   for (uint32_t i = shader->count; i--;)
      shader->lines[i].next = isa_skip_hints(&shader->lines[i + 1]);

   for (struct isa_line *line = shader->lines; line < shader->lines + shader->count; line++) {
      if (line->instruction.kind == ISA_BRANCH)
         line->target = isa_skip_hints(isa_find_line(shader, isa_target_offset(line)));
   }
}

/* Stops at `limit`. */
static uint32_t
count_lines(unsigned generation, struct tt_bytes code, uint32_t limit)
{
   uint32_t count = 0;

   for (; code.size >= 4 && count < limit; count++)
      code = tt_slice(code, (uint64_t)4 * isa_decode(generation, code).words, UINT64_MAX);
   return count;
}

/* NULL if there is no room for it. */
static struct isa_shader *
create_shader(struct isa_program *program, struct tt_bytes code)
{
   const struct tt_generation *generation = program->generation;
   const uint32_t room = program->is_full ? 0 : ISA_MAX_LINES - program->line_count;
   const uint32_t count = count_lines(generation->number, code, room + 1);

   program->is_full |= count > room;
   if (program->is_full)
      return NULL;

   struct isa_shader *shader =
      tt_allocate(1, sizeof(*shader) + (count + 1) * sizeof(*shader->lines));
   uint32_t offset = 0;

   shader->code = code;
   shader->count = count;
   for (struct isa_line *line = shader->lines; line < shader->lines + count; line++) {
      line->offset = offset;
      line->instruction = isa_decode(generation->number, tt_slice(code, offset, UINT64_MAX));
      line->signs = isa_signs_of(line->instruction.kind, generation->is_rdna);
      line->plain_signs = plain_signs_of(line);
      offset += 4 * line->instruction.words;
   }
   link_lines(shader);
   program->line_count += count;
   return shader;
}

/* The first function that starts after the address, or the end of the list. */
static const struct tt_symbol *
function_after(const struct tt_code_object *object, uint64_t address)
{
   uint32_t below = 0, above = object->functions.count;

   while (below < above) {
      const uint32_t middle = below + (above - below) / 2;
      if (object->functions.items[middle].offset <= address)
         below = middle + 1;
      else
         above = middle;
   }
   return object->functions.items + below;
}

struct isa_shader *
isa_find_shader(struct isa_program *program, const struct tt_code_object *object, uint64_t address)
{
   if (!object->text.size || !object->functions.count || address < object->functions.items->offset)
      return NULL;

   /* Assembly often gives its functions no size, and no two may share a line. */
   const struct tt_symbol *after = function_after(object, address), *function = after - 1;
   const uint64_t room =
      function == gt_array_last(&object->functions) ? UINT64_MAX : after->offset - function->offset;
   const struct tt_bytes code = tt_slice(object->text, function->offset - object->text_address,
                                         function->size ? MIN2(function->size, room) : room);
   if (address - function->offset >= code.size / 4 * 4)
      return NULL;

   struct isa_shader *shader = gt_map_get(&program->by_function, (uintptr_t)function);
   if (!shader && (shader = create_shader(program, code))) {
      shader->object = object;
      shader->function = function;
      tt_push(&program->shaders, shader);
      need_memory(gt_map_put(&program->by_function, (uintptr_t)function, shader));
   }
   return shader;
}

static void
destroy_shader(struct isa_shader *shader)
{
   for (struct isa_line *line = shader->lines; line < shader->lines + shader->count; line++) {
      for (struct isa_blame *next; line->blames; line->blames = next) {
         next = line->blames->next;
         free(line->blames);
      }
   }
   free(shader);
}

void
isa_program_finish(struct isa_program *program)
{
   gt_array_foreach(shader, &program->shaders)
      destroy_shader(*shader);
   gt_array_finish(&program->shaders);
   gt_map_finish(&program->by_function, NULL);
}
