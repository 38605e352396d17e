/* SPDX-License-Identifier: MIT */

/* The formats of a document. In all of them, text from a program stays text. */
#pragma once

#include <stdio.h>

#include "output/document.h"

#define ALL_ROWS UINT32_MAX

/* Each prints at most `max_rows` of a table. */
void document_print_text(const struct document *document, FILE *out, uint32_t max_rows);
void document_print_json(const struct document *document, FILE *out, uint32_t max_rows);

/* The table with this key, or the first for NULL. NULL, after a message, if there is none. */
struct table *document_find_table(const struct document *document, const char *key);

/* The first column is `file`. */
void table_print_csv_header(const struct table *table, FILE *out);
void table_print_csv(const struct table *table, const char *file, FILE *out, uint32_t max_rows);
