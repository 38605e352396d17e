/* SPDX-License-Identifier: MIT */

/*
 * A bind marker has an API hash. A correlation record leads from that to the
 * pipeline's hash, which its code object and its loader event have too.
 */
#include "formats/rgp/container.h"

#define ENTRY_LOW_BITS 40

static int
compare_loads(const void *a, const void *b)
{
   const uint64_t first = ((const struct tt_load *)a)->address;
   const uint64_t second = ((const struct tt_load *)b)->address;
   return (first > second) - (first < second);
}

static void
index_objects(struct tt_capture *capture)
{
   for (uint32_t i = 0; i < capture->objects.count; i++) {
      struct tt_code_object *object = &capture->objects.items[i];

      /* An HSA code object does not hold its hash. Writers list the loads in the same order. */
      if (!object->is_for_pal && !tt_hash_key(object->hash) &&
          capture->loads.count == capture->objects.count)
         object->hash = capture->loads.items[i].hash;
      if (tt_hash_key(object->hash))
         tt_map_put(&capture->by_object_hash, tt_hash_key(object->hash), i + 1);
   }

   gt_array_foreach(link, &capture->links) {
      const uint32_t object = tt_map_get(&capture->by_object_hash, tt_hash_key(link->object));
      if (object && !tt_find_object(capture, link->pipeline))
         tt_map_put(&capture->by_object_hash, tt_hash_key(link->pipeline), object);
   }
}

void
tt_join_pipelines(struct tt_capture *capture)
{
   index_objects(capture);

   for (uint32_t i = 0; i < capture->pipelines.count; i++) {
      struct tt_pipeline *pipeline = &capture->pipelines.items[i];

      pipeline->object = tt_find_object(capture, pipeline->hash);
      if (!tt_find_pipeline(capture, pipeline->api_hash))
         tt_map_put(&capture->by_api_hash, pipeline->api_hash, i + 1);
      if (pipeline->object)
         tt_map_put(&capture->by_object, (uintptr_t)pipeline->object, i + 1);
   }

   gt_array_foreach(load, &capture->loads)
      load->address &= TT_ADDRESS_MASK;
   if (capture->loads.count)
      qsort(capture->loads.items, capture->loads.count, sizeof(struct tt_load), compare_loads);
}

const struct tt_pipeline *
tt_find_pipeline(struct tt_capture *capture, uint64_t api_hash)
{
   const uint32_t number = tt_map_get(&capture->by_api_hash, api_hash);
   return number ? &capture->pipelines.items[number - 1] : NULL;
}

const struct tt_code_object *
tt_find_object(struct tt_capture *capture, struct tt_hash hash)
{
   const uint32_t number = tt_map_get(&capture->by_object_hash, tt_hash_key(hash));
   return number ? &capture->objects.items[number - 1] : NULL;
}

static const char *
telling_name(const struct tt_symbol *function)
{
   return function && *function->name && strncmp(function->name, "_amdgpu_", 8) != 0
             ? function->name
             : NULL;
}

const char *
tt_only_function(const struct tt_pipeline *pipeline)
{
   const struct tt_code_object *object = pipeline->object;
   return object && object->functions.count == 1 ? telling_name(object->functions.items) : NULL;
}

static int
compare_offset(const void *offset, const void *function)
{
   const uint64_t wanted = *(const uint64_t *)offset;
   const uint64_t found = ((const struct tt_symbol *)function)->offset;
   return (wanted > found) - (wanted < found);
}

struct tt_code
tt_code_at(struct tt_capture *capture, const struct tt_code_object *object, uint64_t address)
{
   if (!object || address >= object->extent)
      return (struct tt_code){0};

   const uint32_t number = tt_map_get(&capture->by_object, (uintptr_t)object);
   return (struct tt_code){
      .pipeline = number ? &capture->pipelines.items[number - 1] : NULL,
      .function = telling_name(bsearch(&address, object->functions.items, object->functions.count,
                                       sizeof(struct tt_symbol), compare_offset)),
   };
}

static struct tt_loaded
find_load(struct tt_capture *capture, uint64_t address)
{
   uint32_t below = 0, above = capture->loads.count;

   while (below < above) {
      const uint32_t middle = below + (above - below) / 2;
      if (capture->loads.items[middle].address <= address)
         below = middle + 1;
      else
         above = middle;
   }
   if (!below)
      return (struct tt_loaded){0};

   const struct tt_load *load = &capture->loads.items[below - 1];
   const struct tt_code_object *object = tt_find_object(capture, load->hash);
   const bool holds_address = object && address - load->address < object->extent;
   return (struct tt_loaded){holds_address ? object : NULL, load->address};
}

/*
 * RADV keeps all shaders in one 4 GiB, and so writes the register for an entry's
 * high bits only in a preamble, which a trace need not contain.
 */
static uint64_t
missing_high_bits(const struct tt_capture *capture, uint64_t address)
{
   if (address >> ENTRY_LOW_BITS || !capture->loads.count)
      return 0;

   const uint64_t high = capture->loads.items->address >> ENTRY_LOW_BITS;
   return high == gt_array_last(&capture->loads)->address >> ENTRY_LOW_BITS ? high << ENTRY_LOW_BITS
                                                                            : 0;
}

struct tt_loaded
tt_find_loaded(struct tt_capture *capture, uint64_t address)
{
   address &= TT_ADDRESS_MASK;
   gt_array_foreach(file, &capture->code_files) {
      if (file->has_base && address - file->base < file->object.extent)
         return (struct tt_loaded){&file->object, file->base};
   }

   const uint64_t high = missing_high_bits(capture, address);
   struct tt_loaded loaded = find_load(capture, address + high);

   loaded.base -= high;
   return loaded;
}

/* A file that the user has named comes after those that were found, and replaces them. */
const struct tt_code_object *
tt_find_file(const struct tt_capture *capture, uint64_t id)
{
   for (uint32_t i = id ? capture->code_files.count : 0; i--;) {
      if (capture->code_files.items[i].id == id)
         return &capture->code_files.items[i].object;
   }
   return NULL;
}
