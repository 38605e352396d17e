/* SPDX-License-Identifier: MIT */

/*
 * What we know of the program's events. Their releases are not
 * intercepted, so an entry stays until its handle is given out again. Thread safe.
 */
#pragma once

#include "core/layer.h"

/* The id of the command behind an event, or 0. `id_base` is what all ids of this process share. */
uint64_t event_find_id(cl_event event, uint64_t id_base);
void event_set_id(cl_event event, uint64_t id);

/* Among the ids of the commands that one waits for, this bit marks a user event. */
#define USER_EVENT_ID (1ull << 63)

void user_event_created(cl_event event);
void user_event_set(cl_event event);

/* 0 unless it is a user event that has not been set. */
uint64_t user_event_find_id(cl_event event);

/* The handle of such an event, for as long as it has not been set. */
cl_event user_event_if_unset(uint64_t id);
