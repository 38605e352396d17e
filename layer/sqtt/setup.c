/* SPDX-License-Identifier: MIT */

/*
 * Everything that a capture needs, prepared when the device is created. A
 * wrong stream hangs the GPU, so each step refuses on the least doubt.
 */
#include <amdgpu_drm.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "clock/host.h"
#include "sqtt/cursor.h"
#include "sqtt/private.h"

#define REFUSE(...) (gt_message(NO_CAPTURE __VA_ARGS__), false)

static bool
drivers_own_trace_is_on(void)
{
   const char *modes = getenv("MESA_VK_TRACE");
   return (modes && strstr(modes, "rgp")) || getenv("RADV_THREAD_TRACE") ||
          getenv("RADV_THREAD_TRACE_TRIGGER");
}

static bool
check_driver(struct device *device, const VkDeviceCreateInfo *info)
{
   if (device->driver != VK_DRIVER_ID_MESA_RADV)
      return REFUSE("it needs an AMD GPU with Mesa's RADV, and this device is %s",
                    device->gpu.name);
   if (!device->extras.usable[EXTRA_BUFFER_MARKER])
      return REFUSE("VK_AMD_buffer_marker could not be enabled");
   if (device->is_group)
      return REFUSE("the device is a group of GPUs");
   if (drivers_own_trace_is_on())
      return REFUSE("RADV's own capture is on; unset MESA_VK_TRACE and RADV_THREAD_TRACE*");
   if (names_hold(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                  VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME))
      return REFUSE("the program enables VK_KHR_performance_query, which uses the same registers");
   return true;
}

static bool
open_gpu(struct sqtt *sqtt)
{
   struct device *device = sqtt->device;
   const struct amd_chip *chip = &sqtt->gpu.chip;
   VkPhysicalDeviceDrmPropertiesEXT drm = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT,
   };

   physical_device_query(device->instance, device->physical,
                         VK_EXT_PHYSICAL_DEVICE_DRM_EXTENSION_NAME, &drm);
   if (!drm.hasRender)
      return REFUSE("the driver names no render node");

   char node[64];
   snprintf(node, sizeof(node), "/dev/dri/renderD%" PRId64, drm.renderMinor);
   const int error = amd_gpu_init(&sqtt->gpu, node);
   if (error)
      return REFUSE("cannot use %s: %s", node, strerror(-error));
   if (!chip->model)
      return REFUSE("unknown chip (family 0x%x, revision 0x%x); GFX8 to GFX12 are supported",
                    sqtt->gpu.family, sqtt->gpu.revision);
   if (chip->may_preempt && chip->level < AMD_GFX11)
      return REFUSE("the kernel may preempt command buffers; boot with amdgpu.mcbp=0");
   return true;
}

static bool
allocate_memory(struct sqtt *sqtt)
{
   const uint32_t slot_size = gt_trace_options()->sqtt_buffer_size;
   const uint64_t size = amd_sqtt_slot_offset(slot_size, sqtt->gpu.chip.engine_count);

   /* Tracing into system memory would distort the timing. */
   int error = amd_buffer_init(&sqtt->memory, &sqtt->gpu, size, AMDGPU_GEM_DOMAIN_VRAM);
   if (!error)
      error = amd_buffer_init(&sqtt->disarm_memory, &sqtt->gpu, PM4_MAX_DWORDS * sizeof(uint32_t),
                              AMDGPU_GEM_DOMAIN_GTT);
   if (error)
      return REFUSE("cannot allocate %" PRIu64 " MiB: %s; try a smaller --sqtt-buffer", size >> 20,
                    strerror(-error));

   sqtt->buffer = (struct amd_sqtt_buffer){sqtt->memory.address, slot_size, sqtt->memory.data};
   return true;
}

static bool
can_trace(const struct family *family)
{
   /* These packets hang an SDMA queue. */
   return family->queue_count && (family->flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT));
}

/* A command buffer that runs the stream and then reports `progress`, or NULL. */
static VkCommandBuffer
build(struct sqtt *sqtt, struct injector *injector, const struct family *family,
      void (*make_stream)(struct pm4 *, const struct amd_sqtt_buffer *), enum progress progress)
{
   struct device *device = sqtt->device;
   struct pm4 pm4 = sqtt_empty_stream(sqtt, family);

   if (make_stream)
      make_stream(&pm4, &sqtt->buffer);
   pm4_write_memory(&pm4, sqtt->buffer.address + AMD_SQTT_SPARE_OFFSET, progress);

   VkCommandBuffer commands = device_allocate_commands(device, sqtt->streams[family->index].pool);
   return device_begin_commands(device, commands) && injector_write(injector, commands, &pm4) &&
                device->vk.EndCommandBuffer(commands) == VK_SUCCESS
             ? commands
             : NULL;
}

static bool
build_streams(struct sqtt *sqtt, struct injector *injector)
{
   struct device *device = sqtt->device;

   for (uint32_t i = 0; i < device->family_count; i++) {
      const struct family *family = &device->families[i];
      struct streams *streams = &sqtt->streams[i];
      if (!can_trace(family))
         continue;

      streams->pool = device_create_command_pool(device, i, NULL);
      streams->start = build(sqtt, injector, family, amd_sqtt_start, PROGRESS_STARTED);
      streams->stop = build(sqtt, injector, family, amd_sqtt_stop, PROGRESS_STOPPED);
      if (!streams->start || !streams->stop)
         return REFUSE("the streams could not be written into the driver's command buffers");
   }
   return true;
}

/* Proves that a packet of ours reaches the GPU, and our buffer, by way of the driver. */
static bool
check_injection(struct sqtt *sqtt, struct injector *injector, struct queue *queue)
{
   VkCommandBuffer commands = build(sqtt, injector, queue->family, NULL, PROGRESS_CHECKED);

   sqtt->fence = device_create_fence(sqtt->device);
   if (!commands || !sqtt->fence || sqtt_submit(sqtt, queue, commands) != VK_SUCCESS ||
       !sqtt_wait(sqtt) || sqtt_progress(sqtt) != PROGRESS_CHECKED ||
       sqtt->device->vk.ResetFences(sqtt->device->handle, 1, &sqtt->fence) != VK_SUCCESS)
      return REFUSE("a test packet did not reach the GPU");
   return true;
}

static bool
prepare_streams(struct sqtt *sqtt)
{
   struct device *device = sqtt->device;
   struct queue *queue = device->queues, *end = queue + device->queue_count;

   while (queue < end && !can_trace(queue->family))
      queue++;
   if (queue == end)
      return REFUSE("the device has no graphics or compute queue");

   struct injector injector;
   bool ready = injector_init(&injector, device, queue->family->index) ||
                REFUSE("the driver's write cursor was not found; try without other layers");

   /* Before the first packet runs: in another address space it would write who knows where. */
   ready = ready && (amd_gpu_address_is_taken(&sqtt->gpu, injector.target_address) ||
                     REFUSE("the driver does not share its address space with libdrm_amdgpu"));

   ready = ready && allocate_memory(sqtt) && build_streams(sqtt, &injector) &&
           check_injection(sqtt, &injector, queue);
   injector_finish(&injector);
   return ready;
}

/* Now, and not for each capture: RADV found that changing the pstate late hangs GPUs. */
static bool
claim_gpu(struct sqtt *sqtt)
{
   int error = amd_gpu_take_pstate(&sqtt->gpu);
   if (!amd_gpu_is_in_profiling_pstate(&sqtt->gpu))
      return REFUSE("the GPU is not in a profiling pstate (%s); write profile_peak to "
                    "power_dpm_force_performance_level",
                    error == -EBUSY ? "another program holds it"
                    : error         ? strerror(-error)
                                    : "the kernel did not apply it");

   error = amd_gpu_reserve_vmid(&sqtt->gpu);
   return !error || REFUSE("cannot reserve a VMID: %s; close other profilers", strerror(-error));
}

struct sqtt *
sqtt_create(struct device *device, const VkDeviceCreateInfo *info)
{
   if (!check_driver(device, info))
      return NULL;

   struct sqtt *sqtt = calloc(1, sizeof(*sqtt));
   struct streams *streams = calloc(device->family_count, sizeof(*streams));
   if (!sqtt || !streams) {
      gt_message(NO_CAPTURE "out of memory");
      free(sqtt);
      free(streams);
      return NULL;
   }

   sqtt->device = device;
   sqtt->streams = streams;
   sqtt->gpu.fd = -1;
   pthread_mutex_init(&sqtt->lock, NULL);
   if (open_gpu(sqtt) && prepare_streams(sqtt) && claim_gpu(sqtt))
      return sqtt;

   sqtt_destroy(sqtt);
   return NULL;
}

void
sqtt_destroy(struct sqtt *sqtt)
{
   if (!sqtt)
      return;

   struct device *device = sqtt->device;
   for (uint32_t i = 0; i < device->family_count; i++)
      device->vk.DestroyCommandPool(device->handle, sqtt->streams[i].pool, NULL);
   device->vk.DestroyFence(device->handle, sqtt->fence, NULL);

   amd_buffer_finish(&sqtt->memory);
   amd_buffer_finish(&sqtt->disarm_memory);
   amd_gpu_finish(&sqtt->gpu);
   pthread_mutex_destroy(&sqtt->lock);
   free(sqtt->streams);
   free(sqtt);
}
