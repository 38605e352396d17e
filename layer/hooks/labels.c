/* SPDX-License-Identifier: MIT */

/* Debug labels, in command buffers and on queues. */
#include "hooks/hooks.h"
#include "recording/commands.h"
#include "timing/queue.h"

VKAPI_ATTR void VKAPI_CALL
hook_CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   command_begin_label(buffer, label->pLabelName);
   buffer->device->vk.CmdBeginDebugUtilsLabelEXT(handle, label);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   buffer->device->vk.CmdEndDebugUtilsLabelEXT(handle);
   command_end_label(buffer);
}

/* The loader asks the instance for this one, and so would go round what an instrument put below us.
 */
VKAPI_ATTR void VKAPI_CALL
hook_CmdInsertDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label)
{
   device_of(handle)->vk.CmdInsertDebugUtilsLabelEXT(handle, label);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdDebugMarkerBeginEXT(VkCommandBuffer handle, const VkDebugMarkerMarkerInfoEXT *marker)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   command_begin_label(buffer, marker->pMarkerName);
   buffer->device->vk.CmdDebugMarkerBeginEXT(handle, marker);
}

VKAPI_ATTR void VKAPI_CALL
hook_CmdDebugMarkerEndEXT(VkCommandBuffer handle)
{
   struct command_buffer *buffer = command_buffer_of(handle);
   buffer->device->vk.CmdDebugMarkerEndEXT(handle);
   command_end_label(buffer);
}

/* The loader takes these from the instance, so they also see devices that are not traced. */
static void
label_queue(VkQueue handle, const char *text)
{
   struct vulkan_queue *queue = queue_of(handle);
   if (!queue)
      return;

   pthread_mutex_lock(&queue->lock);
   instruments_call(queue->device, queue_label, queue, text);
   queue_publish_label(queue, text);
   pthread_mutex_unlock(&queue->lock);
}

VKAPI_ATTR void VKAPI_CALL
hook_QueueBeginDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
   label_queue(handle, label->pLabelName ? label->pLabelName : "");
   device_of(handle)->vk.QueueBeginDebugUtilsLabelEXT(handle, label);
}

VKAPI_ATTR void VKAPI_CALL
hook_QueueEndDebugUtilsLabelEXT(VkQueue handle)
{
   label_queue(handle, NULL);
   device_of(handle)->vk.QueueEndDebugUtilsLabelEXT(handle);
}
