/* SPDX-License-Identifier: MIT */

/*
 * What dmesg, the journal, syslog and a DRM driver put before a line of the kernel's:
 *
 *    <3>[   88.104200][ T123] xe 0000:00:02.0: [drm] *ERROR* Tile0: GT0: Capture 1.7: text
 *    Mar  1 12:00:07 host kernel: i915 0000:00:02.0: [drm:function [i915]] #011text
 *    kern  :err   : 2026-03-01T12:00:07,104200+01:00 text
 *    3,1234,88104200,-;text
 *
 * Any part may be missing. No line of ascii85 or of hex data is taken for one.
 */
#pragma once

#include "formats/stream/lines.h"

void span_skip_log_prefix(struct text_span *line);
