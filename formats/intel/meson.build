# SPDX-License-Identifier: MIT
format_sources += files(
  'aub.c', 'aub_memory.c', 'batch.c', 'blob.c', 'commands.c', 'describe.c', 'device.c',
  'dialect.c', 'dump.c', 'dump_listing.c', 'genxml.c', 'genxml_fields.c', 'i915.c', 'verdict.c',
  'video_names.c', 'xe.c',
)
