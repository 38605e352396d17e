/* SPDX-License-Identifier: MIT */

/* The B00P container: a header, then chunks to the end of the file. All little-endian. */
#pragma once

#include <stdint.h>

#define RGP_MAGIC 0x50303042u
#define RGP_ADDRESS_MASK ((1ull << 48) - 1)
#define RGP_PACKED __attribute__((packed))

struct rgp_header {
   uint32_t magic, major, minor, flags;
   int32_t first_chunk;
   int32_t second, minute, hour, day, month, year, weekday, day_of_year, is_summer_time;
} RGP_PACKED;

enum rgp_chunk_type {
   RGP_CHUNK_ASIC = 0,
   RGP_CHUNK_SQTT_DESCRIPTION = 1,
   RGP_CHUNK_SQTT_DATA = 2,
   RGP_CHUNK_API = 3,
   RGP_CHUNK_QUEUE_TIMINGS = 5,
   RGP_CHUNK_CLOCK = 6,
   RGP_CHUNK_CPU = 7,
   RGP_CHUNK_COUNTERS = 8,
   RGP_CHUNK_CODE_OBJECTS = 9,
   RGP_CHUNK_LOADER_EVENTS = 10,
   RGP_CHUNK_CORRELATIONS = 11,
};

struct rgp_chunk {
   uint8_t type, index;
   uint16_t reserved;
   uint16_t minor, major;
   int32_t size; /* with this header */
   int32_t padding;
} RGP_PACKED;

struct rgp_cpu {
   struct rgp_chunk chunk;
   char vendor[16], brand[48];
   uint64_t reserved;
   uint64_t ticks_per_second;
   uint32_t mhz, logical_cores, physical_cores, ram_mib;
} RGP_PACKED;

#define RGP_ASIC_OLD_PACKER_NUMBERING 1u
#define RGP_ASIC_PS1_EVENTS 2u
#define RGP_GPU_INTEGRATED 1
#define RGP_GPU_DISCRETE 2

struct rgp_asic {
   struct rgp_chunk chunk;
   uint64_t flags;
   uint64_t trace_shader_hz, trace_memory_hz;
   uint32_t pci_id, pci_revision;
   uint32_t vgprs_per_simd, sgprs_per_simd;
   uint32_t engines, cus_per_engine, simds_per_cu, waves_per_simd;
   uint32_t least_vgprs, vgpr_step, least_sgprs, sgpr_step;
   uint32_t contexts, gpu_type, level;
   uint32_t unused[7];
   uint64_t vram_bytes;
   uint32_t vram_bus_width, l2_bytes, l0_bytes, lds_bytes;
   char name[256];
   float alu_per_clock, texture_per_clock, primitives_per_clock, pixels_per_clock;
   uint64_t timestamp_hz, max_shader_hz, max_memory_hz;
   uint32_t memory_operations_per_clock, memory_type, lds_step;
   uint16_t cu_mask[32][2];
   char reserved[160];
   uint32_t l1_bytes, instruction_cache_bytes, scalar_cache_bytes, mall_bytes;
   uint32_t padding;
} RGP_PACKED;

#define RGP_API_VULKAN 1
#define RGP_INSTRUCTIONS_OFF 0
#define RGP_INSTRUCTIONS_ALL 1

struct rgp_api {
   struct rgp_chunk chunk;
   uint32_t api;
   uint16_t major, minor;
   uint32_t trigger, reserved;
   char trigger_data[512];
   uint32_t instruction_mode, reserved2;
   uint64_t engine_mask;
} RGP_PACKED;

struct rgp_sqtt_description {
   struct rgp_chunk chunk;
   uint32_t engine, sqtt_version;
   uint16_t instrumentation_spec, instrumentation_api;
   uint32_t traced_unit;
} RGP_PACKED;

struct rgp_sqtt_data {
   struct rgp_chunk chunk;
   int32_t offset, size; /* of the stream, which follows */
} RGP_PACKED;

/* Code objects, loader events and correlations each follow one of these. */
struct rgp_list {
   struct rgp_chunk chunk;
   uint32_t offset; /* of the chunk */
   uint32_t flags;
   uint32_t size; /* of a record; for code objects, of the chunk */
   uint32_t count;
} RGP_PACKED;

struct rgp_loader_event {
   uint32_t is_unload, reserved;
   uint64_t address;
   uint64_t hash[2];
   uint64_t cpu_time;
} RGP_PACKED;

struct rgp_correlation {
   uint64_t api_hash, hash[2];
   char name[64];
} RGP_PACKED;

struct rgp_queue_timings {
   struct rgp_chunk chunk;
   uint32_t queue_count, queue_bytes, event_count, event_bytes;
} RGP_PACKED;

#define RGP_QUEUE_UNIVERSAL 1
#define RGP_QUEUE_COMPUTE 2

struct rgp_queue {
   uint64_t id, context;
   uint8_t type, engine_type; /* the two agree on the numbers above */
   uint8_t reserved[6];
} RGP_PACKED;

#define RGP_QUEUE_EVENT_SUBMIT 0

struct rgp_queue_event {
   uint32_t kind, command_buffer;
   uint64_t frame;
   uint32_t queue, index_in_submit;
   uint64_t api_id;
   uint64_t cpu_time, gpu_start, gpu_end;
} RGP_PACKED;

struct rgp_clock {
   struct rgp_chunk chunk;
   uint64_t cpu_time, gpu_time, reserved;
} RGP_PACKED;

/* Then come the samples' 64-bit timestamps, the counters, and each counter's values. */
struct rgp_counters {
   struct rgp_chunk chunk;
   uint32_t flags, header_size;
   uint32_t sample_count, counter_count, counter_size;
   uint32_t interval;
} RGP_PACKED;

struct rgp_counter {
   uint32_t block, instance, event;
   uint32_t offset; /* of its values, from the first timestamp */
   uint32_t value_size;
} RGP_PACKED;

_Static_assert(sizeof(struct rgp_header) == 56 && sizeof(struct rgp_cpu) == 112 &&
                  sizeof(struct rgp_asic) == 768 && sizeof(struct rgp_api) == 560 &&
                  sizeof(struct rgp_sqtt_description) == 32 && sizeof(struct rgp_sqtt_data) == 24 &&
                  sizeof(struct rgp_list) == 32 && sizeof(struct rgp_loader_event) == 40 &&
                  sizeof(struct rgp_correlation) == 88 && sizeof(struct rgp_queue) == 24 &&
                  sizeof(struct rgp_queue_event) == 56 && sizeof(struct rgp_clock) == 40 &&
                  sizeof(struct rgp_counters) == 40 && sizeof(struct rgp_counter) == 20,
               "a chunk's size is part of the format");
