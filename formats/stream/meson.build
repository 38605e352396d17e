# SPDX-License-Identifier: MIT
format_sources += files(
  'bare.c', 'detail.c', 'hex.c', 'image.c', 'lines.c', 'listing.c', 'log_prefix.c', 'overlay.c',
  'walk.c',
)
