/* SPDX-License-Identifier: MIT */

/* Private files and folders in TMPDIR. */
#pragma once

#include <stdio.h>

/* An unnamed file, or NULL and errno. */
FILE *temporary_file(void);

/* The allocated path of a new folder, or NULL and errno. */
char *temporary_folder(void);
