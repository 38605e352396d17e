# SPDX-License-Identifier: MIT

# This folder of the build tree is laid out as a data directory, with manifests
# for the uninstalled layer. `gputap record` adds it to XDG_DATA_DIRS.
manifest = files('VkLayer_gputap.json.in')
subdir('vulkan/implicit_layer.d')

installed_manifest = configure_file(
  input: manifest,
  output: '@BASENAME@',
  configuration: {'library': prefix / get_option('libdir') / 'libVkLayer_gputap.so'},
)
install_data(installed_manifest, install_dir: get_option('datadir') / 'vulkan/implicit_layer.d')

# Debian 12's loader ignores an implicit layer that VK_INSTANCE_LAYERS names,
# unless it has an explicit twin. Current loaders warn about the twin.
explicit_manifest = get_option('explicit-manifest')
if explicit_manifest.disable_auto_if(dep_vulkan.version().version_compare('>= 1.4')).allowed()
  subdir('vulkan/explicit_layer.d')
  install_data(installed_manifest, install_dir: get_option('datadir') / 'vulkan/explicit_layer.d')
endif
