/* SPDX-License-Identifier: MIT */
#include "core/kernels.h"

#include <stdlib.h>
#include <string.h>

#include "trace/shader.h"
#include "util/hash.h"
#include "util/map.h"

/* Intel's, which other runtimes refuse. */
#define KERNEL_SPILL_SIZE 0x4109
#define KERNEL_REGISTER_COUNT 0x425b

#define MAX_DEVICES 256

/* A program is kept as a shader with no entry point, for its kernels to start from. */
static struct gt_map programs, names;

static void
remember(struct gt_map *map, const void *handle, const void *value)
{
   if (!value || !gt_map_put(map, (uintptr_t)handle, (void *)value))
      gt_map_remove(map, (uintptr_t)handle);
}

/* Programs */

/* Allocated, with a terminator after its `size` bytes; or NULL. */
static char *
ask_program(cl_program program, cl_program_info what, size_t *size)
{
   char *answer =
      !below.clGetProgramInfo(program, what, 0, NULL, size) && *size ? calloc(1, *size + 1) : NULL;

   if (answer && !below.clGetProgramInfo(program, what, *size, answer, NULL))
      return answer;
   free(answer);
   *size = 0;
   return NULL;
}

/* A program that is made from a binary has neither source nor IL. */
static void
add_own_code(struct gt_shader *shader, cl_program program)
{
   size_t size;
   char *code = ask_program(program, CL_PROGRAM_SOURCE, &size);

   if (code && *code) {
      gt_shader_add_file(shader, gt_code_keep(code, strlen(code)), "cl");
   } else {
      free(code);
      code = ask_program(program, CL_PROGRAM_IL, &size);
      gt_shader_add_file(shader, gt_code_keep(code, size), "spv");
   }
   shader->key = gt_hash(shader->key, code, size);
   free(code);
}

static void
add_input(struct gt_shader *shader, const struct gt_shader *input, char *options, size_t size)
{
   const size_t length = strlen(options);

   shader->key += input->key;
   shader->compile_ns += input->compile_ns;
   if (*input->variant && !strstr(options, input->variant))
      snprintf(options + length, size - length, "%s%s", length ? " " : "", input->variant);

   for (uint32_t i = 0; i < input->file_count; i++) {
      char extension[16];

      snprintf(extension, sizeof(extension), shader->file_count ? "%2$u.%1$.4s" : "%1$.4s",
               input->files[i].extension, shader->file_count);
      gt_shader_add_file(shader, input->files[i].code, extension);
   }
}

void
program_learn_build(cl_program program, const struct program_build *build)
{
   struct gt_shader_file files[GT_MAX_SHADER_FILES];
   const char *given = build->options ? build->options : "";
   char options[1024];

   if (!program)
      return;

   struct gt_shader shader = {
      .key = gt_hash(GT_HASH_START, given, strlen(given)),
      .variant = options,
      .compile_ns = build->duration,
      .created_at = gt_callstack_of_caller(build->caller),
      .files = files,
   };
   gt_text_fit(options, sizeof(options), given);
   if (!build->input_count)
      add_own_code(&shader, program);

   for (cl_uint i = 0; i < build->input_count; i++) {
      const struct gt_shader *input = gt_map_get(&programs, (uintptr_t)build->inputs[i]);
      if (input)
         add_input(&shader, input, options, sizeof(options));
   }
   remember(&programs, program, gt_shader_add(&shader));
}

/* Kernels */

/* That of its first device: PTX on NVIDIA, and elsewhere mostly an ELF file. */
static void
add_binary(struct gt_shader *shader, cl_program program)
{
   size_t sizes[MAX_DEVICES] = {0}, room = 0;
   char *binaries[MAX_DEVICES] = {0};

   if (below.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(sizes), sizes, &room) ||
       !sizes[0])
      return;

   /* Not every runtime skips a null pointer, as it should. */
   bool has_room = true;
   for (size_t i = 0; i < room / sizeof(*sizes); i++)
      has_room &= (binaries[i] = calloc(1, sizes[i] + 2)) != NULL;

   if (has_room && !below.clGetProgramInfo(program, CL_PROGRAM_BINARIES, room, binaries, NULL))
      gt_shader_add_file(shader, gt_code_keep(binaries[0], sizes[0]),
                         strncmp(binaries[0], "//", 2) ? "bin" : "ptx");
   for (size_t i = 0; i < room / sizeof(*sizes); i++)
      free(binaries[i]);
}

static void
list_statistics(cl_kernel kernel, cl_device_id device, char *out, size_t size)
{
   static const struct {
      cl_kernel_work_group_info what;
      const char *name;
   } statistics[] = {
      {CL_KERNEL_WORK_GROUP_SIZE, "Largest workgroup"},
      {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, "Preferred multiple"},
      {CL_KERNEL_LOCAL_MEM_SIZE, "Local memory"},
      {CL_KERNEL_PRIVATE_MEM_SIZE, "Private memory"},
      {KERNEL_SPILL_SIZE, "Spill memory"},
      {KERNEL_REGISTER_COUNT, "Register count"},
   };

   for (unsigned i = 0, length = 0; i < ARRAY_SIZE(statistics); i++) {
      cl_ulong value = 0; /* some are narrower, and all GPUs' hosts are little-endian */

      if (!below.clGetKernelWorkGroupInfo(kernel, device, statistics[i].what, sizeof(value), &value,
                                          NULL))
         length += snprintf(out + length, size - length, "%s%s=%llu", length ? "; " : "",
                            statistics[i].name, (unsigned long long)value);
   }
}

static const struct gt_shader *
describe_kernel(cl_kernel kernel, const char *name, cl_program program)
{
   const struct gt_shader *built = gt_map_get(&programs, (uintptr_t)program);
   if (!built)
      return NULL;

   const uint64_t key = gt_hash(built->key, name, strlen(name));
   if (gt_shader_find(key))
      return gt_shader_find(key);

   struct gt_shader_file files[GT_MAX_SHADER_FILES];
   struct gt_shader shader = *built;
   char statistics[512] = "";

   for (uint32_t i = 0; i < built->file_count; i++)
      files[i] = built->files[i];
   shader.key = key;
   shader.stage = "kernel";
   shader.entry_point = name;
   shader.statistics = statistics;
   shader.files = files;

   if (gt_wants_statistics(gt_trace_options())) {
      cl_device_id devices[MAX_DEVICES] = {0};
      size_t required[3] = {0};

      below.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(devices), devices, NULL);
      below.clGetKernelWorkGroupInfo(kernel, *devices, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                     sizeof(required), required, NULL);
      for (unsigned i = 0; i < 3; i++)
         shader.workgroup[i] = required[i];
      list_statistics(kernel, *devices, statistics, sizeof(statistics));
   }
   if (*gt_trace_options()->shader_folder)
      add_binary(&shader, program);
   return gt_shader_add(&shader);
}

cl_kernel
kernel_learn(cl_kernel kernel, cl_program program)
{
   struct gt_name *name = NULL;
   size_t size = 0;

   if (!kernel)
      return NULL;

   below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
   char *text = calloc(1, size + 1);
   if (text && !below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, text, NULL))
      name = gt_name_for_shader(gt_name_get(text), describe_kernel(kernel, text, program));

   remember(&names, kernel, name);
   free(text);
   return kernel;
}

cl_kernel
kernel_learn_clone(cl_kernel kernel, cl_kernel original)
{
   if (kernel)
      remember(&names, kernel, kernel_name(original));
   return kernel;
}

struct gt_name *
kernel_name(cl_kernel kernel)
{
   return gt_map_get_inline(&names, (uintptr_t)kernel);
}
