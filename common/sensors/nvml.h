/* SPDX-License-Identifier: MIT */

/* NVIDIA's management library, which comes with its driver and is loaded when first needed. */
#pragma once

#include "sensors/sensors.h"

/* NULL if there is no library, or it does not know the GPU. */
void *nvml_find_device(const char *pci_address);
void nvml_read(void *device, struct sensor_reading *reading);
