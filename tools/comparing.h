/* SPDX-License-Identifier: MIT */

/* What `diff` and `bench` share: the flags of the gate, and the exit status that follows. */
#pragma once

#include "analysis/compare.h"

#define NO_LIMIT ((struct comparison_rules){.limit = INFINITY})

/* clang-format off */
#define GATE_FLAGS                                                                                 \
   {"fail-above", required_argument, NULL, 'f'},                                                   \
   {"gate", required_argument, NULL, 'g'}
/* clang-format on */

/* Takes the code of one of those. False for a bad value, after a message. */
bool gate_flags_set(struct comparison_rules *rules, int code, const char *value);
void gate_flags_print(void);

/* After the last flag. False, after a message, if they disagree. */
bool gate_flags_settle(struct comparison_rules *rules);

/* With the names of the two sides, and no more. */
struct document *comparison_document_create(const char *kind, const char *before,
                                            const char *after);

/* After a message if it is 2. */
int comparison_exit_status(const struct comparison *comparison);
