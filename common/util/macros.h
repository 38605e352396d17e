/* SPDX-License-Identifier: MIT */
#pragma once

#include <assert.h> /* only a build with tests checks */
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN2(a, b) ((a) < (b) ? (a) : (b))
#define MAX2(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN2(MAX2(value, low), high)
#define DIV_ROUND_UP(value, step) (((value) + (step)-1) / (step))
#define ALIGN_UP(value, step) (DIV_ROUND_UP(value, step) * (step))

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define GT_INLINE inline __attribute__((always_inline))
#define GT_COLD __attribute__((cold, noinline))
#define GT_EXPORT __attribute__((visibility("default")))
#define GT_PRINTF(string, first) __attribute__((format(printf, string, first)))
