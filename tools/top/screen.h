/* SPDX-License-Identifier: MIT */

/* The terminal, taken over with ncurses. There is one. */
#pragma once

#include "top/update.h"

enum screen_request {
   SCREEN_NOTHING,
   SCREEN_REDRAW,
   SCREEN_QUIT,
};

/* Whether stdout is a terminal that we are in the foreground of, and that can place its cursor. */
bool screen_is_possible(void);

/* Returns the descriptor on which keys arrive, or -1 if the terminal cannot be used after all. */
int screen_open(void);
void screen_close(void);

/* Takes the keys that have been pressed, and any change of size. */
enum screen_request screen_take_keys(void);

/* How many lines of the program's output fit. */
unsigned screen_output_rows(void);

/* `second` is NULL before the first one has passed. `output` is printable lines, or NULL. */
void screen_draw(struct metered_second *second, const char *title, const char *output);
