/* SPDX-License-Identifier: MIT */
#pragma once

#include "dispatch_tables.h"

struct instance {
   VkInstance handle;
   struct instance_table vk; /* the next layer's */
   uint32_t api_version;
   bool traced;
   bool has_properties2;

   uint64_t key;
   struct instance *next;
};

/* From an instance or one of its physical devices. */
struct instance *instance_of(const void *handle);
