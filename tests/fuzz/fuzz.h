/* SPDX-License-Identifier: MIT */

/* NAME.c is a libFuzzer target, and seeds() in NAME.py yields the inputs that it starts from. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
