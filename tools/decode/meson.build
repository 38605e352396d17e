# SPDX-License-Identifier: MIT
command_sources += files('formats.c', 'json.c', 'stats.c', 'text.c')
