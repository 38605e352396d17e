/* SPDX-License-Identifier: MIT */
/* Turns harvested commands into slices. Collector only. */

#pragma once

#include "timing/command.h"

/* Consumes the commands. */
void commands_write(command_array *commands);
