/* SPDX-License-Identifier: MIT */

/* A code object is an ELF file. Its note describes the shaders, in MessagePack. */
#include <gelf.h>
#include <msgpack.h>

#include "formats/rgp/container.h"

#define OS_ABI_PAL 65
#define NOTE_METADATA 32
#define MAX_NAME_BYTES 1024

/* The size of an array's or a map's header, or 0 for the tag of any other value. */
static size_t
container_header_size(uint8_t tag)
{
   return tag >= 0x80 && tag <= 0x9f ? 1 : tag >= 0xdc && tag <= 0xdf ? 3 + 2 * (tag & 1) : 0;
}

/*
 * The next value, or nil for damage. An array or a map is a nil, and its members follow. Given one
 * whole, msgpack-c would allocate for as many members as the file claims: 100 GB for five bytes.
 */
static msgpack_object
take_value(struct tt_bytes *rest, msgpack_zone *zone)
{
   msgpack_object value = {MSGPACK_OBJECT_NIL};
   size_t size = container_header_size(tt_u8(*rest, 0));

   if (!size && msgpack_unpack((const char *)rest->data, rest->size, &size, zone, &value) ==
                   MSGPACK_UNPACK_CONTINUE)
      size = rest->size;
   *rest = tt_slice(*rest, MAX2(size, 1), UINT64_MAX);
   return value;
}

static bool
is_key(msgpack_object value, const char *key)
{
   return value.type == MSGPACK_OBJECT_STR && value.via.str.size == strlen(key) &&
          !memcmp(value.via.str.ptr, key, value.via.str.size);
}

static void
keep_most(uint64_t *most, msgpack_object value)
{
   if (value.type == MSGPACK_OBJECT_POSITIVE_INTEGER)
      *most = MAX2(*most, value.via.u64);
}

/* The keys that matter mean the same at any depth, so nesting is not followed. */
static void
read_metadata(struct tt_code_object *object, struct tt_bytes rest)
{
   msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);

   need_memory(zone);
   object->has_metadata = true;
   while (rest.size) {
      const msgpack_object key = take_value(&rest, zone);

      object->has_spill_threshold |= is_key(key, ".spill_threshold");
      object->has_user_data_limit |= is_key(key, ".user_data_limit");
      if (is_key(key, ".vgpr_count")) {
         keep_most(&object->vgprs, take_value(&rest, zone));
      } else if (is_key(key, ".wavefront_size")) {
         keep_most(&object->wave_size, take_value(&rest, zone));
      } else if (is_key(key, ".sgpr_count")) {
         keep_most(&object->sgprs, take_value(&rest, zone));
      } else if (is_key(key, ".lds_size") || is_key(key, ".group_segment_fixed_size")) {
         keep_most(&object->lds_bytes, take_value(&rest, zone));
      } else if (is_key(key, ".scratch_memory_size") ||
                 is_key(key, ".private_segment_fixed_size")) {
         keep_most(&object->scratch_bytes, take_value(&rest, zone));
      } else if (is_key(key, ".internal_pipeline_hash") && !tt_hash_key(object->hash)) {
         take_value(&rest, zone);
         keep_most(&object->hash.low, take_value(&rest, zone));
         keep_most(&object->hash.high, take_value(&rest, zone));
      }
   }
   msgpack_zone_free(zone);
}

static void
read_notes(struct tt_code_object *object, Elf_Data *data)
{
   size_t offset = 0, name, content;
   GElf_Nhdr note;

   while ((offset = gelf_getnote(data, offset, &note, &name, &content))) {
      if (note.n_type == NOTE_METADATA)
         read_metadata(object, (struct tt_bytes){(uint8_t *)data->d_buf + content, note.n_descsz});
   }
}

static void
read_symbols(struct tt_code_object *object, Elf *elf, Elf_Data *data, size_t names,
             size_t name_budget)
{
   GElf_Sym symbol;

   for (int i = 0; i < TT_MAX_RECORDS && gelf_getsym(data, i, &symbol); i++) {
      const char *name = elf_strptr(elf, names, symbol.st_name);
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || !name)
         continue;

      /* Any number of symbols can share one long name. */
      const size_t length = strnlen(name, MIN2(MAX_NAME_BYTES, name_budget));
      struct tt_symbol *function = gt_array_add(&object->functions);

      need_memory(function);
      *function = (struct tt_symbol){symbol.st_value, symbol.st_size, strndup(name, length)};
      need_memory(function->name);
      name_budget -= length;
   }
}

static int
compare_functions(const void *a, const void *b)
{
   const struct tt_symbol *first = a, *second = b;
   return (first->offset > second->offset) - (first->offset < second->offset);
}

static void
measure_functions(struct tt_code_object *object)
{
   uint64_t end = 0;

   if (!object->functions.count)
      return;

   qsort(object->functions.items, object->functions.count, sizeof(struct tt_symbol),
         compare_functions);
   gt_array_foreach(function, &object->functions) {
      if (function != object->functions.items && function->offset > end)
         object->widest_gap = MAX2(object->widest_gap, function->offset - end);
      object->code_bytes += function->size;
      end = MAX2(end, function->offset + function->size);
   }
   if (!gt_array_last(&object->functions)->size)
      end = MAX2(end, object->text_address + object->text.size);
   object->extent = MAX2(object->extent, end);
}

/* Compilers and drivers put all code in one section. Returns what is wrong, or NULL. */
static const char *
find_text(struct tt_code_object *object, Elf *elf, struct tt_bytes bytes)
{
   GElf_Shdr header;

   if (!elf_nextscn(elf, NULL))
      return "is cut short, or has lost its table of sections";

   for (Elf_Scn *section = NULL; !object->text.size && (section = elf_nextscn(elf, section));) {
      if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
          !(header.sh_flags & SHF_EXECINSTR))
         continue;

      const struct tt_bytes text = tt_slice(bytes, header.sh_offset, header.sh_size);
      if (text.size < header.sh_size)
         return "has a section of code that lies outside it";
      object->text = text;
      object->text_address = header.sh_addr;
   }
   return NULL;
}

static const char *
check_functions(const struct tt_code_object *object)
{
   gt_array_foreach(function, &object->functions) {
      const uint64_t offset = function->offset - object->text_address;

      if (object->text.size &&
          (offset > object->text.size || function->size > object->text.size - offset))
         return "has a function that lies outside its code";
   }
   return NULL;
}

static void
read_sections(struct tt_code_object *object, Elf *elf, size_t size)
{
   GElf_Shdr header;

   /* Sections can overlap, and then libelf would copy the same bytes again and again. */
   size_t budget = size;
   for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
      if (!gelf_getshdr(section, &header) || header.sh_size > budget)
         continue;

      const bool has_symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
      const bool wanted = header.sh_type == SHT_NOTE || (has_symbols && !object->functions.count);
      Elf_Data *data = wanted ? elf_getdata(section, NULL) : NULL;
      if (!data || !data->d_buf)
         continue;

      budget -= header.sh_size;
      if (has_symbols)
         read_symbols(object, elf, data, header.sh_link, size);
      else
         read_notes(object, data);
   }
   measure_functions(object);
}

static const char *
read_elf(struct tt_code_object *object, Elf *elf, struct tt_bytes bytes)
{
   GElf_Ehdr file;

   if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &file))
      return "is not an ELF file";

   object->is_elf = true;
   object->is_for_pal = file.e_ident[EI_OSABI] == OS_ABI_PAL;
   object->is_for_gpu = file.e_machine == EM_AMDGPU;
   object->is_linked = file.e_type == ET_DYN;
   object->machine = (uint8_t)file.e_flags;

   const char *damage = find_text(object, elf, bytes);
   read_sections(object, elf, bytes.size);
   return damage ? damage : check_functions(object);
}

const char *
tt_read_code_object(struct tt_code_object *object, struct tt_bytes bytes, bool lasts)
{
   /* libelf wants memory that is aligned and that it may write. */
   char *copy = memcpy(tt_allocate(bytes.size, 1), bytes.data, bytes.size);
   elf_version(EV_CURRENT);
   Elf *elf = elf_memory(copy, bytes.size);
   const char *damage = read_elf(object, elf, bytes);

   elf_end(elf);
   free(copy);

   object->owns_text = object->text.size && !lasts;
   if (object->owns_text)
      object->text.data =
         memcpy(tt_allocate(object->text.size, 1), object->text.data, object->text.size);
   return damage;
}

void
tt_code_object_finish(struct tt_code_object *object)
{
   gt_array_foreach(function, &object->functions)
      free(function->name);
   gt_array_finish(&object->functions);
   if (object->owns_text)
      free((void *)object->text.data);
}

void
tt_add_code_object(struct tt_capture *capture, struct tt_site site, struct tt_bytes bytes,
                   struct tt_hash hash)
{
   struct tt_code_object object = {.site = site, .hash = hash};

   if (!tt_has_room(capture, capture->objects.count, TT_MAX_RECORDS, "code objects", site))
      return;
   if (bytes.size > (size_t)TT_MAX_CHUNK_MIB << 20) {
      tt_capture_note(capture, TT_RULE_ADJACENT, site,
                      "a code object of more than %u MiB: its shaders must lie far apart",
                      TT_MAX_CHUNK_MIB);
      tt_capture_note(capture, TT_RULE_LIMIT, site, "a code object of more than %u MiB is not read",
                      TT_MAX_CHUNK_MIB);
      return;
   }

   const bool is_in_file =
      (uintptr_t)bytes.data - (uintptr_t)capture->bytes.data < capture->bytes.size;
   const char *damage = tt_read_code_object(&object, bytes, is_in_file);

   if (damage)
      tt_capture_note(capture, TT_RULE_STRUCTURE, site, "the code object %s", damage);
   tt_push(&capture->objects, object);
}
