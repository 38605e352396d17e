# SPDX-License-Identifier: MIT
decoder_sources += files('bare.c', 'describe.c', 'dialect.c', 'names.c', 'sqtt_streams.c')
