/* SPDX-License-Identifier: MIT */

/*
 * The transfers whose size is known from the call and from an image's format,
 * and the barriers that wait for them.
 */
#include "core/formats.h"
#include "hooks/hooks.h"
#include "recording/commands.h"

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateImage(VkDevice handle, const VkImageCreateInfo *info,
                 const VkAllocationCallbacks *allocator, VkImage *image)
{
   struct vulkan_device *device = device_of(handle);
   const VkResult result = device->vk.CreateImage(handle, info, allocator, image);
   const VkImageUsageFlags transfers =
      VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

   struct object *object = result == VK_SUCCESS && (info->usage & transfers)
                              ? object_add(&device->objects, OBJECT_IMAGE, (uint64_t)*image, 1)
                              : NULL;
   if (object)
      object->words[0] = info->format;
   return result;
}

/* 0 where it is not known, as for a swapchain's image. */
static uint64_t
image_bytes(VkCommandBuffer handle, VkImage image, const VkImageSubresourceLayers *part,
            VkExtent3D extent)
{
   const struct object *object =
      object_find(&device_of(handle)->objects, OBJECT_IMAGE, (uint64_t)image);
   if (!object || !object->word_count || part->layerCount == VK_REMAINING_ARRAY_LAYERS)
      return 0;

   const VkFormat format = object->words[0];
   const VkImageAspectFlags aspects = part->aspectMask;
   const struct format_block block =
      format_block(format, aspects & VK_IMAGE_ASPECT_PLANE_2_BIT   ? 2
                           : aspects & VK_IMAGE_ASPECT_PLANE_1_BIT ? 1
                                                                   : 0);
   uint64_t bytes = block.bytes;

   /* These are copied apart, and 24 bits of depth take four bytes. */
   if (aspects & (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT))
      bytes = (aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? (block.bytes < 4 ? 2 : 4) : 0) +
              !!(aspects & VK_IMAGE_ASPECT_STENCIL_BIT);

   return bytes * DIV_ROUND_UP(extent.width, block.width) *
          DIV_ROUND_UP(extent.height, block.height) * DIV_ROUND_UP(extent.depth, block.depth) *
          part->layerCount;
}

/*
 * RADV gives a buffer transfer to CP DMA if it is small, unaligned or in system
 * memory; the rules change between releases. No timestamp waits for CP DMA. The
 * next barrier that names transfers does, so what is left of the time shows there.
 */
static void
admit_dma(struct command_buffer *buffer, struct entry *entry)
{
   if (!entry || buffer->device->driver != VK_DRIVER_ID_MESA_RADV ||
       !buffer->pool->family->can_copy)
      return;

   entry->approximate = buffer->at.dma_is_busy = true;
   GT_NOTE_ONCE("RADV may copy, fill and update buffers with CP DMA, which no timestamp waits for: "
                "they can take longer than they are shown to");
}

static void
add_barrier(struct command_buffer *buffer, VkPipelineStageFlags2 waits_for)
{
   const VkPipelineStageFlags2 transfers =
      VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_CLEAR_BIT |
      VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT |
      VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
   const bool waits_for_dma = buffer->at.dma_is_busy && (waits_for & transfers);

   command_untimed(buffer, waits_for_dma ? GAP_WORK : GAP_BRIEF);
   if (waits_for_dma)
      buffer->at.dma_is_busy = false;
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags from, VkPipelineStageFlags to,
                        VkDependencyFlags flags, uint32_t memory_count,
                        const VkMemoryBarrier *memory, uint32_t buffer_count,
                        const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                        const VkImageMemoryBarrier *images)
{
   struct command_buffer *buffer = command_buffer_of(handle);

   add_barrier(buffer, from);
   buffer->device->vk.CmdPipelineBarrier(handle, from, to, flags, memory_count, memory,
                                         buffer_count, buffers, image_count, images);
}

static VkPipelineStageFlags2
source_stages(const VkDependencyInfo *info)
{
   VkPipelineStageFlags2 stages = 0;

   for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
      stages |= info->pMemoryBarriers[i].srcStageMask;
   for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
      stages |= info->pBufferMemoryBarriers[i].srcStageMask;
   for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++)
      stages |= info->pImageMemoryBarriers[i].srcStageMask;
   return stages;
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info)
{
   struct command_buffer *buffer = command_buffer_of(handle);

   add_barrier(buffer, buffer->at.dma_is_busy ? source_stages(info) : 0);
   buffer->device->vk.CmdPipelineBarrier2(handle, info);
}

/* A hook's body. `size` is that of `region`, which is each of the regions in turn. */
#define TRANSFER(name, regions, count, size, ...)                                                  \
   struct command_buffer *buffer = command_buffer_of(handle);                                      \
   struct entry *entry =                                                                           \
      command_begin(buffer, GT_STAGE_TRANSFER, BIND_NONE, GT_STATIC_NAME("vk" #name));             \
   buffer->device->vk.name(handle, __VA_ARGS__);                                                   \
   for (__typeof__(*(regions)) *region = (regions); entry && region < (regions) + (count);         \
        region++)                                                                                  \
      entry->command.bytes += (size);                                                              \
   command_end(buffer, entry)

#define BUFFER_IMAGE_BYTES(image)                                                                  \
   image_bytes(handle, image, &region->imageSubresource, region->imageExtent)
#define IMAGE_BYTES(image) image_bytes(handle, image, &region->srcSubresource, region->extent)

VKAPI_ATTR void VKAPI_CALL
hook_CmdFillBuffer(VkCommandBuffer handle, VkBuffer to, VkDeviceSize offset, VkDeviceSize size,
                   uint32_t value)
{
   TRANSFER(CmdFillBuffer, &size, size != VK_WHOLE_SIZE, *region, to, offset, size, value);
   admit_dma(buffer, entry);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdUpdateBuffer(VkCommandBuffer handle, VkBuffer to, VkDeviceSize offset, VkDeviceSize size,
                     const void *data)
{
   TRANSFER(CmdUpdateBuffer, &size, 1, *region, to, offset, size, data);
   admit_dma(buffer, entry);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdCopyBuffer(VkCommandBuffer handle, VkBuffer from, VkBuffer to, uint32_t count,
                   const VkBufferCopy *regions)
{
   TRANSFER(CmdCopyBuffer, regions, count, region->size, from, to, count, regions);
   admit_dma(buffer, entry);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdCopyBuffer2(VkCommandBuffer handle, const VkCopyBufferInfo2 *info)
{
   TRANSFER(CmdCopyBuffer2, info->pRegions, info->regionCount, region->size, info);
   admit_dma(buffer, entry);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdCopyBufferToImage(VkCommandBuffer handle, VkBuffer from, VkImage to, VkImageLayout layout,
                          uint32_t count, const VkBufferImageCopy *regions)
{
   TRANSFER(CmdCopyBufferToImage, regions, count, BUFFER_IMAGE_BYTES(to), from, to, layout, count,
            regions);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdCopyBufferToImage2(VkCommandBuffer handle, const VkCopyBufferToImageInfo2 *info)
{
   TRANSFER(CmdCopyBufferToImage2, info->pRegions, info->regionCount,
            BUFFER_IMAGE_BYTES(info->dstImage), info);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdCopyImageToBuffer(VkCommandBuffer handle, VkImage from, VkImageLayout layout, VkBuffer to,
                          uint32_t count, const VkBufferImageCopy *regions)
{
   TRANSFER(CmdCopyImageToBuffer, regions, count, BUFFER_IMAGE_BYTES(from), from, layout, to, count,
            regions);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdCopyImageToBuffer2(VkCommandBuffer handle, const VkCopyImageToBufferInfo2 *info)
{
   TRANSFER(CmdCopyImageToBuffer2, info->pRegions, info->regionCount,
            BUFFER_IMAGE_BYTES(info->srcImage), info);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdCopyImage(VkCommandBuffer handle, VkImage from, VkImageLayout from_layout, VkImage to,
                  VkImageLayout to_layout, uint32_t count, const VkImageCopy *regions)
{
   TRANSFER(CmdCopyImage, regions, count, IMAGE_BYTES(from), from, from_layout, to, to_layout,
            count, regions);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdCopyImage2(VkCommandBuffer handle, const VkCopyImageInfo2 *info)
{
   TRANSFER(CmdCopyImage2, info->pRegions, info->regionCount, IMAGE_BYTES(info->srcImage), info);
}
