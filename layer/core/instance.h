/* SPDX-License-Identifier: MIT */
#pragma once

#include "core/api_tables.h"

struct vulkan_instance {
   VkInstance handle;
   struct instance_table vk; /* the next layer's */
   uint32_t api_version;
   bool traced;
   bool has_properties2;

   uint64_t key;
   struct vulkan_instance *next;
};

/* From an instance or one of its physical devices. */
struct vulkan_instance *instance_of(const void *handle);

void instance_register(struct vulkan_instance *instance);

/* Returns what instance_of() did. */
struct vulkan_instance *instance_unregister(VkInstance handle);
