/* SPDX-License-Identifier: MIT */

/* The flags with which `report` and `diff` choose a view, and the printing of their documents. */
#pragma once

#include <getopt.h>

#include "output/document.h"
#include "util/array.h"

enum printer_view {
   VIEW_TEXT,
   VIEW_JSON,
   VIEW_CSV,
   VIEW_HTML,
   VIEW_MARKDOWN,
};

/* All zeroes prints text. */
struct printer {
   enum printer_view view;
   const char *page;         /* the file for HTML */
   const char *table, *sort; /* or NULL */
   bool reverse;
   uint32_t top; /* 0: the view's default */

   GT_ARRAY(struct document *) documents;
};

/* clang-format off */
#define PRINTER_FLAGS                                                                              \
   {"json", no_argument, NULL, 'J'},                                                               \
   {"markdown", no_argument, NULL, 'M'},                                                           \
   {"csv", no_argument, NULL, 'C'},                                                                \
   {"html", required_argument, NULL, 'H'},                                                         \
   {"table", required_argument, NULL, 'T'},                                                        \
   {"sort", required_argument, NULL, 'S'},                                                         \
   {"reverse", no_argument, NULL, 'R'},                                                            \
   {"top", required_argument, NULL, 'N'}
/* clang-format on */

/* Takes the code of one of those. False for a bad value, after a message, and for other codes. */
bool printer_set(struct printer *printer, int code, const char *value);
void printer_print_flags(void);

/* Whether the flags agree, and the page may be written. False after a message. */
bool printer_check(const struct printer *printer);

/* Takes the document. */
void printer_add(struct printer *printer, struct document *document);

/*
 * Prints the documents; in JSON as a list if `is_list`. The inputs are never
 * replaced. False after a message.
 */
bool printer_print(struct printer *printer, bool is_list, char *const *inputs, int input_count);

void printer_finish(struct printer *printer);
