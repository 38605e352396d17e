/* SPDX-License-Identifier: MIT */

/*
 * ROCm's load markers, which say where each code object is. They are pairs of
 * dwords on one user-data register: a header that names a field, and its value.
 */
#include "formats/rgp/decoder.h"

#define OPCODE_CODE_OBJECT 4
#define MAX_MODULES 4096

enum module_field {
   FIELD_TAIL, /* applies the others */
   FIELD_SIZE_LOW,
   FIELD_BASE_LOW,
   FIELD_BASE_HIGH,
   FIELD_SIZE_HIGH,
   FIELD_ID_LOW,
   FIELD_ID_HIGH,
   FIELD_COUNT,
};

#define TAIL_UNLOADS 1
#define TAIL_PRECEDES_TRACE 2

static uint64_t
join(const uint32_t *fields, enum module_field low, enum module_field high)
{
   return (uint64_t)fields[high] << 32 | fields[low];
}

static void
apply_fields(struct tt_stream *stream, const uint32_t *fields)
{
   const uint32_t tail = fields[FIELD_TAIL];
   const uint64_t id = tail >> 2 ? tail >> 2 : join(fields, FIELD_ID_LOW, FIELD_ID_HIGH);

   gt_array_foreach(module, &stream->modules) {
      if (module->id == id && module->end_event == UINT32_MAX) {
         module->end_event = tail & TAIL_UNLOADS ? stream->events.count : UINT32_MAX;
         return;
      }
   }
   if (tail & TAIL_UNLOADS || stream->modules.count == MAX_MODULES)
      return;

   tt_push(&stream->modules,
           (struct tt_module){
              .id = id,
              .base = join(fields, FIELD_BASE_LOW, FIELD_BASE_HIGH) & TT_ADDRESS_MASK,
              .size = join(fields, FIELD_SIZE_LOW, FIELD_SIZE_HIGH),
              .first_event = tail & TAIL_PRECEDES_TRACE ? 0 : stream->events.count - 1,
              .end_event = UINT32_MAX,
           });
}

void
tt_feed_load_marker(struct tt_stream *stream, struct tt_load_marker *marker, uint32_t dword)
{
   static_assert(ARRAY_SIZE(marker->fields) == FIELD_COUNT, "a dword for each field");

   if (!marker->awaits_value) {
      marker->field = dword >> 8;
      marker->awaits_value = (uint8_t)dword == OPCODE_CODE_OBJECT && marker->field < FIELD_COUNT;
      return;
   }

   marker->awaits_value = false;
   marker->fields[marker->field] = dword;
   if (marker->field == FIELD_TAIL)
      apply_fields(stream, marker->fields);
}

const struct tt_module *
tt_find_module(const struct tt_stream *stream, uint64_t address, uint32_t event)
{
   gt_array_foreach(module, &stream->modules) {
      if (address - module->base < module->size && event >= module->first_event &&
          event < module->end_event)
         return module;
   }
   return NULL;
}

void
tt_give_events_modules(struct tt_stream *stream)
{
   for (uint32_t i = 1; stream->modules.count && i < stream->events.count; i++) {
      struct tt_event *event = &stream->events.items[i];
      const struct tt_module *module =
         event->entry ? tt_find_module(stream, event->entry, i) : NULL;

      if (module) {
         event->module_id = module->id;
         event->module_base = module->base;
      }
   }
}
