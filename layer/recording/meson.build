# SPDX-License-Identifier: MIT
layer_sources += files(
  'commands.c', 'passes.c', 'pools.c', 'query_store.c', 'recording.c',
)
