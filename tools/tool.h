/* SPDX-License-Identifier: MIT */

/* The gputap command. Unlike the layers, it gives up when memory runs out. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/need.h"
#include "util/text.h"

#define EXIT_FINDING 1

/* Each takes the arguments from its own name on, and returns the exit status. */
int run_record(int argc, char **argv);
int run_top(int argc, char **argv);
int run_report(int argc, char **argv);
int run_diff(int argc, char **argv);
int run_bench(int argc, char **argv);
int run_export(int argc, char **argv);
int run_decode(int argc, char **argv);
int run_doctor(int argc, char **argv);

/* Says what getopt_long() did not like. Its option string must start with ':'. */
int bad_option(char **argv, int getopt_result);

/* An allocated string. */
char *format(const char *format, ...) GT_PRINTF(1, 2) __attribute__((returns_nonnull));
char *format_list(const char *format, va_list arguments) GT_PRINTF(1, 0)
   __attribute__((returns_nonnull));

/* Zeroed memory. */
void *allocate(size_t size) __attribute__((returns_nonnull));

/* Lengthens an allocated list in a string, with the separator unless the list is empty. */
void append(char **list, const char *separator, const char *item_format, ...) GT_PRINTF(3, 4);

/* The nearest count, for any real that is not negative. */
static inline uint64_t
to_count(double real)
{
   return real < 0x1p64 ? (uint64_t)(real + 0.5) : UINT64_MAX;
}

/* A sum that stops at the largest count. Files can hold any numbers. */
static inline uint64_t
add_counts(uint64_t a, uint64_t b)
{
   return a + b < a ? UINT64_MAX : a + b;
}

/* A difference that stops at 0. */
static inline uint64_t
excess_of(uint64_t a, uint64_t over)
{
   return a > over ? a - over : 0;
}

/* For a rising order. */
static inline int
order_of(uint64_t a, uint64_t b)
{
   return (a > b) - (a < b);
}

/* qsort() for a GT_ARRAY, whose items are NULL while it is empty. */
#define SORT_ARRAY(array, compare)                                                                 \
   ((array)->count                                                                                 \
       ? qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare)       \
       : (void)0)
