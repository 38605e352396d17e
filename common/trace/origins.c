/* SPDX-License-Identifier: MIT */

/* Where work comes from: shaders, call stacks and their files, each described once a segment. */
#include <inttypes.h>

#include "clock/host.h"
#include "trace/shader_files.h"
#include "trace/writer_private.h"

static void
describe_module(struct gt_module *module)
{
   const struct gt_field fields[] = {
      {"id", .number = module->id},
      {"path", .text = module->path},
      {"build_id", .text = module->build_id},
   };

   module->segment = writer.segment;
   gt_write_instant(GT_STATIC_NAME(GT_EVENT_MODULE), gt_now(), fields, ARRAY_SIZE(fields));
}

GT_COLD void
describe_callstack(struct gt_callstack *stack)
{
   char text[PB_MAX_TEXT] = "";
   size_t length = 0;

   for (const struct gt_place *place = stack->places; place < stack->places + stack->depth;
        place++) {
      if (place->module && place->module->segment != writer.segment)
         describe_module(place->module);

      assert(length < sizeof(text));
      length += snprintf(text + length, sizeof(text) - length, "%s%u+%" PRIxPTR, length ? " " : "",
                         place->module ? place->module->id : 0, place->offset);
   }

   const struct gt_field fields[] = {{"id", .number = stack->id}, {"addresses", .text = text}};
   stack->segment = writer.segment;
   gt_write_instant(GT_STATIC_NAME(GT_EVENT_STACK), gt_now(), fields, ARRAY_SIZE(fields));
}

static GT_COLD void
describe_shader(struct gt_name *name)
{
   const struct gt_shader *shader = name->shader;
   const uint32_t *size = shader->workgroup;
   char id[16], workgroup[40] = "";

   snprintf(id, sizeof(id), "%08x", gt_shader_id(shader));
   if (size[0])
      snprintf(workgroup, sizeof(workgroup), "%ux%ux%u", size[0], size[1], size[2]);

   const struct gt_field fields[] = {
      {"name_id", .number = name_id(name)},
      {"name", .text = name->text},
      {"id", .text = id},
      {"stage", .text = shader->stage},
      {"entry_point", .text = shader->entry_point},
      {"workgroup", .text = workgroup},
      {"variant", .text = shader->variant},
      {"source", .text = shader->source},
      {"statistics", .text = shader->statistics},
      {"compile_ns", .number = shader->compile_ns},
      {"created_at", .number = callstack_id(shader->created_at)},
      {"fingerprint", .number = shader->fingerprint},
   };
   name->described |= AS_SHADER;
   gt_write_instant(GT_STATIC_NAME(GT_EVENT_SHADER), gt_now(), fields, ARRAY_SIZE(fields));

   if (!name->is_saved)
      gt_shader_files_add(name);
   name->is_saved = true;
}

void
gt_write_shader(struct gt_name *name)
{
   if (name && name->shader &&
       (name->segment != writer.segment || !(name->described & AS_SHADER)) && gt_writer_has_room())
      describe_shader(name);
}
