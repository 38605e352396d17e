/* SPDX-License-Identifier: MIT */
#include "symbols/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>
#include <sys/stat.h>

#include "tool.h"
#include "util/fingerprint.h"

/* The C++ runtime's. */
char *__cxa_demangle(const char *name, char *out, size_t *size, int *status); /* NOLINT */

#define MAX_OPEN_FILES 256

struct spirv_array {
   const char *symbol, *bytes;
   uint32_t size, body_size;
};

struct symbol_file {
   struct row_key key;
   Dwfl *session;
   Dwfl_Module *module; /* NULL if it cannot be read */
   char build_id[41];

   bool is_searched;
   GT_ARRAY(struct spirv_array) arrays;
};

static void
open_file(struct symbol_file *file)
{
   static const Dwfl_Callbacks callbacks = {
      .find_elf = dwfl_build_id_find_elf,
      .find_debuginfo = dwfl_standard_find_debuginfo,
   };
   const unsigned char *bits;
   struct stat status;

   need_memory((file->session = dwfl_begin(&callbacks)));
   if (stat(file->key.name, &status) == 0 && S_ISREG(status.st_mode))
      file->module = dwfl_report_elf(file->session, "", file->key.name, -1, 0, true);
   dwfl_report_end(file->session, NULL, NULL);

   const int size = file->module ? dwfl_module_build_id(file->module, &bits, &(GElf_Addr){0}) : 0;
   for (int i = 0; i < MIN2(size, 20); i++)
      snprintf(file->build_id + 2 * (size_t)i, 3, "%02x", bits[i]);
}

static struct symbol_file *
find_file(struct symbols *symbols, const char *path, const char *build_id)
{
   struct symbol_file *file = symbols->files.rows.count < MAX_OPEN_FILES
                                 ? tally_get(&symbols->files, 0, path, sizeof(*file))
                                 : tally_find(&symbols->files, 0, path);
   if (file && !file->session)
      open_file(file);
   return file && file->module && strcmp(file->build_id, build_id) == 0 ? file : NULL;
}

/* Cuts at the parenthesis that matches the last, so that a lambda keeps its outer function. */
static void
drop_parameters(char *name)
{
   char *at = strrchr(name, ')');

   for (int depth = 0; at && at > name; at--) {
      depth += (*at == ')') - (*at == '(');
      if (!depth) {
         *at = '\0';
         return;
      }
   }
}

char *
readable_name(const char *symbol)
{
   char *name = symbol && strncmp(symbol, "_Z", 2) == 0
                   ? __cxa_demangle(symbol, NULL, NULL, &(int){0})
                   : NULL;

   if (name)
      drop_parameters(name);
   else if (symbol && *symbol)
      name = format("%.*s", (int)strcspn(symbol + 1, ".@") + 1, symbol); /* as in foo.part.0 */
   return name;
}

static char *
name_of(Dwarf_Die *function)
{
   Dwarf_Attribute attribute;
   const char *linked =
      dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

   return readable_name(linked ? linked : dwarf_diename(function));
}

static void
add_place(source_places *places, char *function, const char *path, int line)
{
   need_memory(gt_array_push(
      places, (struct source_place){function, path ? format("%s", basename(path)) : NULL, line}));
}

static Dwarf_Word
number_of(Dwarf_Die *die, unsigned name)
{
   Dwarf_Attribute attribute;
   Dwarf_Word number = 0;

   dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
   return number;
}

/* Moves `path` and `line` to where the outermost of them was called. */
static void
add_inlined(Dwarf_Die *unit, Dwarf_Addr address, const char **path, int *line,
            source_places *places)
{
   Dwarf_Die *lexical = NULL, *scopes = NULL;
   Dwarf_Files *files;

   /* The first call follows an inlined function to its definition, and the second to its callers.
    */
   const int count =
      dwarf_getscopes(unit, address, &lexical) > 0 ? dwarf_getscopes_die(lexical, &scopes) : 0;
   for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
      if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
         continue;

      add_place(places, name_of(&scopes[i]), *path, *line);
      *path = dwarf_getsrcfiles(unit, &files, NULL) == 0
                 ? dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL)
                 : NULL;
      *line = (int)number_of(&scopes[i], DW_AT_call_line);
   }
   free(lexical);
   free(scopes);
}

/* clang leaves out the table by which libdw would find it. */
static Dwarf_Die *
find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
   Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);

   if (unit && dwarf_haspc(unit, address - *bias) > 0)
      return unit;
   for (unit = NULL;
        (unit = dwfl_module_nextcu(module, unit, bias)) && dwarf_haspc(unit, address - *bias) <= 0;)
      continue;
   return unit;
}

void
symbols_find(struct symbols *symbols, const char *path, const char *build_id, uint64_t address,
             source_places *places)
{
   const struct symbol_file *file = find_file(symbols, path, build_id);
   if (!file)
      return;

   Dwarf_Addr bias;
   Dwarf_Die *unit = find_unit(file->module, address, &bias);
   Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
   const char *source = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
   int line = 0;

   if (row) {
      dwarf_lineno(row, &line);
      add_inlined(unit, address - bias, &source, &line, places);
   }

   /* In a stripped file, the nearest symbol may be that of another function. */
   GElf_Off offset;
   GElf_Sym symbol;
   const char *name =
      dwfl_module_addrinfo(file->module, address, &offset, &symbol, NULL, NULL, NULL);
   if (name && offset >= symbol.st_size)
      name = NULL;
   if (name || source)
      add_place(places, readable_name(name), source, line);
}

/* In the file itself, since one of debug information has the symbols and not the data. */
static const char *
bytes_of(Dwfl_Module *module, GElf_Addr address, GElf_Xword size)
{
   GElf_Addr bias;
   GElf_Phdr part;
   size_t file_size = 0;
   Elf *elf = dwfl_module_getelf(module, &bias);
   const char *file = elf_rawfile(elf, &file_size);

   for (int i = 0; file && gelf_getphdr(elf, i, &part); i++) {
      const GElf_Addr inside = address - bias - part.p_vaddr;

      if (part.p_type == PT_LOAD && part.p_offset <= file_size &&
          part.p_filesz <= file_size - part.p_offset && inside < part.p_filesz &&
          size <= part.p_filesz - inside)
         return file + part.p_offset + inside;
   }
   return NULL;
}

static void
list_spirv_arrays(struct symbol_file *file)
{
   for (int i = 0, count = dwfl_module_getsymtab(file->module); i < count; i++) {
      GElf_Sym symbol;
      GElf_Addr address;
      const char *name =
         dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL, NULL);
      const char *bytes = name && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT
                             ? bytes_of(file->module, address, symbol.st_size)
                             : NULL;
      const uint32_t body_size = bytes ? gt_spirv_body_size(bytes, symbol.st_size) : 0;

      if (body_size)
         need_memory(gt_array_push(&file->arrays,
                                   (struct spirv_array){name, bytes, symbol.st_size, body_size}));
   }
   file->is_searched = true;
}

char *
symbols_find_spirv(struct symbols *symbols, const char *path, const char *build_id,
                   uint64_t fingerprint)
{
   struct symbol_file *file = fingerprint ? find_file(symbols, path, build_id) : NULL;
   if (!file)
      return NULL;

   if (!file->is_searched)
      list_spirv_arrays(file);
   gt_array_foreach(array, &file->arrays) {
      if (array->body_size == fingerprint >> 32 &&
          gt_spirv_fingerprint(array->bytes, array->size) == fingerprint)
         return readable_name(array->symbol);
   }
   return NULL;
}

void
source_places_finish(source_places *places)
{
   gt_array_foreach(place, places) {
      free(place->function);
      free(place->file);
   }
   gt_array_finish(places);
}

static void
close_file(void *row)
{
   struct symbol_file *file = row;

   gt_array_finish(&file->arrays);
   dwfl_end(file->session);
}

void
symbols_finish(struct symbols *symbols)
{
   tally_finish(&symbols->files, close_file);
}
