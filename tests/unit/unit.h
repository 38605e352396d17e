/* SPDX-License-Identifier: MIT */
#pragma once

/* cmocka needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state)

/* The same numbers in every run. */
static inline uint32_t
random_below(uint32_t limit)
{
   static uint64_t seed = 1;
   seed = seed * 6364136223846793005ull + 1442695040888963407ull;
   return (seed >> 32) % limit;
}
