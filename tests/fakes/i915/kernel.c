/* SPDX-License-Identifier: MIT */

/* The ioctls. Buffers are ranges of one file. */
#include <errno.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "fake.h"

#define POINTER(type, address) ((type *)(uintptr_t)(address))
#define MAX_BUFFERS 16384
#define ADDRESS_MASK ((1ull << 48) - 1)
#define WRAP (1ull << 36)
#define WRAPS_AFTER_NS 300000000
#define EUS_PER_SUBSLICE 8

static const struct chip {
   const char *name;
   struct card card;
   int hz;
   unsigned subslices;
} chips[] =
   {
      {"bdw", {"i915", 0x8086, 0x1616}, 12500000, 3},
      {"skl", {"i915", 0x8086, 0x1912}, 12000000, 3},
      {"tgl", {"i915", 0x8086, 0x9a49}, 19200000, 6},
},
  *chip;

static struct buffer {
   uint64_t place, size; /* in the file; 0 long if there is none */
   char *mapped;
} buffers[MAX_BUFFERS];

static int memory_fd = -1;
static uint64_t file_size, wraps_at;
static uint32_t contexts;
static const struct drm_i915_gem_execbuffer2 *running;

uint64_t
host_time(void)
{
   struct timespec now;
   clock_gettime(CLOCK_MONOTONIC, &now);
   return now.tv_sec * 1000000000ull + now.tv_nsec;
}

uint64_t
counter_at(uint64_t ns)
{
   return (uint64_t)((double)WRAP + (double)(int64_t)(ns - wraps_at) * chip->hz / 1e9) % WRAP;
}

static __attribute__((constructor)) void
plug_in(void)
{
   const char *name = getenv("FAKE_I915");

   for (unsigned i = 0; name && i < sizeof(chips) / sizeof(*chips); i++) {
      if (strcmp(chips[i].name, name) == 0) {
         chip = &chips[i];
         memory_fd = memfd_create("i915", MFD_CLOEXEC);
         wraps_at = host_time() + WRAPS_AFTER_NS;
         node_plug_in(&chip->card);
      }
   }
}

int
kernel_memory_fd(void)
{
   return memory_fd;
}

bool
job_is_done(uint64_t number)
{
   return true;
}

/* Buffers */

static struct buffer *
buffer_of(uint32_t handle)
{
   if (handle >= MAX_BUFFERS || !buffers[handle].size)
      fail("no buffer %u", handle);
   return &buffers[handle];
}

static int
create_buffer(struct drm_i915_gem_create *request)
{
   request->size = (request->size + 4095) & ~4095ull;
   for (request->handle = 1; buffers[request->handle].size;) {
      if (++request->handle == MAX_BUFFERS)
         return -ENOMEM;
   }
   if (ftruncate(memory_fd, (off_t)(file_size + request->size)) != 0)
      return -ENOMEM;

   buffers[request->handle] = (struct buffer){
      file_size, request->size,
      mmap(NULL, request->size, PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, (off_t)file_size)};
   file_size += request->size;
   return 0;
}

static int
close_buffer(struct buffer *buffer)
{
   munmap(buffer->mapped, buffer->size);
   fallocate(memory_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)buffer->place,
             (off_t)buffer->size);
   buffer->size = 0;
   return 0;
}

uint32_t *
gpu_memory(uint64_t address, uint64_t size)
{
   const struct drm_i915_gem_exec_object2 *listed = POINTER(void, running->buffers_ptr);

   for (uint32_t i = 0; i < running->buffer_count; i++) {
      const struct buffer *buffer = buffer_of(listed[i].handle);
      const uint64_t offset = (address - listed[i].offset) & ADDRESS_MASK;

      if (offset + size <= buffer->size)
         return (uint32_t *)(buffer->mapped + offset);
   }
   fail("a page fault at 0x%llx", (unsigned long long)address);
}

/* Batches */

/* Checks the waits, or else signals. */
static void
visit_fences(const struct drm_i915_gem_execbuffer2 *request, uint32_t flag)
{
   const struct drm_i915_gem_execbuffer_ext_timeline_fences *timeline =
      request->flags & I915_EXEC_USE_EXTENSIONS ? POINTER(void, request->cliprects_ptr) : NULL;
   const struct drm_i915_gem_exec_fence *fences =
      POINTER(void, timeline ? timeline->handles_ptr : request->cliprects_ptr);

   for (uint64_t i = 0; i < (timeline ? timeline->fence_count : request->num_cliprects); i++) {
      const uint64_t point = timeline ? POINTER(uint64_t, timeline->values_ptr)[i] : 0;

      if (fences[i].flags & flag & I915_EXEC_FENCE_WAIT)
         sync_fence(fences[i].handle, point);
      if (fences[i].flags & flag & I915_EXEC_FENCE_SIGNAL)
         sync_attach(fences[i].handle, point, 0);
   }
}

static int
execute(const struct drm_i915_gem_execbuffer2 *request)
{
   const struct drm_i915_gem_exec_object2 *listed = POINTER(void, request->buffers_ptr);
   const uint32_t batch = request->flags & I915_EXEC_BATCH_FIRST ? 0 : request->buffer_count - 1;

   for (uint32_t i = 0; i < request->buffer_count; i++) {
      if (!(listed[i].flags & EXEC_OBJECT_PINNED) || listed[i].relocation_count)
         fail("relocations are not modelled");
   }
   visit_fences(request, I915_EXEC_FENCE_WAIT);

   running = request;
   const uint64_t done = streamer_run(listed[batch].offset + request->batch_start_offset);
   while (sync_wait((int64_t)done))
      continue;

   visit_fences(request, I915_EXEC_FENCE_SIGNAL);
   return 0;
}

/* Questions */

static int
get_parameter(drm_i915_getparam_t *request)
{
   switch (request->param) {
   case I915_PARAM_CHIPSET_ID:
      *request->value = chip->card.id;
      return 0;
   case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
      *request->value = chip->hz;
      return 0;
   case I915_PARAM_MMAP_GTT_VERSION:
      *request->value = 4; /* has MMAP_OFFSET */
      return 0;
   case I915_PARAM_REVISION:
      *request->value = 7;
      return 0;
   case I915_PARAM_HAS_CONTEXT_ISOLATION:
   case I915_PARAM_HAS_EXECBUF2:
   case I915_PARAM_HAS_EXEC_ASYNC:
   case I915_PARAM_HAS_EXEC_CAPTURE:
   case I915_PARAM_HAS_EXEC_FENCE_ARRAY:
   case I915_PARAM_HAS_EXEC_SOFTPIN:
   case I915_PARAM_HAS_EXEC_TIMELINE_FENCES:
   case I915_PARAM_HAS_WAIT_TIMEOUT:
   case I915_PARAM_MMAP_VERSION:
      *request->value = 1;
      return 0;
   default:
      return -EINVAL;
   }
}

/* One slice, with all of its subslices and units alive. */
static int32_t
describe_topology(struct drm_i915_query_topology_info *info)
{
   *info = (struct drm_i915_query_topology_info){.max_slices = 1,
                                                 .max_subslices = chip->subslices,
                                                 .max_eus_per_subslice = EUS_PER_SUBSLICE,
                                                 .subslice_offset = 1,
                                                 .subslice_stride = 1,
                                                 .eu_offset = 2,
                                                 .eu_stride = 1};
   info->data[0] = 1;
   info->data[1] = (1 << chip->subslices) - 1;
   memset(info->data + 2, 0xff, chip->subslices);
   return (int32_t)(sizeof(*info) + 2 + chip->subslices);
}

static int32_t
describe_engines(struct drm_i915_query_engine_info *info)
{
   info->num_engines = 1;
   info->engines[0].engine.engine_class = I915_ENGINE_CLASS_RENDER;
   return sizeof(*info) + sizeof(*info->engines);
}

static int32_t
describe_memory(struct drm_i915_query_memory_regions *info)
{
   info->num_regions = 1;
   info->regions[0].probed_size = info->regions[0].unallocated_size = 4ull << 30;
   return sizeof(*info) + sizeof(*info->regions);
}

static int
query(const struct drm_i915_query *request)
{
   for (uint32_t i = 0; i < request->num_items; i++) {
      struct drm_i915_query_item *item =
         POINTER(struct drm_i915_query_item, request->items_ptr) + i;
      void *answer = calloc(1, 256);
      const int32_t size =
         item->query_id == DRM_I915_QUERY_TOPOLOGY_INFO    ? describe_topology(answer)
         : item->query_id == DRM_I915_QUERY_ENGINE_INFO    ? describe_engines(answer)
         : item->query_id == DRM_I915_QUERY_MEMORY_REGIONS ? describe_memory(answer)
                                                           : -EINVAL;
      if (size > 0 && item->length >= size)
         memcpy(POINTER(void, item->data_ptr), answer, size);
      item->length = size;
      free(answer);
   }
   return 0;
}

static int
get_version(struct drm_version *version)
{
   char *const texts[] = {version->name, version->date, version->desc};

   for (unsigned i = 0; i < 3; i++) {
      if (texts[i])
         memcpy(texts[i], chip->card.driver, strlen(chip->card.driver));
   }
   version->name_len = version->date_len = version->desc_len = strlen(chip->card.driver);
   return 0;
}

static int
read_register(struct drm_i915_reg_read *request)
{
   request->val = counter_at(host_time());
   return request->offset == (TIMESTAMP_REGISTER | I915_REG_READ_8B_WA) ? 0 : -EINVAL;
}

int
kernel_ioctl(unsigned long request, void *argument)
{
   struct drm_i915_gem_context_param *parameter = argument;
   struct drm_i915_gem_mmap_offset *mapping = argument;
   struct drm_get_cap *capability = argument;

   switch (request) {
   case DRM_IOCTL_VERSION:
      return get_version(argument);
   case DRM_IOCTL_GET_CAP:
      capability->value = capability->capability == DRM_CAP_SYNCOBJ ||
                          capability->capability == DRM_CAP_SYNCOBJ_TIMELINE;
      return 0;
   case DRM_IOCTL_I915_GETPARAM:
      return get_parameter(argument);
   case DRM_IOCTL_I915_QUERY:
      return query(argument);
   case DRM_IOCTL_I915_REG_READ:
      return read_register(argument);
   case DRM_IOCTL_I915_GEM_GET_APERTURE:
      *(struct drm_i915_gem_get_aperture *)argument =
         (struct drm_i915_gem_get_aperture){1ull << 32, 1ull << 32};
      return 0;
   case DRM_IOCTL_I915_GEM_CREATE:
   case DRM_IOCTL_I915_GEM_CREATE_EXT: /* begins alike */
      return create_buffer(argument);
   case DRM_IOCTL_GEM_CLOSE:
      return close_buffer(buffer_of(((struct drm_gem_close *)argument)->handle));
   case DRM_IOCTL_I915_GEM_MMAP_OFFSET:
      mapping->offset = buffer_of(mapping->handle)->place;
      return 0;
   case DRM_IOCTL_I915_GEM_CONTEXT_CREATE:
   case DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT:
      *(uint32_t *)argument = ++contexts;
      return 0;
   case DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM:
      parameter->value = parameter->param == I915_CONTEXT_PARAM_GTT_SIZE ? ADDRESS_MASK + 1 : 0;
      return 0;
   case DRM_IOCTL_I915_GEM_EXECBUFFER2:
      return execute(argument);
   case DRM_IOCTL_I915_GEM_BUSY: /* these begin with a handle, and have nothing to do */
   case DRM_IOCTL_I915_GEM_GET_TILING:
   case DRM_IOCTL_I915_GEM_SET_CACHING:
   case DRM_IOCTL_I915_GEM_SET_DOMAIN:
   case DRM_IOCTL_I915_GEM_SET_TILING:
      buffer_of(*(uint32_t *)argument);
      return 0;
   case DRM_IOCTL_I915_GEM_WAIT:
   case DRM_IOCTL_I915_GEM_CONTEXT_DESTROY:
   case DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM:
   case DRM_IOCTL_I915_GET_RESET_STATS:
      return 0;
   case DRM_IOCTL_PRIME_HANDLE_TO_FD:
   case DRM_IOCTL_I915_GEM_USERPTR:
   case DRM_IOCTL_I915_GEM_VM_CREATE:
   case DRM_IOCTL_I915_PERF_REMOVE_CONFIG:
      return -ENODEV;
   default:
      return sync_ioctl(request, argument);
   }
}
