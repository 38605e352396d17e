/* SPDX-License-Identifier: MIT */

/* The loader's side of the layer: finding our hooks, and the next layer's functions. */
#pragma once

#include "device.h"

void instance_load_table(struct instance *instance, PFN_vkGetInstanceProcAddr next);
void device_load_table(struct device *device, PFN_vkGetDeviceProcAddr next);

/* The loader's structure for `function` in the chain of an instance's or device's create info. */
void *loader_info(const void *chain, VkStructureType type, VkLayerFunction function);
