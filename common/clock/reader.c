/* SPDX-License-Identifier: MIT */
#include "clock/reader.h"

#include <amdgpu_drm.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <msm_drm.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xf86drm.h>

#include "util/macros.h"

/* i915 */

#define RENDER_TIMESTAMP 0x2358
#define PROBE_READS 10

static bool
i915_parameter(int fd, int parameter, int *value)
{
   return drmIoctl(fd, DRM_IOCTL_I915_GETPARAM, &(drm_i915_getparam_t){parameter, value}) == 0;
}

static bool
i915_register(int fd, uint64_t offset, uint64_t *value)
{
   struct drm_i915_reg_read request = {.offset = offset};
   const bool done = drmIoctl(fd, DRM_IOCTL_I915_REG_READ, &request) == 0;
   *value = request.val;
   return done;
}

/* The flag makes the kernel use two 4-byte accesses, which are never shifted. */
static bool
i915_read_flagged(const struct gt_counter *counter, uint64_t *ticks)
{
   return i915_register(counter->fd, RENDER_TIMESTAMP | I915_REG_READ_8B_WA, ticks);
}

static bool
i915_read_in_place(const struct gt_counter *counter, uint64_t *ticks)
{
   return i915_register(counter->fd, RENDER_TIMESTAMP, ticks);
}

/* To one 8-byte access, as a 64-bit kernel makes, some chips answer with the low half on top. */
static bool
i915_read_shifted(const struct gt_counter *counter, uint64_t *ticks)
{
   const bool done = i915_read_in_place(counter, ticks);
   *ticks >>= 32;
   return done;
}

static void
i915_ask_rate(struct gt_counter *counter)
{
   int hz;
   if (i915_parameter(counter->fd, I915_PARAM_CS_TIMESTAMP_FREQUENCY, &hz) && hz > 0)
      counter->hz = hz;
}

static const struct gt_clock_reader ivy_bridge = {"i915 gen7", i915_read_flagged, NULL, 12500000,
                                                  36};
static const struct gt_clock_reader haswell = {"i915 gen7.5", i915_read_flagged, NULL, 12500000,
                                               36};
static const struct gt_clock_reader gen8 = {"i915 gen8", i915_read_flagged, NULL, 12500000, 36};

/* Only the low 32 bits are good. */
static const struct gt_clock_reader bay_trail = {"i915 gen7 Bay Trail", i915_read_flagged, NULL,
                                                 12500000, 32};

/* From here on the rate has a divider, so the table only serves kernels that cannot be asked. */
static const struct gt_clock_reader gen9 = {"i915 gen9", i915_read_flagged, i915_ask_rate, 12000000,
                                            36};
static const struct gt_clock_reader gen9_low_power = {"i915 gen9 low power", i915_read_flagged,
                                                      i915_ask_rate, 19200000, 36};
static const struct gt_clock_reader gen11 = {"i915 gen11+", i915_read_flagged, i915_ask_rate, 0,
                                             36};

/* The first match counts: 0155 and 0157 sit among Ivy Bridge's ids, and 0a84 among Haswell's. */
static const struct {
   uint16_t id, mask;
   const struct gt_clock_reader *reader;
} intel_ids[] = {
   {0x0155, 0xfffd, &bay_trail},      {0x0f30, 0xfffc, &bay_trail},
   {0x0a84, 0xffff, &gen9_low_power}, {0x1a84, 0xfffe, &gen9_low_power},
   {0x5a84, 0xfffe, &gen9_low_power}, {0x3184, 0xfffe, &gen9_low_power},
   {0x0150, 0xfff0, &ivy_bridge},     {0x0160, 0xfff0, &ivy_bridge},
   {0x0400, 0xffc0, &haswell},        {0x0a00, 0xffc0, &haswell},
   {0x0c00, 0xfec0, &haswell},        {0x1600, 0xffc0, &gen8},
   {0x22b0, 0xfffc, &gen8},           {0x1900, 0xff00, &gen9},
   {0x5900, 0xff00, &gen9},           {0x3e00, 0xff00, &gen9},
   {0x87c0, 0xfff0, &gen9},           {0x9b00, 0xff00, &gen9},
   {0x0000, 0x0000, &gen11},
};

static const struct gt_clock_reader *
intel_reader(uint32_t id)
{
   unsigned row = 0;

   while ((id & intel_ids[row].mask) != intel_ids[row].id)
      row++;
   return intel_ids[row].reader;
}

bool
gt_intel_is_gen9(uint32_t pci_id)
{
   return intel_reader(pci_id) == &gen9 || intel_reader(pci_id) == &gen9_low_power;
}

static const struct gt_clock_reader *
i915_choose(int fd)
{
   int id = 0;
   return i915_parameter(fd, I915_PARAM_CHIPSET_ID, &id) ? intel_reader(id) : NULL;
}

/*
 * For kernels older than the flag. The shift depends on the chip and on the
 * kernel's width, which uname() can misreport, so watch which half moves. One
 * change might be a carry; two are not.
 */
static bool
i915_probe_plain_read(struct gt_counter *counter)
{
   unsigned upper_moves = 0, lower_moves = 0;
   uint64_t last, now;

   if (!i915_read_in_place(counter, &last))
      return false;

   for (unsigned i = 0; i < PROBE_READS && upper_moves < 2 && lower_moves < 2; i++, last = now) {
      if (!i915_read_in_place(counter, &now))
         return false;
      upper_moves += now >> 32 != last >> 32;
      lower_moves += (uint32_t)now != (uint32_t)last;
   }

   /* Shifted, the top four bits are lost. In place, the two halves can tear. */
   counter->read = upper_moves >= 2 ? i915_read_shifted : i915_read_in_place;
   counter->bits = 32;
   return upper_moves >= 2 || lower_moves >= 2;
}

/* xe. Debian 12's libdrm has no header for it. */

struct xe_query {
   uint64_t extensions;
   uint32_t query, size;
   uint64_t data, reserved[2];
};

struct xe_engine_cycles {
   uint16_t engine_class, engine_instance, gt, padding;
   int32_t clock;
   uint32_t width;
   uint64_t cycles, host_time, host_delta;
};

struct xe_gt_list {
   uint32_t count, padding;
   struct {
      uint16_t type, tile, id, padding[3];
      uint32_t reference_clock;
      uint64_t rest[10];
   } gts[8];
};

#define XE_DEVICE_QUERY DRM_IOWR(DRM_COMMAND_BASE, struct xe_query)
#define XE_QUERY_GT_LIST 3
#define XE_QUERY_ENGINE_CYCLES 6
#define XE_ENGINE_RENDER 0
#define XE_ENGINE_COMPUTE 4

static bool
xe_cycles(int fd, struct xe_engine_cycles *cycles)
{
   /* Data-centre parts have no render engine. */
   static const uint16_t classes[] = {XE_ENGINE_RENDER, XE_ENGINE_COMPUTE};

   for (unsigned i = 0; i < ARRAY_SIZE(classes); i++) {
      struct xe_query query = {0, XE_QUERY_ENGINE_CYCLES, sizeof(*cycles), (uintptr_t)cycles};

      *cycles = (struct xe_engine_cycles){.engine_class = classes[i], .clock = CLOCK_MONOTONIC};
      if (drmIoctl(fd, XE_DEVICE_QUERY, &query) == 0)
         return true;
   }
   return false;
}

static bool
xe_read(const struct gt_counter *counter, uint64_t *ticks)
{
   struct xe_engine_cycles cycles;
   const bool done = xe_cycles(counter->fd, &cycles);
   *ticks = cycles.cycles;
   return done;
}

static void
xe_ask(struct gt_counter *counter)
{
   struct xe_gt_list list = {0};
   struct xe_engine_cycles cycles;

   /* The first call only learns the size, which the second must repeat exactly. */
   struct xe_query query = {.query = XE_QUERY_GT_LIST, .data = (uintptr_t)&list};
   if (drmIoctl(counter->fd, XE_DEVICE_QUERY, &query) == 0 && query.size <= sizeof(list) &&
       drmIoctl(counter->fd, XE_DEVICE_QUERY, &query) == 0 && xe_cycles(counter->fd, &cycles)) {
      counter->hz = list.gts[0].reference_clock;
      counter->bits = cycles.width;
   }
}

static const struct gt_clock_reader xe = {"xe", xe_read, xe_ask, 0, 0};

/* amdgpu */

static bool
amdgpu_ask_info(int fd, uint32_t query, void *reply, uint32_t size)
{
   struct drm_amdgpu_info request = {(uintptr_t)reply, size, query};
   return drmIoctl(fd, DRM_IOCTL_AMDGPU_INFO, &request) == 0;
}

static bool
amdgpu_read(const struct gt_counter *counter, uint64_t *ticks)
{
   return amdgpu_ask_info(counter->fd, AMDGPU_INFO_TIMESTAMP, ticks, sizeof(*ticks));
}

static void
amdgpu_ask(struct gt_counter *counter)
{
   struct drm_amdgpu_info_device info = {0};
   if (amdgpu_ask_info(counter->fd, AMDGPU_INFO_DEV_INFO, &info, sizeof(info)))
      counter->hz = info.gpu_counter_freq * 1000ull;
}

static const struct gt_clock_reader amdgpu = {"amdgpu", amdgpu_read, amdgpu_ask, 0, 64};

/* msm */

static bool
msm_read(const struct gt_counter *counter, uint64_t *ticks)
{
   struct drm_msm_param request = {.pipe = MSM_PIPE_3D0, .param = MSM_PARAM_TIMESTAMP};
   const bool done = drmIoctl(counter->fd, DRM_IOCTL_MSM_GET_PARAM, &request) == 0;
   *ticks = request.value;
   return done;
}

/* The kernel cannot be asked. This is the always-on counter's crystal. */
static const struct gt_clock_reader msm = {"msm", msm_read, NULL, 19200000, 48};

/* Choosing */

static const struct {
   const char *name;
   uint32_t vendor;
   const struct gt_clock_reader *reader; /* NULL: by PCI id */
} drivers[] = {
   {"i915", 0x8086, NULL},
   {"xe", 0x8086, &xe},
   {"amdgpu", 0x1002, &amdgpu},
   {"msm", 0x5143, &msm},
};

/* The drivers' ioctl numbers overlap, so the name comes first. */
static bool
choose_reader(struct gt_counter *counter)
{
   char name[16] = "";
   struct drm_version version = {.name_len = sizeof(name) - 1, .name = name};
   if (drmIoctl(counter->fd, DRM_IOCTL_VERSION, &version) != 0)
      return false;

   for (unsigned i = 0; i < ARRAY_SIZE(drivers); i++) {
      if (strcmp(name, drivers[i].name) == 0) {
         counter->vendor = drivers[i].vendor;
         counter->reader = drivers[i].reader ? drivers[i].reader : i915_choose(counter->fd);
      }
   }
   return counter->reader != NULL;
}

static bool
adopt_reader(struct gt_counter *counter)
{
   const struct gt_clock_reader *reader = counter->reader;
   uint64_t ticks;

   counter->read = reader->read;
   counter->hz = reader->hz;
   counter->bits = reader->bits;
   if (reader->ask)
      reader->ask(counter);

   return counter->hz && counter->bits &&
          (reader->read(counter, &ticks) ||
           (reader->read == i915_read_flagged && i915_probe_plain_read(counter)));
}

bool
gt_counter_init(struct gt_counter *counter, const char *render_node)
{
   *counter = (struct gt_counter){.fd = open(render_node, O_RDWR | O_CLOEXEC)};
   if (counter->fd < 0)
      return false;
   if (choose_reader(counter) && adopt_reader(counter))
      return true;

   gt_counter_finish(counter);
   return false;
}

void
gt_counter_finish(struct gt_counter *counter)
{
   close(counter->fd);
   counter->fd = -1;
}

bool
gt_counter_read(const struct gt_counter *counter, uint64_t *ticks)
{
   if (!counter->read(counter, ticks))
      return false;

   *ticks &= UINT64_MAX >> (64 - MIN2(counter->bits, 64));
   return true;
}
