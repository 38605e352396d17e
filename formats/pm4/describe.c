/* SPDX-License-Identifier: MIT */
#include "amd/registers.h"
#include "formats/pm4/dialect.h"
#include "formats/pm4/names.h"

#define CONFIG_REGISTERS 0x8000
#define CONTEXT_REGISTERS 0x28000

#define RESETS_FILTER_CAM (1u << 2)
#define WAIT_COMPARISON(control) ((control)&7)
#define WAIT_ON_MEMORY (1u << 4)
#define COPY_SOURCE(control) ((control)&0xf)
#define COPY_IMMEDIATE 5
#define COPY_CLOCK 9
#define COPY_TWO_DWORDS (1u << 16)
#define REGISTER_INDEX(dword) ((dword)&0x3ffff)

#define MAX_PLAIN_DWORDS 8

enum layout {
   LAYOUT_RUN,    /* an offset, then values for the registers from there */
   LAYOUT_PAIRS,  /* offset, value */
   LAYOUT_PACKED, /* a count; then two offsets in one dword, and their two values */
};

static const struct setter {
   uint8_t opcode;
   enum layout layout;
   uint32_t base;
} setters[] = {
   {0x68, LAYOUT_RUN, CONFIG_REGISTERS},    {0x69, LAYOUT_RUN, CONTEXT_REGISTERS},
   {0x76, LAYOUT_RUN, SH_REGISTERS},        {0x79, LAYOUT_RUN, UCONFIG_REGISTERS},
   {0x7a, LAYOUT_RUN, UCONFIG_REGISTERS},   {0x9b, LAYOUT_RUN, SH_REGISTERS},
   {0xb8, LAYOUT_PAIRS, CONTEXT_REGISTERS}, {0xb9, LAYOUT_PACKED, CONTEXT_REGISTERS},
   {0xba, LAYOUT_PAIRS, SH_REGISTERS},      {0xbb, LAYOUT_PACKED, SH_REGISTERS},
   {0xbd, LAYOUT_PACKED, SH_REGISTERS},     {0xbe, LAYOUT_PAIRS, UCONFIG_REGISTERS},
};

struct describer {
   enum amd_level level;
   const struct stream_command *command;
   struct stream_detail *detail;
};

static uint32_t
dword(const struct describer *describer, uint32_t index)
{
   return stream_dword(describer->command, index);
}

static void
add_write(const struct describer *describer, uint32_t offset, uint32_t value)
{
   pm4_add_register(describer->detail, describer->level, offset);
   detail_add_hex(describer->detail, "=", value);
}

static void
describe_setter(const struct describer *describer, const struct setter *setter)
{
   const uint32_t *dwords = describer->command->dwords, count = describer->command->count;

   for (uint32_t i = 2; setter->layout == LAYOUT_RUN && i < count; i++)
      add_write(describer, setter->base + 4 * ((dwords[1] & 0xffff) + i - 2), dwords[i]);
   for (uint32_t i = 1; setter->layout == LAYOUT_PAIRS && i + 1 < count; i += 2)
      add_write(describer, setter->base + 4 * (dwords[i] & 0xffff), dwords[i + 1]);
   for (uint32_t i = 2; setter->layout == LAYOUT_PACKED && i + 2 < count; i += 3) {
      add_write(describer, setter->base + 4 * (dwords[i] & 0xffff), dwords[i + 1]);
      add_write(describer, setter->base + 4 * (dwords[i] >> 16), dwords[i + 2]);
   }
   if (dwords[0] & RESETS_FILTER_CAM)
      detail_add(describer->detail, " unfiltered");
}

/* A register or an address, in this dword and the next. */
static void
add_place(const struct describer *describer, unsigned place, uint32_t index)
{
   if (place == PM4_PLACE_REGISTER || place == PM4_PLACE_PERF)
      pm4_add_register(describer->detail, describer->level,
                       4 * REGISTER_INDEX(dword(describer, index)));
   else if (pm4_is_memory(place))
      detail_add_address(describer->detail, " ", stream_address(describer->command, index));
   else
      detail_add_number(describer->detail, " selector-", place);
}

static void
describe_copy(const struct describer *describer)
{
   const uint32_t control = dword(describer, 1);
   const uint64_t high = control & COPY_TWO_DWORDS ? dword(describer, 3) : 0;

   add_place(describer, PM4_DESTINATION(control), 4);
   detail_add(describer->detail, " <-");
   if (COPY_SOURCE(control) == COPY_IMMEDIATE)
      detail_add_hex(describer->detail, " ", high << 32 | dword(describer, 2));
   else if (COPY_SOURCE(control) == COPY_CLOCK)
      detail_add(describer->detail, " clock");
   else
      add_place(describer, COPY_SOURCE(control), 2);
}

static void
describe_wait(const struct describer *describer)
{
   static const char *const comparisons[8] = {
      " any ", " < ", " <= ", " == ", " != ", " >= ", " > ", " ? "};
   const uint32_t control = dword(describer, 1);

   detail_add(describer->detail, " until");
   add_place(describer, control & WAIT_ON_MEMORY ? PM4_PLACE_MEMORY : PM4_PLACE_REGISTER, 2);
   detail_add_hex(describer->detail, " & ", dword(describer, 5));
   detail_add_hex(describer->detail, comparisons[WAIT_COMPARISON(control)], dword(describer, 4));
}

static void
add_dwords_from(const struct describer *describer, uint32_t first)
{
   const struct stream_command *command = describer->command;
   const uint32_t count = command->count - MIN2(first, command->count);

   if (count)
      detail_add_dwords(describer->detail, command->dwords + first, MIN2(count, MAX_PLAIN_DWORDS));
   if (count > MAX_PLAIN_DWORDS)
      detail_add_number(describer->detail, " ... dwords=", count);
}

static void
describe_event(const struct describer *describer)
{
   const char *name = pm4_event_name(dword(describer, 1));

   if (name) {
      detail_add(describer->detail, " ");
      detail_add(describer->detail, name);
   }
   add_dwords_from(describer, name && describer->command->count == 2 ? 2 : 1);
}

static void
describe_packet(const struct describer *describer, unsigned opcode)
{
   struct stream_detail *detail = describer->detail;

   switch (opcode) {
   case PM4_COPY_DATA:
      describe_copy(describer);
      break;
   case PM4_WAIT_REG_MEM:
      describe_wait(describer);
      break;
   case PM4_EVENT_WRITE:
   case PM4_LISTED_EVENT_WRITE_EOP:
   case PM4_LISTED_RELEASE_MEM:
      describe_event(describer);
      break;
   case PM4_LISTED_WRITE_DATA:
      add_place(describer, PM4_DESTINATION(dword(describer, 1)), 2);
      detail_add(detail, " <-");
      add_dwords_from(describer, 4);
      break;
   case PM4_LISTED_DISPATCH_DIRECT:
      detail_add_groups(detail, dword(describer, 1), dword(describer, 2), dword(describer, 3));
      break;
   case PM4_LISTED_DRAW_INDEX_AUTO:
      detail_add_number(detail, " vertices=", dword(describer, 1));
      break;
   case PM4_LISTED_DRAW_INDEX_2:
      detail_add_number(detail, " indices=", dword(describer, 4));
      break;
   case PM4_LISTED_COND_EXEC:
      detail_add_number(detail, " the next ", PM4_COND_EXEC_DWORDS(dword(describer, 4)));
      detail_add_address(detail, " dwords run unless 0 is at ",
                         stream_address(describer->command, 1));
      break;
   default:
      if (describer->command->flow == STREAM_NEXT)
         add_dwords_from(describer, 1);
   }
}

void
pm4_describe(const struct stream_dialect *dialect, const struct stream_command *command,
             struct stream_detail *detail)
{
   const struct describer describer = {container_of(dialect, const struct pm4_dialect, base)->level,
                                       command, detail};
   const unsigned opcode = PM4_OPCODE(command->dwords[0]);
   const struct setter *setter = setters;

   while (setter < setters + ARRAY_SIZE(setters) && setter->opcode != opcode)
      setter++;
   if (setter < setters + ARRAY_SIZE(setters))
      describe_setter(&describer, setter);
   else
      describe_packet(&describer, opcode);

   if (command->dwords[0] & PM4_PREDICATED)
      detail_add(detail, " predicated");
}
