/* SPDX-License-Identifier: MIT */

/* A comparison as a document. */
#pragma once

#include "analysis/compare.h"

void describe_comparison(struct document *document, const struct comparison *comparison);
