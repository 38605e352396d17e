# SPDX-License-Identifier: MIT
format_sources += files('packets.c', 'reader.c', 'recognise.c')
