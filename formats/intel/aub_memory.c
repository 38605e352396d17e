/* SPDX-License-Identifier: MIT */
#include "formats/intel/aub_memory.h"

#include <assert.h>

#include "formats/intel/dialect.h"

#define ENTRY_PRESENT 1u
#define GLOBAL_ENTRY_LOCAL (1u << 1)
#define CONTEXT_ENTRY_LOCAL (1u << 11)
#define ENTRY_PAGE(entry) ((entry)&STREAM_ADDRESS_MASK & ~(uint64_t)(AUB_PAGE - 1))
#define TABLE_BITS 9

struct aub_page {
   uint16_t first, end; /* the offsets that were written; gaps between them read as zero */
   const uint8_t *data; /* from `first` on */
   uint8_t *copy;       /* the whole page, or NULL */
};

struct place {
   enum aub_space space;
   uint64_t address;
};

static uint64_t
key_of(struct place place)
{
   return (uint64_t)(place.space + 1) << 56 | (place.address & STREAM_ADDRESS_MASK) / AUB_PAGE;
}

static void
destroy_page(void *page)
{
   free(((struct aub_page *)page)->copy);
   free(page);
}

void
aub_memory_finish(struct aub_memory *memory)
{
   gt_map_finish(&memory->pages, destroy_page);
}

static struct stream_bytes
bytes_at(struct aub_memory *memory, struct place place)
{
   const struct aub_page *page = gt_map_get(&memory->pages, key_of(place));
   const unsigned offset = place.address % AUB_PAGE;

   if (!page || offset < page->first || offset >= page->end)
      return (struct stream_bytes){0};
   return (struct stream_bytes){page->data + (offset - page->first), page->end - offset};
}

/* Follows one entry of a table to the page that it names. Unmarked, that is in `space`. */
static bool
follow_entry(struct aub_memory *memory, struct place *place, uint64_t index, uint64_t local_bit,
             enum aub_space space)
{
   const struct stream_bytes bytes =
      bytes_at(memory, (struct place){place->space, place->address + index * sizeof(uint64_t)});
   uint64_t entry = 0;

   if (bytes.size)
      memcpy(&entry, bytes.data, MIN2(bytes.size, sizeof(entry)));

   const bool is_local = (entry & local_bit) && memory->has_local_bits;
   *place = (struct place){is_local ? AUB_LOCAL : space, ENTRY_PAGE(entry)};
   return entry & ENTRY_PRESENT;
}

static bool
translate_global(struct aub_memory *memory, uint64_t address, struct place *place)
{
   *place = (struct place){AUB_GLOBAL_ENTRIES};
   const bool is_present = follow_entry(memory, place, (address & STREAM_ADDRESS_MASK) / AUB_PAGE,
                                        GLOBAL_ENTRY_LOCAL, AUB_SYSTEM);
   place->address += address % AUB_PAGE;
   return is_present;
}

static bool
write_page(struct aub_memory *memory, struct place place, struct stream_bytes bytes, bool must_copy)
{
   assert(place.address % AUB_PAGE + bytes.size <= AUB_PAGE);

   const unsigned first = place.address % AUB_PAGE, end = first + bytes.size;
   struct aub_page *page = gt_map_get(&memory->pages, key_of(place));

   if (!page) {
      page = malloc(sizeof(*page));
      need_memory(page && gt_map_put(&memory->pages, key_of(place), page));
      *page = (struct aub_page){first, first, bytes.data};
   }

   if (!must_copy && first <= page->first && end >= page->end) {
      memory->copied_pages -= !!page->copy;
      free(page->copy);
      *page = (struct aub_page){first, end, bytes.data};
      return true;
   }

   if (!page->copy) {
      if (memory->copied_pages == (AUB_MAX_COPIED_MIB << 20) / AUB_PAGE)
         return false;
      memory->copied_pages++;
      page->copy = calloc(1, AUB_PAGE);
      need_memory(page->copy);
      memcpy(page->copy + page->first, page->data, page->end - page->first);
   }
   memcpy(page->copy + first, bytes.data, bytes.size);
   page->first = MIN2(page->first, first);
   page->end = MAX2(page->end, end);
   page->data = page->copy + page->first;
   return true;
}

bool
aub_memory_write(struct aub_memory *memory, enum aub_space space, uint64_t address,
                 struct stream_bytes bytes, bool must_copy)
{
   for (size_t done = 0, part; done < bytes.size; done += part) {
      struct place place = {space, address + done};

      part = MIN2(bytes.size - done, AUB_PAGE - place.address % AUB_PAGE);
      if (space == AUB_GLOBAL && !translate_global(memory, address + done, &place))
         continue;
      if (!write_page(memory, place, (struct stream_bytes){bytes.data + done, part}, must_copy))
         return false;
   }
   return true;
}

static struct stream_bytes
bytes_at_global(struct aub_memory *memory, uint64_t address)
{
   struct place place;
   return translate_global(memory, address, &place) ? bytes_at(memory, place)
                                                    : (struct stream_bytes){0};
}

bool
aub_memory_read_global(struct aub_memory *memory, uint64_t address, uint32_t *dword)
{
   const struct stream_bytes bytes = bytes_at_global(memory, address);

   if (bytes.size >= sizeof(*dword))
      *dword = stream_dword_at(bytes.data, 0);
   return bytes.size >= sizeof(*dword);
}

static struct stream_bytes
map_flat(struct stream_memory *base, uint64_t address)
{
   const struct aub_view *view = container_of(base, struct aub_view, base);
   return bytes_at(view->memory, (struct place){AUB_FLAT, address});
}

static struct stream_bytes
map_context(struct stream_memory *base, uint64_t address)
{
   const struct aub_view *view = container_of(base, struct aub_view, base);
   struct place place = {AUB_LOCAL, view->root};

   if (address & INTEL_GLOBAL)
      return bytes_at_global(view->memory, address);

   /* The context does not say which memory its root is in. */
   if (!gt_map_get(&view->memory->pages, key_of(place)))
      place.space = AUB_SYSTEM;

   for (unsigned level = 4; level--;) {
      const uint64_t index = address / AUB_PAGE >> level * TABLE_BITS & ((1u << TABLE_BITS) - 1);

      /* NEO marks only the last level, and keeps the tables together. */
      if (!follow_entry(view->memory, &place, index, CONTEXT_ENTRY_LOCAL,
                        level ? place.space : AUB_SYSTEM))
         return (struct stream_bytes){0};
   }
   place.address += address % AUB_PAGE;
   return bytes_at(view->memory, place);
}

struct aub_view
aub_view_flat(struct aub_memory *memory)
{
   return (struct aub_view){{map_flat}, memory};
}

struct aub_view
aub_view_context(struct aub_memory *memory, uint64_t root)
{
   return (struct aub_view){{map_context}, memory, ENTRY_PAGE(root)};
}
