/* SPDX-License-Identifier: MIT */

/* The few fields of the few commands that tell what a batch does. genxml has the rest. */
#include "formats/intel/commands.h"
#include "formats/intel/dialect.h"
#include "formats/intel/genxml.h"

#define REGISTER_MASK 0x7ffffcu
#define WORK_PREDICATED (1u << 8)
#define WORK_INDIRECT (1u << 10)
#define PIPE_CONTROL_WRITE(flags) ((flags) >> 14 & 3)
#define SEMAPHORE_COMPARISON(header) ((header) >> 12 & 7)
#define SEMAPHORE_POLLS_REGISTER (1u << 16)

static void
add_register(const struct intel_dialect *intel, struct stream_detail *detail, const char *before,
             uint32_t dword)
{
   const uint32_t offset = dword & REGISTER_MASK;
   const char *name = intel->genxml ? genxml_register_name(intel->genxml, offset) : NULL;

   if (name) {
      detail_add(detail, before);
      detail_add(detail, name);
   } else {
      detail_add_hex(detail, before, offset);
   }
}

static void
describe_semaphore(const struct intel_dialect *intel, const struct stream_command *command,
                   struct stream_detail *detail)
{
   static const char *const comparisons[8] = {
      " > ", " >= ", " < ", " <= ", " == ", " != ", " ? ", " ? "};

   if (command->dwords[0] & SEMAPHORE_POLLS_REGISTER)
      add_register(intel, detail, " until register ", stream_dword(command, 2));
   else
      detail_add_address(detail, " until ", intel_address(intel, command, 2));
   detail_add_hex(detail, comparisons[SEMAPHORE_COMPARISON(command->dwords[0])],
                  stream_dword(command, 1));
}

static void
describe_pipe_control(const struct intel_dialect *intel, const struct stream_command *command,
                      struct stream_detail *detail)
{
   static const char *const names[32] = {
      [0] = " flush-depth",          [1] = " stall-pixels",
      [2] = " invalidate-state",     [3] = " invalidate-constants",
      [4] = " invalidate-vertices",  [5] = " flush-data",
      [7] = " flush-writes",         [8] = " notify",
      [10] = " invalidate-textures", [11] = " invalidate-instructions",
      [12] = " flush-targets",       [13] = " stall-depth",
      [18] = " invalidate-tlb",      [20] = " stall-commands",
      [28] = " flush-tiles",
   };
   static const char *const writes[4] = {NULL, " value-to=", " depth-count-to=", " timestamp-to="};
   const uint32_t flags = stream_dword(command, 1);

   for (uint32_t rest = flags; rest; rest &= rest - 1) {
      if (names[__builtin_ctz(rest)])
         detail_add(detail, names[__builtin_ctz(rest)]);
   }
   if (PIPE_CONTROL_WRITE(flags))
      detail_add_address(detail, writes[PIPE_CONTROL_WRITE(flags)],
                         intel_address(intel, command, 2));
}

/* True if the sizes are in the command, and not in registers. */
static bool
describe_work(const struct stream_command *command, struct stream_detail *detail)
{
   if (command->dwords[0] & WORK_PREDICATED)
      detail_add(detail, " predicated");
   if (command->dwords[0] & WORK_INDIRECT)
      detail_add(detail, " indirect");
   return !(command->dwords[0] & WORK_INDIRECT);
}

static void
describe_dispatch(const struct stream_command *command, struct stream_detail *detail, unsigned x,
                  unsigned y, unsigned z)
{
   if (describe_work(command, detail))
      detail_add_groups(detail, stream_dword(command, x), stream_dword(command, y),
                        stream_dword(command, z));
}

static void
describe_draw(const struct intel_dialect *intel, const struct stream_command *command,
              struct stream_detail *detail)
{
   /* Gen7 moved the topology out of the header, into a dword of its own. */
   const unsigned first = intel->gen >= 70 ? 2 : 1;

   if (intel->gen < 70 || describe_work(command, detail)) {
      detail_add_number(detail, " vertices=", stream_dword(command, first));
      detail_add_number(detail, " instances=", stream_dword(command, first + 2));
   }
}

static void
describe_pipeline_command(const struct intel_dialect *intel, const struct stream_command *command,
                          struct stream_detail *detail)
{
   static const char *const pipelines[4] = {" 3D", " media", " GPGPU", ""};
   const unsigned opcode = intel_opcode(command->dwords[0]);

   if (opcode == INTEL_PIPELINE_SELECT)
      detail_add(detail, pipelines[command->dwords[0] & 3]);
   else if (opcode == INTEL_PIPE_CONTROL && intel->gen >= 60)
      describe_pipe_control(intel, command, detail);
   else if (opcode == INTEL_3DPRIMITIVE)
      describe_draw(intel, command, detail);
   else if (opcode == INTEL_GPGPU_WALKER && command->is_work && intel->gen < 80)
      describe_dispatch(command, detail, 4, 6, 8);
   else if (opcode == INTEL_GPGPU_WALKER && command->is_work)
      describe_dispatch(command, detail, 7, 10, 12);
   else if (opcode == INTEL_COMPUTE_WALKER && command->is_work)
      describe_dispatch(command, detail, 7, 8, 9);
}

void
intel_describe(const struct stream_dialect *dialect, const struct stream_command *command,
               struct stream_detail *detail)
{
   const struct intel_dialect *intel = container_of(dialect, const struct intel_dialect, base);

   switch (intel_opcode(command->dwords[0])) {
   case MI_BATCH_BUFFER_START:
      if (command->flow == STREAM_NEXT)
         detail_add(detail, " skipped");
      else if (command->level > INTEL_LEVEL_BATCH && !intel->is_nested &&
               !(command->dwords[0] & INTEL_START_SECOND_LEVEL))
         detail_add(detail, " (marked first-level, in a second-level batch)");
      break;
   case MI_STORE_DATA_IMM:
      detail_add_address(detail, " ", intel_address(intel, command, intel->gen >= 80 ? 1 : 2));
      detail_add(detail, " <-");
      if (command->count > 3)
         detail_add_dwords(detail, &command->dwords[3], command->count - 3);
      break;
   case MI_LOAD_REGISTER_IMM:
      for (uint32_t i = 1; i + 1 < command->count; i += 2) {
         add_register(intel, detail, " ", command->dwords[i]);
         detail_add_hex(detail, "=", command->dwords[i + 1]);
      }
      break;
   case MI_STORE_REGISTER_MEM:
      detail_add_address(detail, " ", intel_address(intel, command, 2));
      add_register(intel, detail, " <- register ", stream_dword(command, 1));
      break;
   case MI_LOAD_REGISTER_MEM:
      add_register(intel, detail, " register ", stream_dword(command, 1));
      detail_add_address(detail, " <- ", intel_address(intel, command, 2));
      break;
   case MI_LOAD_REGISTER_REG:
      add_register(intel, detail, " register ", stream_dword(command, 2));
      add_register(intel, detail, " <- register ", stream_dword(command, 1));
      break;
   case MI_SEMAPHORE_WAIT:
      describe_semaphore(intel, command, detail);
      break;
   default:
      if (intel->engine == INTEL_NOT_VIDEO)
         describe_pipeline_command(intel, command, detail);
   }
}
