/* SPDX-License-Identifier: MIT */

/*
 * A report before it has a format: facts, tables, plots and caveats, in the
 * order in which they were added. Text, JSON, CSV and HTML are views of it, and
 * do all the escaping. A document copies its columns and the text of its values;
 * the texts of a table's columns must outlive it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

enum value_type {
   VALUE_TEXT,
   VALUE_COUNT,
   VALUE_NS,
   VALUE_MOMENT, /* nanoseconds from the start; rounded down, so that --from finds it again */
   VALUE_BYTES,
   VALUE_ADDRESS, /* hexadecimal, and a string in JSON */
   VALUE_FLAG,
   VALUE_REAL,
   VALUE_SHARE,     /* a real; 1 is the whole */
   VALUE_CHANGE,    /* a share that is shown with its sign */
   VALUE_MARGIN,    /* a share that stands for an uncertainty */
   VALUE_BYTE_RATE, /* a count of bytes a second */
};

struct column {
   const char *key;   /* in JSON and CSV; NULL: for people only */
   const char *title; /* for people; NULL: for scripts only; "": a remark after the row */
   enum value_type type;
};

/* All zeroes is "not known": null in JSON. */
struct value {
   bool known;
   union {
      const char *text;
      uint64_t number;
      double real;
   };
};

#define TEXT_VALUE(x) ((struct value){.known = true, .text = (x)})
#define NUMBER_VALUE(x) ((struct value){.known = true, .number = (x)})
#define REAL_VALUE(x) ((struct value){.known = true, .real = (x)})
#define NO_VALUE ((struct value){0})
#define IF(condition, value) ((condition) ? (value) : NO_VALUE)

struct document;
struct lanes;
struct plot;
struct table;

/* In JSON, a member of the file's object. The column is copied. */
void document_add_fact(struct document *document, struct column column, struct value value);

/* A fact that people see before all else. `text` is NULL if there is no cause for alarm. */
void document_add_alarm(struct document *document, const char *key, const char *text);

/*
 * In JSON, a list of objects. The first table is the one that --csv means by
 * default. One with no title is for scripts only. One with the key of the table
 * before it, and the same keys for its columns, continues that: scripts see one.
 * If its columns have no keys, scripts see none of it.
 */
struct table *document_add_table(struct document *document, const char *key, const char *title,
                                 const struct column *columns, unsigned column_count);

#define ADD_TABLE(document, key, title, columns)                                                   \
   document_add_table(document, key, title, columns, ARRAY_SIZE(columns))

/* Takes one value for each column. */
void table_add_row(struct table *table, const struct value *values);

/* The same for a last row that only people see, since scripts would take it for one of the rest. */
void table_add_aside(struct table *table, const struct value *values);

/*
 * Makes it a table that people read before the facts, as prose: of each row its first value, and
 * below that the others that have a title. --csv does not mean it by default.
 */
void table_set_leading(struct table *table);

/* Makes it source code, of which a page shows many more rows than it does of other tables. */
void table_set_listing(struct table *table);

/* The maker of rows that are too many to hold. */
struct table_stream {
   /* Calls table_add_row() while a view prints. False after a message. */
   bool (*add_rows)(void *data, struct table *table);
   void (*destroy)(void *data);
   void *data;
};

void table_set_stream(struct table *table, struct table_stream stream);

static inline struct value
share_of(uint64_t part, uint64_t whole)
{
   return whole ? REAL_VALUE((double)part / (double)whole) : NO_VALUE;
}

/* Only HTML shows plots, before the tables. The caller keeps a series to a few thousand points. */
struct plot *document_add_plot(struct document *document, const char *title, struct column x,
                               struct column y);
void plot_add_series(struct plot *plot, const char *name);
void plot_add_point(struct plot *plot, double x, double y); /* to the last series */

enum plot_style {
   PLOT_LINES,   /* the default */
   PLOT_STACKED, /* the series have the same x, each the start of a step */
};

void plot_set_style(struct plot *plot, enum plot_style style);

/* Makes the plot the map of a timeline that shows these lanes, which must be closed. */
void plot_take_lanes(struct plot *plot, struct lanes *lanes);

/* Something that was lost or is approximate. A report ends with these. */
void document_add_caveat(struct document *document, const char *format, ...) GT_PRINTF(2, 3);

/* `file` and `kind` are copied. output/views.h prints a document. */
struct document *document_create(const char *file, const char *kind);
void document_destroy(struct document *document);
