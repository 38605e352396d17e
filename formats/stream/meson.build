# SPDX-License-Identifier: MIT
format_sources += files(
  'bare.c', 'detail.c', 'hex.c', 'image.c', 'lines.c', 'listing.c', 'overlay.c', 'walk.c',
)
