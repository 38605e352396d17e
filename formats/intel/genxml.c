/* SPDX-License-Identifier: MIT */
#include "formats/intel/genxml_private.h"

#include <expat.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/intel/commands.h"
#include "formats/intel/device.h"
#include "util/hash.h"

/* Xe3 takes 13 files and 2 MiB. */
#define MAX_FILES 32
#define MAX_MIB 16u
#define MAX_NAME 128
#define MAX_SAME_OPCODE 16
#define MAX_BIT (1u << 24)

struct genxml_file {
   struct genxml *genxml;
   XML_Parser parser;
   struct genxml_node *open[GENXML_MAX_DEPTH + 1]; /* [1] is the root */
   unsigned depth;
   const char *problem;
};

/* The imports that led to a file, each with what it excludes. */
struct route {
   struct gt_map *excluded;
   const struct route *importer;
};

static uint64_t
key_of(const char *name)
{
   return gt_hash(GT_HASH_START, name, strlen(name)) | 1;
}

static const char *
attribute(const char **attributes, const char *name)
{
   for (; *attributes; attributes += 2) {
      if (!strcmp(attributes[0], name))
         return attributes[1];
   }
   return "";
}

static uint32_t
bit_attribute(const char **attributes, const char *name)
{
   const unsigned long value = strtoul(attribute(attributes, name), NULL, 10);
   return MIN2(value, MAX_BIT);
}

static char *
printable_attribute(const char **attributes, const char *name)
{
   char text[MAX_NAME];

   gt_text_escape(text, sizeof(text), attribute(attributes, name));
   for (size_t length = strlen(text); length && text[length - 1] == ' ';)
      text[--length] = '\0';

   char *copy = strdup(text);
   need_memory(copy);
   return copy;
}

static enum node_kind
kind_of(const char *tag)
{
   static const char *const tags[] = {
      [NODE_IMPORT] = "import", [NODE_EXCLUDE] = "exclude",   [NODE_ENUM] = "enum",
      [NODE_STRUCT] = "struct", [NODE_REGISTER] = "register", [NODE_INSTRUCTION] = "instruction",
      [NODE_GROUP] = "group",   [NODE_FIELD] = "field",       [NODE_VALUE] = "value",
   };

   for (unsigned kind = NODE_IMPORT; kind < ARRAY_SIZE(tags); kind++) {
      if (!strcmp(tag, tags[kind]))
         return kind;
   }
   return NODE_OTHER;
}

/* Older files count bits from the start. Newer ones give a dword, and "high:low" from there. */
static bool
read_position(struct genxml_node *node, const char **attributes)
{
   const char *bits = attribute(attributes, "bits"), *colon = strchr(bits, ':');
   const unsigned long low = colon ? strtoul(colon + 1, NULL, 10) : 0;
   const uint32_t first = colon ? MIN2(low, MAX_BIT) : bit_attribute(attributes, "start");
   const uint32_t last = bit_attribute(attributes, colon ? "bits" : "end");

   node->start = 32 * bit_attribute(attributes, "dword") + first;
   node->bits = node->kind == NODE_GROUP ? bit_attribute(attributes, "size") : last - first + 1;
   node->count = bit_attribute(attributes, "count");
   return node->kind == NODE_GROUP ? node->bits
                                   : last >= first && (colon || *attribute(attributes, "end"));
}

static void
refuse(struct genxml_file *file, const char *problem)
{
   file->problem = problem;
   XML_StopParser(file->parser, false);
}

static void XMLCALL
open_element(void *data, const char *tag, const char **attributes)
{
   struct genxml_file *file = data;

   if (++file->depth > GENXML_MAX_DEPTH) {
      refuse(file, "elements are nested too deeply");
      return;
   }

   struct genxml_node *node = calloc(1, sizeof(*node)), *parent = file->open[file->depth - 1];
   need_memory(node && gt_array_push(&file->genxml->nodes, node));
   file->open[file->depth] = node;
   if (parent) {
      *(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
      parent->last_child = node;
   }

   node->kind = kind_of(tag);
   node->name = printable_attribute(attributes, "name");
   node->type = printable_attribute(attributes, "type");
   node->is_video = !strcmp(attribute(attributes, "engine"), "video");

   const char *number = attribute(attributes, node->kind == NODE_VALUE      ? "value"
                                              : node->kind == NODE_REGISTER ? "num"
                                                                            : "default");
   node->has_number = *number;
   node->number = strtoull(number, NULL, 0);

   if (!parent && strcmp(tag, "genxml") != 0)
      refuse(file, "this is not genxml");
   else if ((node->kind == NODE_FIELD || node->kind == NODE_GROUP) &&
            !read_position(node, attributes))
      refuse(file, "a field or group has no bits");
}

static void XMLCALL
close_element(void *data, const char *tag)
{
   ((struct genxml_file *)data)->depth--;
}

/* Entities could make much more of a file than its size. */
static void XMLCALL
open_doctype(void *data, const char *name, const char *system, const char *public, int has_subset)
{
   refuse(data, "genxml has no DOCTYPE");
}

/* Its root, or NULL after a message. */
static struct genxml_node *
parse_file(struct genxml *genxml, const char *path)
{
   FILE *stream = fopen(path, "re");
   if (!stream) {
      gt_message("cannot read %s: %m", path);
      return NULL;
   }

   struct genxml_file file = {genxml, XML_ParserCreate(NULL)};
   need_memory(file.parser);
   XML_SetUserData(file.parser, &file);
   XML_SetElementHandler(file.parser, open_element, close_element);
   XML_SetStartDoctypeDeclHandler(file.parser, open_doctype);

   for (size_t size = 1; size && !file.problem;) {
      char text[1 << 16];

      size = fread(text, 1, sizeof(text), stream);
      genxml->bytes_read += size;
      if (genxml->bytes_read > MAX_MIB << 20)
         file.problem = "the files are larger than 16 MiB together";
      else if (XML_Parse(file.parser, text, (int)size, !size) != XML_STATUS_OK && !file.problem)
         file.problem = XML_ErrorString(XML_GetErrorCode(file.parser));
   }

   if (file.problem)
      gt_message("%s, line %lu: %s", path, XML_GetCurrentLineNumber(file.parser), file.problem);
   XML_ParserFree(file.parser);
   fclose(stream);
   return file.problem ? NULL : file.open[1];
}

static void
add_instruction(struct genxml *genxml, struct genxml_node *node)
{
   /* It is one word of a listing's line. */
   for (char *space; (space = strchr(node->name, ' '));)
      *space = '_';

   for (const struct genxml_node *field = node->first_child; field; field = field->next) {
      if (field->kind != NODE_FIELD || !field->has_number || field->start + field->bits > 32)
         continue;

      const bool is_length = genxml_is_length(field);
      *(is_length ? &node->length_mask : &node->fixed_mask) |= ((1ull << field->bits) - 1)
                                                               << field->start;
      *(is_length ? &node->usual_length : &node->fixed_bits) |= field->number << field->start;
   }

   const uint64_t key = intel_opcode(node->fixed_bits) + 1;
   struct genxml_node *last = gt_map_get(&genxml->by_opcode, key);
   for (unsigned i = 0; last && last->same_opcode && i < MAX_SAME_OPCODE; i++)
      last = last->same_opcode;
   if (!last)
      need_memory(gt_map_put(&genxml->by_opcode, key, node));
   else if (!last->same_opcode)
      last->same_opcode = node;
}

/* A file is added before those that it imports, so the first of a name is the one that counts. */
static void
add_definition(struct genxml *genxml, struct genxml_node *node, const struct route *route)
{
   const uint64_t key = key_of(node->name);

   for (; route; route = route->importer) {
      if (gt_map_get(route->excluded, key))
         return;
   }
   if (!*node->name || gt_map_get(&genxml->by_name, key))
      return;

   need_memory(gt_map_put(&genxml->by_name, key, node));
   if (node->kind == NODE_INSTRUCTION)
      add_instruction(genxml, node);
   if (node->kind == NODE_REGISTER && node->number && !gt_map_get(&genxml->by_offset, node->number))
      need_memory(gt_map_put(&genxml->by_offset, node->number, node));
}

static bool
add_file(struct genxml *genxml, const char *folder, const char *name, const struct route *route)
{
   char path[PATH_MAX];

   if (strchr(name, '/') || ++genxml->file_count > MAX_FILES) {
      gt_message("%s: cannot import %s, as %s", folder, name,
                 strchr(name, '/') ? "it is in another folder" : "the imports do not end");
      return false;
   }

   snprintf(path, sizeof(path), "%s/%s", folder, name);
   const struct genxml_node *root = parse_file(genxml, path);
   bool added = root;

   for (struct genxml_node *node = root ? root->first_child : NULL; node; node = node->next) {
      if (node->kind >= NODE_ENUM && node->kind <= NODE_REGISTER)
         add_definition(genxml, node, route);
   }

   for (struct genxml_node *node = root ? root->first_child : NULL; node && added;
        node = node->next) {
      if (node->kind != NODE_IMPORT)
         continue;

      struct gt_map excluded = {0};
      for (struct genxml_node *child = node->first_child; child; child = child->next)
         need_memory(gt_map_put(&excluded, key_of(child->name), child));
      added = add_file(genxml, folder, node->name, &(struct route){&excluded, route});
      gt_map_finish(&excluded, NULL);
   }
   return added;
}

struct genxml *
genxml_create(const char *folder, unsigned gen)
{
   char names[3][24], path[PATH_MAX];

   /* Mesa has called Xe2's file gen20.xml, gen200.xml and xe2.xml. */
   snprintf(names[0], sizeof(names[0]), "gen%u.xml", gen);
   snprintf(names[1], sizeof(names[1]), "gen%u.xml", gen % 10 ? gen : gen / 10);
   snprintf(names[2], sizeof(names[2]), "xe%u.xml", gen / 100);

   for (unsigned i = 0; i < (gen >= 200 ? 3 : 2); i++) {
      snprintf(path, sizeof(path), "%s/%s", folder, names[i]);
      if (access(path, F_OK) != 0)
         continue;

      struct genxml *genxml = calloc(1, sizeof(*genxml));
      need_memory(genxml);
      if (add_file(genxml, folder, names[i], NULL))
         return genxml;
      genxml_destroy(genxml);
      return NULL;
   }

   gt_message("--genxml %s: no file for %s, such as %s; expected Mesa's src/intel/genxml", folder,
              intel_gen_name(gen), names[0]);
   return NULL;
}

void
genxml_destroy(struct genxml *genxml)
{
   if (!genxml)
      return;

   gt_array_foreach(node, &genxml->nodes) {
      free((*node)->name);
      free((*node)->type);
      free(*node);
   }
   gt_array_finish(&genxml->nodes);
   gt_map_finish(&genxml->by_name, NULL);
   gt_map_finish(&genxml->by_opcode, NULL);
   gt_map_finish(&genxml->by_offset, NULL);
   free(genxml);
}

const struct genxml_node *
genxml_find_name(struct genxml *genxml, const char *name)
{
   return gt_map_get(&genxml->by_name, key_of(name));
}

/* Several can share an opcode, and differ in a flag or only in their length. */
const struct genxml_node *
genxml_find_command(struct genxml *genxml, uint32_t header, bool is_video)
{
   const struct genxml_node *best = NULL;
   int best_score = -1;

   for (const struct genxml_node *node = gt_map_get(&genxml->by_opcode, intel_opcode(header) + 1);
        node; node = node->same_opcode) {
      const bool fits = !((header ^ node->fixed_bits) & node->fixed_mask);
      const int score = (fits ? 2 * __builtin_popcount(node->fixed_mask) : 0) +
                        ((header & node->length_mask) == node->usual_length);

      if ((header >> 29 != INTEL_TYPE_PIPELINE || node->is_video == is_video) &&
          score > best_score) {
         best = node;
         best_score = score;
      }
   }
   return best;
}

const char *
genxml_command_name(struct genxml *genxml, uint32_t header, bool on_video_engine)
{
   const struct genxml_node *node = genxml_find_command(genxml, header, on_video_engine);
   return node ? node->name : NULL;
}

const char *
genxml_register_name(struct genxml *genxml, uint32_t offset)
{
   const struct genxml_node *node = offset ? gt_map_get(&genxml->by_offset, offset) : NULL;
   return node ? node->name : NULL;
}
