/* SPDX-License-Identifier: MIT */

/*
 * Names and fields from Mesa's src/intel/genxml, in a folder that the user names.
 * It decides nothing about a walk, since real streams hold commands that it lacks.
 * Its names are printable, and last as long as it does.
 */
#pragma once

#include "formats/stream/walk.h"

struct genxml;

/* Reads the generation's file and what that imports. NULL after a message. */
struct genxml *genxml_create(const char *folder, unsigned gen);
void genxml_destroy(struct genxml *genxml);

/* NULL for one that it does not have. */
const char *genxml_command_name(struct genxml *genxml, uint32_t header, bool on_video_engine);
const char *genxml_register_name(struct genxml *genxml, uint32_t offset);

void genxml_list_fields(struct genxml *genxml, const struct stream_command *command,
                        bool on_video_engine, stream_field_sink *sink, void *data);
