/* SPDX-License-Identifier: MIT */

/*
 * The checks when a device is created. A wrong stream hangs the GPU, so each
 * step refuses on the least doubt.
 */
#include <amdgpu_drm.h>
#include <string.h>

#include "sqtt/marks.h"
#include "sqtt/private.h"
#include "sqtt/sqtt.h"

static bool
drivers_own_trace_is_on(void)
{
   const char *modes = getenv("MESA_VK_TRACE");
   return (modes && strstr(modes, "rgp")) || getenv("RADV_THREAD_TRACE") ||
          getenv("RADV_THREAD_TRACE_TRIGGER");
}

static bool
check_driver(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   if (device->driver != VK_DRIVER_ID_MESA_RADV)
      return REFUSE("it needs an AMD GPU with Mesa's RADV, and this device is %s",
                    device->gpu.name);
   if (!device->extras.usable[EXTRA_BUFFER_MARKER])
      return REFUSE("VK_AMD_buffer_marker could not be enabled");
   if (!device->clock->is_calibrated)
      return REFUSE("VK_EXT_calibrated_timestamps could not be enabled");
   if (device->is_group)
      return REFUSE("the device is a group of GPUs");
   if (drivers_own_trace_is_on())
      return REFUSE("RADV's own capture is on; unset MESA_VK_TRACE and RADV_THREAD_TRACE*");
   if (names_hold(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                  VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME))
      return REFUSE("the program enables VK_KHR_performance_query, which uses the same registers; "
                    "run it without its counters");
   return true;
}

static bool
open_gpu(struct sqtt *sqtt)
{
   struct vulkan_device *device = sqtt->device;
   VkPhysicalDeviceDrmPropertiesEXT drm = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT,
   };

   physical_device_query(device->instance, device->physical,
                         VK_EXT_PHYSICAL_DEVICE_DRM_EXTENSION_NAME, &drm);
   if (!drm.hasRender)
      return REFUSE("the driver names no render node");

   sqtt->claim = claim_open(drm.renderMinor);
   if (sqtt->claim)
      sqtt->chip = &sqtt->claim->gpu.chip;
   return sqtt->claim;
}

static bool
check_injection(struct sqtt *sqtt)
{
   struct vulkan_device *device = sqtt->device;
   struct capture *capture = &sqtt->captures[0];
   struct vulkan_queue *queue = device->queues, *end = queue + device->queue_count;

   while (queue < end && !sqtt_can_trace(queue->family))
      queue++;
   if (queue == end)
      return REFUSE("the device has no graphics or compute queue");
   if (!injector_init(&sqtt->injector, device))
      return REFUSE("the driver's write cursor was not found; try without other layers");

   /* Before the first packet runs: in another address space it would write who knows where. */
   if (!amd_gpu_address_is_taken(&sqtt->claim->gpu, sqtt->injector.target_address))
      return REFUSE("the driver does not share its address space with libdrm_amdgpu");

   counters_choose(sqtt);
   return capture_prepare(capture, sqtt, queue->family, 1) && capture_check(capture, sqtt, queue);
}

/* Memory that raw packets can write to in any job. */
static void *
allocate_raw(struct vulkan_device *device, uint64_t size, uint64_t *address)
{
   struct sqtt *sqtt = sqtt_of(device);
   struct amd_buffer buffer;
   const int error = amd_buffer_init(&buffer, &sqtt->claim->gpu, size, AMDGPU_GEM_DOMAIN_GTT);

   pthread_mutex_lock(&sqtt->lock);
   if (error || !gt_array_push(&sqtt->allocations, buffer))
      amd_buffer_finish(&buffer);
   pthread_mutex_unlock(&sqtt->lock);

   *address = buffer.address;
   return buffer.data;
}

static void
destroy(struct vulkan_device *device)
{
   struct sqtt *sqtt = sqtt_of(device);

   if (device->below)
      device->vk = sqtt->unmarked;
   device->below = NULL;

   for (unsigned i = 0; i < MAX_CAPTURES; i++)
      capture_finish(&sqtt->captures[i], sqtt);
   gt_array_foreach(buffer, &sqtt->allocations)
      amd_buffer_finish(buffer);
   gt_array_finish(&sqtt->allocations);

   code_table_finish(&sqtt->code);
   injector_finish(&sqtt->injector);
   claim_close(sqtt->claim);
   pthread_mutex_destroy(&sqtt->lock);
   pthread_mutex_destroy(&sqtt->disarm_lock);
   free(sqtt->queues);
   free(sqtt);
   device->state[INSTRUMENT_THREAD_TRACE] = NULL;
}

static bool
create(struct vulkan_device *device, const VkDeviceCreateInfo *info)
{
   if (!check_driver(device, info))
      return false;

   struct sqtt *sqtt = calloc(1, sizeof(*sqtt));
   struct sqtt_queue *queues = calloc(device->queue_count + 1, sizeof(*queues));
   if (!sqtt || !queues) {
      gt_message(GT_NO_CAPTURE "out of memory");
      free(sqtt);
      free(queues);
      return false;
   }

   device->state[INSTRUMENT_THREAD_TRACE] = sqtt;
   sqtt->device = device;
   sqtt->queues = queues;
   sqtt->slot_size = gt_trace_options()->sqtt_buffer_size;
   pthread_mutex_init(&sqtt->lock, NULL);
   pthread_mutex_init(&sqtt->disarm_lock, NULL);
   if (!open_gpu(sqtt) || !check_injection(sqtt) || !claim_take(sqtt->claim)) {
      destroy(device);
      return false;
   }

   if (!sqtt->injector.pending_flush)
      gt_record_note("with this driver, thread-trace markers may keep barriers from being merged");

   gt_debug("%s: raw packets time whole command buffers only, since timestamps would drain the GPU",
            device->gpu.name);
   device->detail = GT_DETAIL_SUBMIT;

   /* RADV gives statistics unasked, which spares its cache. A validating layer would insist. */
   if (device->has_layer_below && device->extras.usable[EXTRA_PIPELINE_EXECUTABLES])
      device->added_pipeline_flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;

   for (uint32_t i = 0; i < device->queue_count; i++)
      device->queues[i].readback.allocate_raw = allocate_raw;

   sqtt->unmarked = device->vk;
   device->below = &sqtt->unmarked;
   marks_install(&device->vk);
   return true;
}

static bool
is_asked_for(const struct gt_options *options)
{
   return options->sqtt;
}

const struct instrument sqtt_instrument = {
   .name = "thread traces",
   .is_asked_for = is_asked_for,
   .extras = 1u << EXTRA_BUFFER_MARKER | 1u << EXTRA_PIPELINE_EXECUTABLES,

   .device_created = create,
   .device_ending = sqtt_finish_captures,
   .device_destroyed = destroy,

   .buffer_begun = marks_begin,
   .recording_released = marks_destroy,
   .execution_consumed = sqtt_consume,

   .buffer_submitted = sqtt_follow_labels,
   .submit_begun = sqtt_before_submit,
   .plan_batch = sqtt_plan,
   .submit_ended = sqtt_after_submit,
   .queue_label = sqtt_queue_label,
   .before_idle_wait = sqtt_stop_if_due,
   .before_present = sqtt_before_present,

   .poll = sqtt_poll,
   .before_replay = sqtt_pick_captures,
   .execution_replayed = sqtt_note_execution,
   .after_replay = sqtt_write_captures,
};
