/* SPDX-License-Identifier: MIT */

/* One second, as tables of text. */
#pragma once

#include <stdio.h>

#include "top/meter.h"

/* In characters. All zeroes is no limit. */
struct update_room {
   int columns, rows;
};

/* Sorts the second's rows. It leaves out columns and rows that have no room, but cuts no line. */
void update_print(struct metered_second *second, const char *title, struct update_room room,
                  FILE *out);
