/* SPDX-License-Identifier: MIT */
#include "top/screen.h"

#include <curses.h>
#include <unistd.h>
#include <wchar.h>

#include "output/content.h"
#include "tool.h"

#define MAX_OUTPUT_ROWS 6

static SCREEN *terminal;
static FILE *keyboard;

bool
screen_is_possible(void)
{
   return isatty(STDOUT_FILENO) && tcgetpgrp(STDOUT_FILENO) == getpgrp();
}

int
screen_open(void)
{
   /* Standard input may be the program's. */
   keyboard = fopen("/dev/tty", "re");
   terminal = keyboard ? newterm(NULL, stdout, keyboard) : NULL;
   if (!terminal || !tigetstr("cup")) {
      screen_close();
      return -1;
   }

   cbreak();
   noecho();
   nodelay(stdscr, TRUE);
   curs_set(0);
   return fileno(keyboard);
}

void
screen_close(void)
{
   if (terminal) {
      endwin();
      delscreen(terminal);
   }
   if (keyboard)
      fclose(keyboard);
   terminal = NULL;
   keyboard = NULL;
}

enum screen_request
screen_take_keys(void)
{
   enum screen_request request = SCREEN_NOTHING;

   for (int key; (key = getch()) != ERR;) {
      if (key == 'q' || key == 'Q')
         return SCREEN_QUIT;

      /* Any other key repairs what somebody else has written to the terminal. */
      clearok(stdscr, TRUE);
      request = SCREEN_REDRAW;
   }
   return request;
}

unsigned
screen_output_rows(void)
{
   return MIN2(LINES / 5, MAX_OUTPUT_ROWS);
}

/* The bytes of a printable line that fit into the terminal's width. */
static int
fitting_length(const char *line, int length)
{
   int fitting = 0, width = 0;
   wchar_t character;

   for (int size; (size = mbtowc(&character, line + fitting, length - fitting)) > 0 &&
                  (width += wcwidth(character)) <= COLS;)
      fitting += size;
   return fitting;
}

/* Draws from `row` up to `end_row`. In an update, the lines that are not indented are titles. */
static void
draw_lines(const char *text, int row, int end_row, bool has_titles)
{
   for (const char *end; row < end_row && (end = strchr(text, '\n')); text = end + 1) {
      attrset(has_titles && *text != ' ' ? A_BOLD : A_NORMAL);
      mvaddnstr(row++, 0, text, fitting_length(text, (int)(end - text)));
   }
}

static int
count_lines(const char *text)
{
   int count = 0;

   for (; text && *text; text++)
      count += *text == '\n';
   return count;
}

static char *
render(struct metered_second *second, const char *title, int rows)
{
   char *text = NULL;
   size_t size;
   FILE *out = open_memstream(&text, &size);

   need_memory(out);
   if (second) {
      update_print(second, title, (struct update_room){COLS, MAX2(rows, 1)}, out);
   } else {
      char *safe = text_for_terminal(title);
      fprintf(out, "%s: measuring\n", safe);
      free(safe);
   }
   need_memory(fclose(out) == 0);
   return text;
}

void
screen_draw(struct metered_second *second, const char *title, const char *output)
{
   const int output_rows = count_lines(output);
   const int output_top = LINES - 1 - output_rows;
   const int rows = output_rows ? output_top - 1 : MAX2(output_top, 1);
   char *text = render(second, title, rows);

   erase();
   if (output_rows) {
      draw_lines("Output\n", rows, output_top, true);
      draw_lines(output, output_top, LINES - 1, false);
   }
   draw_lines(output ? "q ends the program\n" : "q quits\n", LINES - 1, LINES, false);
   draw_lines(text, 0, rows, true);
   refresh();
   free(text);
}
