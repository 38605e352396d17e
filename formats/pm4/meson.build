# SPDX-License-Identifier: MIT
format_sources += files('bare.c', 'describe.c', 'dialect.c', 'names.c', 'sqtt_streams.c')
