/* SPDX-License-Identifier: MIT */

/* The formats of a document. In all of them, text from a program stays text. */
#pragma once

#include <stdio.h>

#include "output/document.h"

#define ALL_ROWS UINT32_MAX

/* Each prints at most `max_rows` of a table. */
void document_print_text(const struct document *document, FILE *out, uint32_t max_rows);
void document_print_markdown(const struct document *document, FILE *out, uint32_t max_rows);

/* False, after a message, if a table's stream failed. */
bool document_print_json(const struct document *document, FILE *out, uint32_t max_rows);

/* A page that needs no other file. */
void documents_print_html(struct document *const *documents, unsigned count, FILE *out,
                          uint32_t max_rows);

/*
 * Sorts each table that has a column of this key or title: numbers falling and
 * text rising, unless reversed. False, after a message, if none has.
 */
bool document_sort(struct document *document, const char *column, bool reverse);

bool document_has_stream(const struct document *document);

/*
 * Turns each stream into the first rows that it makes; if `column` is not NULL, the first in that
 * order. Text, HTML and sorting need this. False after a message.
 */
bool document_hold_streams(struct document *document, uint32_t max_rows, const char *column,
                           bool reverse);

/* The table with this key, or the default for NULL. NULL, after a message, if there is none. */
struct table *document_find_table(const struct document *document, const char *key);

/* Drops the other tables and the plots. False, after a message, if there is none of this key. */
bool document_keep_table(struct document *document, const char *key);

/* The first column is `file`. */
void table_print_csv_header(const struct table *table, FILE *out);
bool table_print_csv(struct table *table, const char *file, FILE *out, uint32_t max_rows);

/* Whether a file is a page that documents_print_html() wrote. Reads only its first bytes. */
bool html_is_our_page(const void *bytes, size_t size);
