/* SPDX-License-Identifier: MIT */
/* What each file of hooks offers to the loader, and to a program that asks by name. */

#pragma once

#include "core/by_name.h"

/* Each file puts its own hooks into the table. */
void contexts_install(cl_icd_dispatch *hooks);
void enqueue_install(cl_icd_dispatch *hooks);
void events_install(cl_icd_dispatch *hooks);
void extension_install(cl_icd_dispatch *hooks);
void memory_install(cl_icd_dispatch *hooks);
void programs_install(cl_icd_dispatch *hooks);
void queues_install(cl_icd_dispatch *hooks);

/* Each list ends with NULL. */
extern struct named_function *const command_buffer_functions[];
extern struct named_function *const extension_enqueues[];
extern struct named_function *const memory_functions[];
extern struct named_function *const queue_functions[];

/* The hook of a clEnqueue function in the dispatch table, or NULL. */
void *enqueue_find_hook(const char *name);

/* Shared virtual memory that a command is to free. */
void memory_let_go_of_pointers(cl_uint count, void *const *pointers);
