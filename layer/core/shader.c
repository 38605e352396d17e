/* SPDX-License-Identifier: MIT */
#include "core/shader.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define HEADER_WORDS 5
#define ANY UINT32_MAX

enum {
   OP_SOURCE = 3,
   OP_STRING = 7,
   OP_ENTRY_POINT = 15,
   OP_EXECUTION_MODE = 16,
   OP_CONSTANT = 43,
   OP_CONSTANT_COMPOSITE = 44,
   OP_SPEC_CONSTANT = 50,
   OP_SPEC_CONSTANT_COMPOSITE = 51,
   OP_FUNCTION = 54,
   OP_DECORATE = 71,
   OP_EXECUTION_MODE_ID = 331,

   MODEL_GL_COMPUTE = 5,
   MODE_LOCAL_SIZE = 17,
   MODE_LOCAL_SIZE_ID = 38,
   DECORATION_SPEC_ID = 1,
   DECORATION_BUILT_IN = 11,
   BUILT_IN_WORKGROUP_SIZE = 25,
};

struct module {
   const uint32_t *code, *end;
};

static uint32_t
length_of(const uint32_t *instruction)
{
   return *instruction >> 16;
}

/*
 * The next instruction after `after` (NULL: the first) with this opcode, at
 * least `length` words, and the given first three operands. Everything of
 * interest stands before the first function.
 */
static const uint32_t *
find(struct module module, const uint32_t *after, uint32_t opcode, uint32_t length,
     const uint32_t operands[3])
{
   const uint32_t *at = after ? after + length_of(after) : module.code + HEADER_WORDS;

   for (; at < module.end && length_of(at) && length_of(at) <= (size_t)(module.end - at);
        at += length_of(at)) {
      bool matches = (*at & 0xffff) == opcode && length_of(at) >= length;
      for (unsigned i = 0; matches && i < 3; i++)
         matches = operands[i] == ANY || operands[i] == at[i + 1];

      if (matches)
         return at;
      if ((*at & 0xffff) == OP_FUNCTION)
         break;
   }
   return NULL;
}

#define FIND(module, opcode, length, ...)                                                          \
   find(module, NULL, opcode, length, (uint32_t[]){__VA_ARGS__})

size_t
spirv_words_to_keep(const uint32_t *code, size_t word_count)
{
   const struct module module = {code, code + word_count};
   if (word_count <= HEADER_WORDS || !FIND(module, OP_ENTRY_POINT, 4, MODEL_GL_COMPUTE, ANY, ANY))
      return 0;

   const uint32_t *function = FIND(module, OP_FUNCTION, 1, ANY, ANY, ANY);
   return function ? (size_t)(function - code) : word_count;
}

static uint32_t
constant_value(struct module module, uint32_t id, const VkSpecializationInfo *specialization)
{
   const uint32_t *spec_id = FIND(module, OP_DECORATE, 4, id, DECORATION_SPEC_ID, ANY);

   for (uint32_t i = 0; spec_id && specialization && i < specialization->mapEntryCount; i++) {
      const VkSpecializationMapEntry *entry = &specialization->pMapEntries[i];
      uint32_t value;

      if (entry->constantID == spec_id[3] && entry->size == sizeof(value)) {
         memcpy(&value, (const char *)specialization->pData + entry->offset, sizeof(value));
         return value;
      }
   }

   const uint32_t *constant =
      FIND(module, spec_id ? OP_SPEC_CONSTANT : OP_CONSTANT, 4, ANY, id, ANY);
   return constant ? constant[3] : 0;
}

static const uint32_t *
find_entry_point(struct module module, const char *name)
{
   const uint32_t operands[] = {MODEL_GL_COMPUTE, ANY, ANY};
   const uint32_t *entry = NULL;

   while ((entry = find(module, entry, OP_ENTRY_POINT, 4, operands)) &&
          strncmp((const char *)&entry[3], name, (length_of(entry) - 3) * sizeof(*entry)) != 0)
      continue;
   return entry;
}

static const uint32_t *
find_built_in_size(struct module module)
{
   const uint32_t *built_in =
      FIND(module, OP_DECORATE, 4, ANY, DECORATION_BUILT_IN, BUILT_IN_WORKGROUP_SIZE);
   if (!built_in)
      return NULL;

   const uint32_t *plain = FIND(module, OP_CONSTANT_COMPOSITE, 6, ANY, built_in[1], ANY);
   return plain ? plain : FIND(module, OP_SPEC_CONSTANT_COMPOSITE, 6, ANY, built_in[1], ANY);
}

void
spirv_workgroup_size(const uint32_t *code, size_t word_count, const char *entry_point,
                     const VkSpecializationInfo *specialization, uint32_t size[3])
{
   if (word_count <= HEADER_WORDS)
      return;

   const struct module module = {code, code + word_count};
   const uint32_t *entry = find_entry_point(module, entry_point);
   if (!entry)
      return;

   /* The built-in overrides either mode. All three have their values from the fourth word. */
   const uint32_t *literals = FIND(module, OP_EXECUTION_MODE, 6, entry[2], MODE_LOCAL_SIZE, ANY);
   const uint32_t *ids = find_built_in_size(module);
   if (!ids)
      ids = FIND(module, OP_EXECUTION_MODE_ID, 6, entry[2], MODE_LOCAL_SIZE_ID, ANY);

   for (unsigned i = 0; i < 3 && (ids || literals); i++)
      size[i] = ids ? constant_value(module, ids[3 + i], specialization) : literals[3 + i];
}

/* NULL unless it ends within the instruction. */
static const char *
text_of(const uint32_t *string)
{
   const char *text = string ? (const char *)&string[2] : NULL;
   return text && *text && memchr(text, '\0', (length_of(string) - 2) * sizeof(*string)) ? text
                                                                                         : NULL;
}

const char *
spirv_source_file(const uint32_t *code, size_t word_count)
{
   const struct module module = {code, code + word_count};
   if (word_count <= HEADER_WORDS)
      return NULL;

   const uint32_t *source = FIND(module, OP_SOURCE, 4, ANY, ANY, ANY);
   if (source)
      return text_of(FIND(module, OP_STRING, 3, source[3], ANY, ANY));

   /* Non-semantic debug information has no such link ahead of the types, but names its file first.
    */
   const char *first = text_of(FIND(module, OP_STRING, 3, ANY, ANY, ANY));
   return first && strchr(first, '.') && !strpbrk(first, " %\n") ? first : NULL;
}

void
specialization_format(const VkSpecializationInfo *specialization, char *out, size_t size)
{
   size_t length = 0;

   *out = '\0';
   for (uint32_t i = 0; specialization && i < specialization->mapEntryCount && length < size; i++) {
      const VkSpecializationMapEntry *entry = &specialization->pMapEntries[i];
      uint64_t value = 0;

      if (entry->size && entry->size <= sizeof(value))
         memcpy(&value, (const char *)specialization->pData + entry->offset, entry->size);
      length +=
         snprintf(out + length, size - length, value >> 28 ? "%s%u=%#" PRIx64 : "%s%u=%" PRIu64,
                  length ? " " : "", entry->constantID, value);
   }
}

const struct shader_stage *
shader_stage_of(VkShaderStageFlags stages)
{
   static const struct shader_stage known[] = {
      {VK_SHADER_STAGE_COMPUTE_BIT, "compute", "comp"},
      {VK_SHADER_STAGE_RAYGEN_BIT_KHR, "ray generation", "rgen"},
      {VK_SHADER_STAGE_FRAGMENT_BIT, "fragment", "frag"},
      {VK_SHADER_STAGE_MESH_BIT_EXT, "mesh", "mesh"},
      {VK_SHADER_STAGE_TASK_BIT_EXT, "task", "task"},
      {VK_SHADER_STAGE_GEOMETRY_BIT, "geometry", "geom"},
      {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, "tessellation evaluation", "tese"},
      {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, "tessellation control", "tesc"},
      {VK_SHADER_STAGE_VERTEX_BIT, "vertex", "vert"},
      {VK_SHADER_STAGE_MISS_BIT_KHR, "miss", "rmiss"},
      {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, "closest hit", "rchit"},
      {0, "other", "other"},
   };
   const struct shader_stage *stage = known;

   while (stage->bit && !(stage->bit & stages))
      stage++;
   return stage;
}
