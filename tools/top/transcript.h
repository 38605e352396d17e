/* SPDX-License-Identifier: MIT */

/*
 * Stands in for the terminal while the screen has it. The program writes to a pseudo-terminal, so
 * it buffers as it would on the real one. Its output waits in a file until the terminal is free
 * again.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct transcript {
   int master, slave;
   FILE *held; /* NULL once the terminal is free */
};

/* False after a message. */
bool transcript_init(struct transcript *transcript);
void transcript_finish(struct transcript *transcript);

/* Takes some of what the program has written, without waiting. Returns whether there was any. */
bool transcript_take(struct transcript *transcript);

/* Writes what has been held to stdout, where all later output then goes at once. */
void transcript_release(struct transcript *transcript);

/* The last lines, allocated, as text that the locale can print. Each ends in a newline. */
char *transcript_last_lines(const struct transcript *transcript, unsigned count);
