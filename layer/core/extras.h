/* SPDX-License-Identifier: MIT */

/* What the layer enables on a device for its own use, and keeps from the program. */
#pragma once

#include "core/chain.h"
#include "core/instance.h"

#define MAX_QUEUE_INFOS 16
#define MAX_FAMILY_QUEUES 32

enum extra {
   EXTRA_HOST_QUERY_RESET,
   EXTRA_CALIBRATION_EXT,
   EXTRA_CALIBRATION_KHR,
   EXTRA_EXTERNAL_MEMORY,
   EXTRA_HOST_MEMORY,
   EXTRA_DEVICE_FAULT,

   /* Optional. */
   EXTRA_BUFFER_MARKER,
   EXTRA_PIPELINE_EXECUTABLES,
   EXTRA_COUNT,
};

/* Beside the bits of those: a feature that needs no extension. */
#define WANTS_PIPELINE_STATISTICS (1u << EXTRA_COUNT)

struct extras {
   /*
    * By a tool below us. These answer vkMapMemory with a copy that they update when
    * they see fit, so our results go to memory that we import and never map.
    */
   bool is_captured;

   bool has_pipeline_statistics;
   bool usable[EXTRA_COUNT];
   bool added[EXTRA_COUNT]; /* the program did not ask for the extension */

   /* A bit for each VkDeviceQueueCreateInfo that got one more queue, to probe the clock on. */
   uint32_t private_queues;
};

/* The program's create info with the extras added. Points into itself, so it cannot be moved. */
struct extras_request {
   VkDeviceCreateInfo info;
   struct extras extras;
   bool has_failed; /* to add one that the device has */

   const char **names;
   chain_storage storage, executables_storage, fault_storage, features_storage;
   VkDeviceQueueCreateInfo queues[MAX_QUEUE_INFOS];
   float priorities[MAX_QUEUE_INFOS][MAX_FAMILY_QUEUES];
   VkPhysicalDeviceHostQueryResetFeatures host_query_reset;
   VkPhysicalDeviceFeatures features;
   VkPhysicalDeviceFaultFeaturesEXT fault;
   VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables;
};

/* `wanted` has a bit for each of the optional ones that an instrument would use. */
void extras_request_init(struct extras_request *request, const struct vulkan_instance *instance,
                         VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                         bool has_layer_below, uint32_t wanted);
void extras_request_finish(struct extras_request *request);

static inline bool
is_lavapipe(const VkPhysicalDeviceProperties *properties)
{
   return properties->vendorID == VK_VENDOR_ID_MESA &&
          properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

/* How many queues of a family the create info asks for. */
uint32_t queues_taken(const VkDeviceCreateInfo *info, uint32_t family);

void extras_log(const struct extras *extras, const char *device_name);

/* Whether this function exists only because of an added extension. */
bool extras_hide(const struct extras *extras, const char *function);

/* Fills in one structure that extends the device's properties, if it has the extension. */
bool physical_device_query(const struct vulkan_instance *instance, VkPhysicalDevice physical,
                           const char *extension, void *structure);
