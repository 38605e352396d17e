/* SPDX-License-Identifier: MIT */

/* What a capture owns on the GPU: its buffer, and the command buffers that start and stop it. */
#include <amdgpu_drm.h>
#include <inttypes.h>
#include <string.h>

#include "clock/host.h"
#include "sqtt/private.h"

#define CHECK_VALUE 0x6f6b6179u

static uint64_t
times_address(const struct capture *capture)
{
   return capture->memory.address + AMD_SQTT_SPARE_OFFSET;
}

static bool
fit_memory(struct capture *capture, struct sqtt *sqtt)
{
   const uint64_t size = amd_sqtt_slot_offset(sqtt->slot_size, sqtt->chip->engine_count);

   if (capture->memory.data && capture->buffer.slot_size == sqtt->slot_size) {
      memset(capture->memory.data, 0, AMD_SQTT_PAGE);
      return true;
   }

   /* Tracing into system memory would distort the timing. */
   amd_buffer_finish(&capture->memory);
   const int error =
      amd_buffer_init(&capture->memory, &sqtt->claim->gpu, size, AMDGPU_GEM_DOMAIN_VRAM);
   if (error)
      return REFUSE("cannot allocate %" PRIu64 " MiB: %s; try a smaller --sqtt-buffer", size >> 20,
                    strerror(-error));

   capture->buffer = (struct amd_sqtt_buffer){
      .address = capture->memory.address,
      .slot_size = sqtt->slot_size,
      .data = capture->memory.data,
      .without_instructions = gt_trace_options()->sqtt_without_instructions,
   };
   return true;
}

/* A command buffer that holds the stream, or NULL. */
static VkCommandBuffer
build(const struct capture *capture, struct sqtt *sqtt, const struct pm4 *pm4)
{
   struct vulkan_device *device = sqtt->device;
   VkCommandBuffer commands =
      device_allocate_commands(device, capture->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);

   /* Not for one submit only: a stop is submitted again if the submit that held it failed. */
   return device_begin_commands(device, commands, 0) &&
                injector_write(&sqtt->injector, commands, pm4) &&
                device->vk.EndCommandBuffer(commands) == VK_SUCCESS
             ? commands
             : NULL;
}

static void
drop_commands(struct capture *capture, struct vulkan_device *device)
{
   device->vk.DestroyCommandPool(device->handle, capture->pool, NULL);
   device->vk.DestroyFence(device->handle, capture->fence, NULL);
}

bool
capture_prepare(struct capture *capture, struct sqtt *sqtt, const struct family *family,
                uint32_t serial)
{
   struct pm4 pm4;

   if (!fit_memory(capture, sqtt))
      return false;

   drop_commands(capture, sqtt->device);
   capture->pool = device_create_command_pool(sqtt->device, family->index, NULL);
   capture->fence = device_create_fence(sqtt->device);
   capture->serial = serial;

   sqtt_stream_init(&pm4, sqtt, family);
   amd_sqtt_start(&pm4, &capture->buffer);
   pm4_timestamp_now(&pm4, times_address(capture) + offsetof(struct capture_times, started));
   pm4_write_memory(&pm4, sqtt->claim->progress_address, serial);
   capture->start = build(capture, sqtt, &pm4);

   sqtt_stream_init(&pm4, sqtt, family);
   amd_sqtt_stop(&pm4, &capture->buffer);
   pm4_timestamp_now(&pm4, times_address(capture) + offsetof(struct capture_times, stopped));
   pm4_write_memory(&pm4, sqtt->claim->progress_address, serial + 1);
   capture->stop = build(capture, sqtt, &pm4);

   return (capture->fence && capture->start && capture->stop) ||
          REFUSE("the streams could not be written into the driver's command buffers");
}

void
capture_finish(struct capture *capture, struct sqtt *sqtt)
{
   capture_forget(capture);
   drop_commands(capture, sqtt->device);
   amd_buffer_finish(&capture->memory);
}

bool
capture_submit(struct capture *capture, struct vulkan_queue *queue, VkCommandBuffer commands)
{
   const VkSubmitInfo batch = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
      .commandBufferCount = 1,
      .pCommandBuffers = &commands,
   };
   return queue->device->vk.QueueSubmit(queue->handle, commands ? 1 : 0, &batch, capture->fence) ==
          VK_SUCCESS;
}

bool
capture_wait(struct capture *capture, struct vulkan_device *device)
{
   return device->vk.WaitForFences(device->handle, 1, &capture->fence, VK_TRUE, AMD_PATIENCE) ==
          VK_SUCCESS;
}

bool
capture_check(struct capture *capture, struct sqtt *sqtt, struct vulkan_queue *queue)
{
   struct pm4 pm4;

   sqtt_stream_init(&pm4, sqtt, queue->family);
   pm4_write_memory(&pm4, times_address(capture), CHECK_VALUE);

   VkCommandBuffer commands = build(capture, sqtt, &pm4);
   return (commands && capture_submit(capture, queue, commands) &&
           capture_wait(capture, sqtt->device) && capture_times(capture)->started == CHECK_VALUE) ||
          REFUSE("a test packet did not reach the GPU");
}
