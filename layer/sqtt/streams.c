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

/* The counters' ring is one more slot, after the engines'. */
static bool
allocate_memory(struct capture *capture, struct sqtt *sqtt)
{
   const uint64_t ring = amd_sqtt_slot_offset(sqtt->slot_size, sqtt->chip->engine_count);
   const uint64_t size = ring + (sqtt->samples_counters ? sqtt->slot_size : 0);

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
   if (sqtt->samples_counters)
      capture->buffer.counters = (struct amd_spm_ring){
         .layout = &sqtt->counter_layout,
         .address = capture->memory.address + ring,
         .size = sqtt->slot_size,
         .data = (char *)capture->memory.data + ring,
      };
   return true;
}

static bool
fit_memory(struct capture *capture, struct sqtt *sqtt)
{
   if (!capture->memory.data || capture->buffer.slot_size != sqtt->slot_size)
      return allocate_memory(capture, sqtt);

   memset(capture->memory.data, 0, AMD_SQTT_PAGE);
   if (capture->buffer.counters.layout)
      amd_spm_clear(&capture->buffer.counters);
   return true;
}

/* A command buffer of ours, which holds nothing but a stream of any length. */
struct stream_builder {
   struct pm4 pm4;
   struct sqtt *sqtt;
   VkCommandBuffer commands; /* NULL after a failure */
};

static void
inject(struct pm4 *pm4)
{
   struct stream_builder *builder = container_of(pm4, struct stream_builder, pm4);

   if (builder->commands && !injector_write(&builder->sqtt->injector, builder->commands, pm4))
      builder->commands = NULL;
}

static struct pm4 *
begin_stream(struct stream_builder *builder, const struct capture *capture, struct sqtt *sqtt,
             const struct family *family)
{
   VkCommandBuffer commands =
      device_allocate_commands(sqtt->device, capture->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);

   /* Not for one submit only: a stop is submitted again if the submit that held it failed. */
   builder->commands = device_begin_commands(sqtt->device, commands, 0) ? commands : NULL;
   builder->sqtt = sqtt;
   sqtt_stream_init(&builder->pm4, sqtt, family);
   builder->pm4.spill = inject;
   return &builder->pm4;
}

/* NULL unless it holds the whole stream. */
static VkCommandBuffer
end_stream(struct stream_builder *builder)
{
   const struct vulkan_device *device = builder->sqtt->device;

   inject(&builder->pm4);
   return builder->commands && device->vk.EndCommandBuffer(builder->commands) == VK_SUCCESS
             ? builder->commands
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
   struct stream_builder builder;

   if (!fit_memory(capture, sqtt))
      return false;

   drop_commands(capture, sqtt->device);
   capture->pool = device_create_command_pool(sqtt->device, family->index, NULL);
   capture->fence = device_create_fence(sqtt->device);
   capture->serial = serial;

   struct pm4 *pm4 = begin_stream(&builder, capture, sqtt, family);
   amd_sqtt_start(pm4, &capture->buffer);
   pm4_timestamp_now(pm4, times_address(capture) + offsetof(struct capture_times, started));
   pm4_write_memory(pm4, sqtt->claim->progress_address, serial);
   capture->start = end_stream(&builder);

   pm4 = begin_stream(&builder, capture, sqtt, family);
   amd_sqtt_stop(pm4, &capture->buffer);
   pm4_timestamp_now(pm4, times_address(capture) + offsetof(struct capture_times, stopped));
   pm4_write_memory(pm4, sqtt->claim->progress_address, serial + 1);
   capture->stop = end_stream(&builder);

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
   struct stream_builder builder;
   struct pm4 *pm4 = begin_stream(&builder, capture, sqtt, queue->family);

   pm4_write_memory(pm4, times_address(capture), CHECK_VALUE);

   VkCommandBuffer commands = end_stream(&builder);
   return (commands && capture_submit(capture, queue, commands) &&
           capture_wait(capture, sqtt->device) && capture_times(capture)->started == CHECK_VALUE) ||
          REFUSE("a test packet did not reach the GPU");
}
