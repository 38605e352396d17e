/* SPDX-License-Identifier: MIT */
#include "amd/rgp.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util/macros.h"
#include "util/text.h"

/* RGP makes nothing of a trace whose clocks are zero, and some APUs report that. */
#define FALLBACK_SHADER_HZ 1300000000u
#define FALLBACK_MEMORY_HZ 687000000u

#define PUT(file, object) fwrite(&(object), sizeof(object), 1, file)

#define CHUNK(kind, layout, minor_version)                                                         \
   {                                                                                               \
      .type = (kind), .minor = (minor_version), .size = sizeof(layout)                             \
   }

/* As the RADV releases that support a generation describe it. */
static const struct description {
   uint8_t file_minor, level, sqtt_version;
   uint8_t least_vgprs, vgpr_step, sgpr_step;
   uint16_t lds_step;
} descriptions[AMD_LEVEL_COUNT] = {
   [AMD_GFX8] = {5, 3, 5, 4, 4, 16, 512},        [AMD_GFX9] = {5, 5, 6, 4, 4, 16, 512},
   [AMD_GFX10] = {5, 7, 7, 4, 8, 128, 512},      [AMD_GFX10_3] = {5, 9, 7, 4, 8, 128, 512},
   [AMD_GFX11] = {5, 12, 11, 4, 8, 128, 512},    [AMD_GFX11_5] = {5, 12, 11, 4, 8, 128, 512},
   [AMD_GFX12] = {6, 16, 12, 12, 24, 108, 1024},
};

/* By the kernel's AMDGPU_VRAM_TYPE_*. */
static const struct memory {
   uint8_t type, operations_per_clock;
} memories[] = {
   [2] = {0x02, 2},  /* DDR2 */
   [3] = {0x10, 0},  /* GDDR3 */
   [4] = {0x11, 0},  /* GDDR4 */
   [5] = {0x12, 4},  /* GDDR5 */
   [6] = {0x20, 2},  /* HBM */
   [7] = {0x03, 2},  /* DDR3 */
   [8] = {0x04, 2},  /* DDR4 */
   [9] = {0x13, 16}, /* GDDR6 */
   [10] = {0x05, 4}, /* DDR5 */
   [11] = {0x30, 2}, /* LPDDR4 */
   [12] = {0x31, 4}, /* LPDDR5 */
};

static struct rgp_header
make_header(const struct amd_chip *chip)
{
   struct tm now = {0};
   localtime_r(&(time_t){time(NULL)}, &now);

   return (struct rgp_header){
      .magic = RGP_MAGIC,
      .major = 1,
      .minor = descriptions[chip->level].file_minor,
      .flags = 1,
      .first_chunk = sizeof(struct rgp_header),
      .second = now.tm_sec,
      .minute = now.tm_min,
      .hour = now.tm_hour,
      .day = now.tm_mday,
      .month = now.tm_mon,
      .year = now.tm_year,
      .weekday = now.tm_wday,
      .day_of_year = now.tm_yday,
      .is_summer_time = now.tm_isdst,
   };
}

static struct rgp_cpu
make_cpu(void)
{
   return (struct rgp_cpu){
      .chunk = CHUNK(RGP_CHUNK_CPU, struct rgp_cpu, 0),
      .vendor = "Unknown",
      .brand = "Unknown",
      .ticks_per_second = 1000000000,
      .logical_cores = sysconf(_SC_NPROCESSORS_ONLN),
      .ram_mib = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20,
   };
}

/* As if every array had as many as the average one. From GFX10 they come in pairs. */
static uint32_t
cus_per_engine(const struct amd_chip *chip)
{
   const unsigned group = chip->level >= AMD_GFX10 ? 2 : 1;
   unsigned cus = 0, arrays = 0;

   amd_foreach_live_engine(engine, chip) {
      cus += __builtin_popcount(chip->cu_mask[engine][0]);
      cus += __builtin_popcount(chip->cu_mask[engine][1]);
      arrays += chip->arrays_per_engine;
   }
   return arrays ? cus / (arrays * group) * group * chip->arrays_per_engine : 0;
}

static struct rgp_asic
make_asic(const struct amd_chip *chip)
{
   const struct description *description = &descriptions[chip->level];
   const struct memory *memory =
      &memories[chip->vram_type < ARRAY_SIZE(memories) ? chip->vram_type : 0];
   const bool is_rdna = chip->level >= AMD_GFX10;

   struct rgp_asic asic = {
      .chunk = CHUNK(RGP_CHUNK_ASIC, struct rgp_asic, 5),
      .flags = chip->level == AMD_GFX8 ? RGP_ASIC_OLD_PACKER_NUMBERING : RGP_ASIC_PS1_EVENTS,
      .trace_shader_hz = chip->shader_hz ? chip->shader_hz : FALLBACK_SHADER_HZ,
      .trace_memory_hz = chip->memory_hz ? chip->memory_hz : FALLBACK_MEMORY_HZ,
      .pci_id = chip->pci_id,
      .pci_revision = chip->pci_revision,
      .vgprs_per_simd = chip->vgprs_per_simd,
      .sgprs_per_simd = is_rdna ? description->sgpr_step * chip->model->waves_per_simd : 800,
      .engines = chip->engine_count,
      .cus_per_engine = cus_per_engine(chip),
      .simds_per_cu = is_rdna ? 2 : 4,
      .waves_per_simd = chip->model->waves_per_simd,
      .least_vgprs = description->least_vgprs,
      .vgpr_step = description->vgpr_step,
      .least_sgprs = description->sgpr_step,
      .sgpr_step = description->sgpr_step,
      .contexts = 8,
      .gpu_type = chip->is_apu ? RGP_GPU_INTEGRATED : RGP_GPU_DISCRETE,
      .level = description->level,
      .vram_bytes = chip->vram_bytes,
      .vram_bus_width = chip->vram_bus_width,
      .l2_bytes = chip->l2_bytes,
      .l0_bytes = chip->l0_bytes,
      .lds_bytes = 64 << 10, /* of a CU, not of a workgroup processor */
      .primitives_per_clock = (float)(chip->engine_count * (chip->level == AMD_GFX10 ? 2 : 1)),
      .timestamp_hz = chip->timestamp_hz,
      .max_shader_hz = chip->shader_hz,
      .max_memory_hz = chip->memory_hz,
      .memory_operations_per_clock = memory->operations_per_clock,
      .memory_type = memory->type,
      .lds_step = description->lds_step,
      .l1_bytes = chip->l1_bytes,
      .instruction_cache_bytes = chip->instruction_cache_bytes,
      .scalar_cache_bytes = chip->scalar_cache_bytes,
      .mall_bytes = chip->mall_bytes,
   };

   snprintf(asic.name, sizeof(asic.name), "%s", chip->model->name);
   for (unsigned engine = 0; engine < chip->engine_count; engine++) {
      for (unsigned array = 0; array < AMD_MAX_ARRAYS; array++)
         asic.cu_mask[engine][array] = chip->cu_mask[engine][array];
   }
   return asic;
}

static bool
write_stream(FILE *file, const struct amd_chip *chip, const struct amd_sqtt_stream *stream,
             uint8_t index)
{
   struct rgp_sqtt_description description = {
      .chunk = CHUNK(RGP_CHUNK_SQTT_DESCRIPTION, struct rgp_sqtt_description, 2),
      .engine = stream->engine,
      .sqtt_version = descriptions[chip->level].sqtt_version,
      .instrumentation_spec = 1, /* anything else shows barriers wrongly */
      .traced_unit = amd_traced_unit(chip, stream->engine),
   };
   struct rgp_sqtt_data data = {.chunk = CHUNK(RGP_CHUNK_SQTT_DATA, struct rgp_sqtt_data, 0)};

   const uint64_t offset = ftello(file) + sizeof(description) + sizeof(data);
   if (offset + stream->size > INT32_MAX) {
      errno = EFBIG;
      return false;
   }

   description.chunk.index = data.chunk.index = index;
   data.offset = (int32_t)offset;
   data.size = (int32_t)stream->size;
   data.chunk.size += data.size;
   return fwrite(&description, sizeof(description), 1, file) &&
          fwrite(&data, sizeof(data), 1, file) &&
          fwrite(stream->data, 1, stream->size, file) == stream->size;
}

static void
put_list(FILE *file, enum rgp_chunk_type type, uint32_t record_size, uint32_t count, uint64_t bytes)
{
   const struct rgp_list list = {
      .chunk = {.type = type,
                .major = type == RGP_CHUNK_LOADER_EVENTS,
                .size = (int32_t)(sizeof(list) + bytes)},
      .offset = ftello(file),
      .size = type == RGP_CHUNK_CODE_OBJECTS ? sizeof(list) + bytes : record_size,
      .count = count,
   };
   PUT(file, list);
}

/* The list's header comes first, and is filled in when its size is known. */
static bool
put_code_objects(FILE *file, const struct amd_capture *capture)
{
   const off_t start = ftello(file);
   uint32_t count = 0;

   put_list(file, RGP_CHUNK_CODE_OBJECTS, 0, 0, 0);
   for (uint32_t i = 0; i < capture->pipeline_count; i++) {
      const struct amd_pipeline *pipeline = &capture->pipelines[i];
      if (pipeline->shader_count) {
         amd_code_object_write(file, capture->chip->level, pipeline);
         count++;
      }
   }

   const off_t end = ftello(file);
   if (fseeko(file, start, SEEK_SET) != 0)
      return false;
   put_list(file, RGP_CHUNK_CODE_OBJECTS, 0, count, end - start - sizeof(struct rgp_list));
   return fseeko(file, end, SEEK_SET) == 0;
}

static bool
put_code(FILE *file, const struct amd_capture *capture)
{
   uint32_t count = 0;
   for (uint32_t i = 0; i < capture->pipeline_count; i++)
      count += capture->pipelines[i].shader_count > 0;
   if (!count)
      return true;
   if (!put_code_objects(file, capture))
      return false;

   put_list(file, RGP_CHUNK_LOADER_EVENTS, sizeof(struct rgp_loader_event), count,
            count * sizeof(struct rgp_loader_event));
   for (uint32_t i = 0; i < capture->pipeline_count; i++) {
      const struct amd_pipeline *pipeline = &capture->pipelines[i];
      if (!pipeline->shader_count)
         continue;

      const struct rgp_loader_event event = {
         .address = amd_pipeline_base(pipeline) & RGP_ADDRESS_MASK,
         .hash = {pipeline->hash, pipeline->hash},
         .cpu_time = pipeline->created,
      };
      PUT(file, event);
   }
   return true;
}

/* RGP crashes on a bind marker that has none of these, so pipelines without code get one too. */
static void
put_correlations(FILE *file, const struct amd_capture *capture)
{
   const uint32_t count = capture->pipeline_count;

   if (count)
      put_list(file, RGP_CHUNK_CORRELATIONS, sizeof(struct rgp_correlation), count,
               count * sizeof(struct rgp_correlation));

   for (const struct amd_pipeline *pipeline = capture->pipelines;
        count && pipeline < capture->pipelines + count; pipeline++) {
      struct rgp_correlation record = {pipeline->hash, {pipeline->hash, pipeline->hash}};

      memcpy(record.name, pipeline->name, gt_text_prefix(pipeline->name, sizeof(record.name) - 1));
      PUT(file, record);
   }
}

static void
put_timings(FILE *file, const struct amd_capture *capture)
{
   struct rgp_queue_timings timings = {
      .chunk = {.type = RGP_CHUNK_QUEUE_TIMINGS, .major = 1, .minor = 1},
      .queue_count = capture->queue_count,
      .queue_bytes = capture->queue_count * sizeof(*capture->queues),
      .event_count = capture->event_count,
      .event_bytes = capture->event_count * sizeof(*capture->events),
   };
   timings.chunk.size = (int32_t)(sizeof(timings) + timings.queue_bytes + timings.event_bytes);

   if (capture->event_count) {
      PUT(file, timings);
      fwrite(capture->queues, 1, timings.queue_bytes, file);
      fwrite(capture->events, 1, timings.event_bytes, file);
   }

   for (uint32_t i = 0; i < capture->clock_count; i++) {
      struct rgp_clock clock = {
         .chunk = CHUNK(RGP_CHUNK_CLOCK, struct rgp_clock, 0),
         .cpu_time = capture->clocks[i].cpu_time,
         .gpu_time = capture->clocks[i].gpu_time,
      };
      clock.chunk.index = i;
      PUT(file, clock);
   }
}

static void
put_values(FILE *file, const struct amd_spm_samples *samples, unsigned place)
{
   uint16_t values[1024];

   for (uint32_t first = 0; first < samples->count; first += ARRAY_SIZE(values)) {
      const uint32_t count = MIN2(samples->count - first, ARRAY_SIZE(values));

      for (uint32_t i = 0; i < count; i++)
         values[i] = amd_spm_sample(samples, first + i)[place];
      fwrite(values, sizeof(*values), count, file);
   }
}

static void
put_counters(FILE *file, const struct amd_spm_samples *samples)
{
   const struct amd_spm_layout *layout = samples->layout;
   const uint32_t value_bytes = samples->count * sizeof(*samples->values);
   const uint32_t first_value =
      samples->count * sizeof(uint64_t) + layout->counter_count * sizeof(struct rgp_counter);
   const struct rgp_counters header = {
      .chunk = {.type = RGP_CHUNK_COUNTERS,
                .major = 2,
                .size = (int32_t)(sizeof(header) + first_value +
                                  (size_t)layout->counter_count * value_bytes)},
      .header_size = sizeof(header),
      .sample_count = samples->count,
      .counter_count = layout->counter_count,
      .counter_size = sizeof(struct rgp_counter),
      .interval = AMD_SPM_INTERVAL,
   };

   PUT(file, header);
   for (uint32_t i = 0; i < samples->count; i++)
      fwrite(amd_spm_sample(samples, i), sizeof(uint64_t), 1, file);

   for (unsigned i = 0; i < layout->counter_count; i++) {
      const struct amd_spm_counter *counter = &layout->counters[i];
      const struct rgp_counter record = {counter->block, counter->instance, counter->event,
                                         first_value + i * value_bytes, sizeof(*samples->values)};
      PUT(file, record);
   }
   for (unsigned i = 0; i < layout->counter_count; i++)
      put_values(file, samples, layout->counters[i].place);
}

bool
amd_rgp_write(FILE *file, const struct amd_capture *capture)
{
   const struct {
      struct rgp_header header;
      struct rgp_cpu cpu;
      struct rgp_asic asic;
      struct rgp_api api;
   } start = {
      make_header(capture->chip),
      make_cpu(),
      make_asic(capture->chip),
      {
         .chunk = CHUNK(RGP_CHUNK_API, struct rgp_api, 2),
         .api = RGP_API_VULKAN,
         .instruction_mode =
            capture->has_instructions ? RGP_INSTRUCTIONS_ALL : RGP_INSTRUCTIONS_OFF,
         .engine_mask = UINT32_MAX,
      },
   };

   PUT(file, start);
   bool written = put_code(file, capture);
   put_correlations(file, capture);
   put_timings(file, capture);

   for (unsigned i = 0; written && i < capture->stream_count; i++)
      written = write_stream(file, capture->chip, &capture->streams[i], i);
   if (written && capture->counters.count)
      put_counters(file, &capture->counters);
   return written && fflush(file) == 0 && !ferror(file);
}
