/* SPDX-License-Identifier: MIT */

/*
 * What a name stands for: a pipeline or a kernel.
 *
 * Two builds of one shader have the same name for people, but each has a gt_name of its
 * own. So a slice says which of them ran, at no cost. A shader is described in the trace,
 * and its code saved, when it first runs. Thread safe. All of it lives as long as the process.
 */
#pragma once

#include "trace/callstack.h"

#define GT_MAX_SHADER_FILES 12

struct gt_code {
   uint64_t hash;
   size_t size;
   char bytes[];
};

/* Any pointer may be NULL. */
struct gt_shader {
   uint64_t key; /* of its code and its variant, and the same in every run */

   const char *stage, *entry_point, *source;
   const char *variant;    /* specialisation constants, or build options */
   const char *statistics; /* the driver's, as "name=value; ..." */
   uint32_t workgroup[3];
   uint64_t compile_ns;
   uint64_t fingerprint; /* of its SPIR-V; see util/fingerprint.h */
   struct gt_callstack *created_at;

   struct gt_shader_file {
      const struct gt_code *code;
      char extension[24];
   } * files;
   uint32_t file_count;
};

/* NULL if there is none with this key yet. */
GT_EXPORT const struct gt_shader *gt_shader_find(uint64_t key);

/* Keeps a copy, with its texts, unless there is one with this key. NULL if there is no room. */
GT_EXPORT const struct gt_shader *gt_shader_add(const struct gt_shader *shader);

/* A name with the same text that stands for the shader; or `name` itself. Both may be NULL. */
GT_EXPORT struct gt_name *gt_name_for_shader(struct gt_name *name, const struct gt_shader *shader);

/* A copy for --shaders, shared by equal ones. NULL without that flag, or if there is no room. */
GT_EXPORT const struct gt_code *gt_code_keep(const void *bytes, size_t size);

void gt_shaders_init(const struct gt_options *options);

static inline uint32_t
gt_shader_id(const struct gt_shader *shader)
{
   return (uint32_t)(shader->key ^ shader->key >> 32);
}

/* For one that is being described, whose files have room for the most. Accepts NULL. */
static inline void
gt_shader_add_file(struct gt_shader *shader, const struct gt_code *code, const char *extension)
{
   if (code && shader->file_count < GT_MAX_SHADER_FILES) {
      struct gt_shader_file *file = &shader->files[shader->file_count++];

      file->code = code;
      snprintf(file->extension, sizeof(file->extension), "%s", extension);
   }
}
