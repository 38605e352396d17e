/* SPDX-License-Identifier: MIT */

/*
 * A pipeline's machine code as RGP wants it: an ELF object whose .text mirrors
 * GPU memory, with a symbol for each shader and PAL's metadata in a note.
 */
#pragma once

#include <stdio.h>

#include "amd/chip.h"

/* What the hardware runs a shader as. */
enum amd_stage {
   AMD_STAGE_LS,
   AMD_STAGE_HS,
   AMD_STAGE_ES,
   AMD_STAGE_GS,
   AMD_STAGE_VS,
   AMD_STAGE_PS,
   AMD_STAGE_CS,
   AMD_STAGE_COUNT,
};

/* What the program wrote it as. These are Vulkan's bits. */
enum amd_api_stage {
   AMD_API_VERTEX = 1 << 0,
   AMD_API_HULL = 1 << 1,
   AMD_API_DOMAIN = 1 << 2,
   AMD_API_GEOMETRY = 1 << 3,
   AMD_API_PIXEL = 1 << 4,
   AMD_API_COMPUTE = 1 << 5,
   AMD_API_TASK = 1 << 6,
   AMD_API_MESH = 1 << 7,
};

struct amd_shader {
   enum amd_stage stage;
   uint32_t api_stages; /* several if they are merged; none for a driver's own */
   uint64_t address;
   const void *code;
   uint32_t size;
   uint32_t sgprs, vgprs, lds_bytes, scratch_bytes, wave_size;
};

struct amd_pipeline {
   uint64_t hash; /* as in its bind markers */
   const char *name;
   uint64_t created;

   const struct amd_shader *shaders; /* by rising address, and each stage at most once */
   uint32_t shader_count;            /* 0 if the code is not known */
};

static inline uint64_t
amd_pipeline_base(const struct amd_pipeline *pipeline)
{
   return pipeline->shaders[0].address;
}

/* The register that holds the address of a stage's code, or 0 if the chip has no such stage. */
uint32_t amd_stage_register(enum amd_level level, enum amd_stage stage);

/*
 * Whether shaders, by rising address, can share an object. It holds whatever lies
 * between them as zeroes, and RADV only keeps them together for its own captures.
 */
bool amd_shaders_are_adjacent(const struct amd_shader *shaders, uint32_t count);

/* Writes the object's size, then the object. Errors stay in the stream. */
void amd_code_object_write(FILE *file, enum amd_level level, const struct amd_pipeline *pipeline);
