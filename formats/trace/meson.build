# SPDX-License-Identifier: MIT
format_sources += files(
  'boot.c', 'excerpt.c', 'interned.c', 'outline.c', 'packets.c', 'reader.c', 'recognise.c',
)
