/* SPDX-License-Identifier: MIT */

/* The names of packets, events and registers, as Mesa spells them. */
#pragma once

#include "amd/chip.h"
#include "formats/stream/detail.h"

/* NULL for one that we do not know. */
const char *pm4_packet_name(uint8_t opcode);
const char *pm4_event_name(uint32_t event_dword);

const char *amd_level_name(enum amd_level level);

/*
 * Adds the register's name, or else its byte offset. At AMD_ANY_LEVEL, an offset
 * that has had two meanings gets both names.
 */
void pm4_add_register(struct stream_detail *detail, enum amd_level level, uint32_t offset);
