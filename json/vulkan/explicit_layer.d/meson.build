# SPDX-License-Identifier: MIT
configure_file(input: manifest, output: '@BASENAME@', configuration: {'library': vulkan_layer.full_path()})
