/* SPDX-License-Identifier: MIT */

/* A line on stderr that says how far long work has come. Only a terminal gets it. */
#pragma once

#include <stdint.h>

void progress_enable(void);

/* Adds to the bytes that are to be done, which may stay 0 for "not known". `verb` must last. */
void progress_expect(const char *verb, uint64_t size);

/* Thread safe. */
void progress_advance(uint64_t size);

/* Takes the line away, and starts from nothing again. */
void progress_end(void);
