/* SPDX-License-Identifier: MIT */
#include "amd/chip.h"

#include "util/macros.h"

/* clang-format off */
static const struct amd_model models[] = {
   /* name       family  revisions   level        L2  MALL waves */
   {"ICELAND",     0x82, 0x01, 0x14, AMD_GFX8,    128, 0, 10},
   {"TONGA",       0x82, 0x14, 0x28, AMD_GFX8,     64, 0, 10},
   {"FIJI",        0x82, 0x3c, 0x50, AMD_GFX8,    128, 0, 10},
   {"POLARIS10",   0x82, 0x50, 0x5a, AMD_GFX8,    256, 0,  8},
   {"POLARIS11",   0x82, 0x5a, 0x64, AMD_GFX8,    256, 0,  8},
   {"POLARIS12",   0x82, 0x64, 0x6e, AMD_GFX8,    128, 0,  8},
   {"VEGAM",       0x82, 0x6e, 0xff, AMD_GFX8,    128, 0,  8},
   {"CARRIZO",     0x87, 0x01, 0x21, AMD_GFX8,    128, 0, 10},
   {"STONEY",      0x87, 0x61, 0xff, AMD_GFX8,     64, 0, 10},
   {"VEGA10",      0x8d, 0x01, 0x14, AMD_GFX9,    256, 0, 10},
   {"VEGA12",      0x8d, 0x14, 0x28, AMD_GFX9,    256, 0, 10},
   {"VEGA20",      0x8d, 0x28, 0x32, AMD_GFX9,    256, 0, 10},
   {"RAVEN",       0x8e, 0x01, 0x81, AMD_GFX9,    256, 0, 10},
   {"RAVEN2",      0x8e, 0x81, 0x90, AMD_GFX9,     64, 0, 10},
   {"RENOIR",      0x8e, 0x91, 0xff, AMD_GFX9,    256, 0, 10},
   {"NAVI10",      0x8f, 0x01, 0x0a, AMD_GFX10,   256, 0, 20},
   {"NAVI12",      0x8f, 0x0a, 0x14, AMD_GFX10,   256, 0, 20},
   {"NAVI14",      0x8f, 0x14, 0x28, AMD_GFX10,   256, 0, 20},
   {"NAVI21",      0x8f, 0x28, 0x32, AMD_GFX10_3, 256, 8, 16},
   {"NAVI22",      0x8f, 0x32, 0x3c, AMD_GFX10_3, 256, 8, 16},
   {"NAVI23",      0x8f, 0x3c, 0x46, AMD_GFX10_3, 256, 4, 16, .rb_harvest_bug = true},
   {"NAVI24",      0x8f, 0x46, 0x50, AMD_GFX10_3, 256, 4, 16, .rb_harvest_bug = true},
   {"VANGOGH",     0x90, 0x01, 0xff, AMD_GFX10_3, 256, 0, 16, .rb_harvest_bug = true},
   {"REMBRANDT",   0x92, 0x01, 0xff, AMD_GFX10_3, 512, 0, 16, .rb_harvest_bug = true},
   {"RAPHAEL",     0x95, 0x01, 0xff, AMD_GFX10_3, 128, 0, 16},
   {"MENDOCINO",   0x97, 0x01, 0xff, AMD_GFX10_3, 128, 0, 16},
   {"NAVI31",      0x91, 0x01, 0x10, AMD_GFX11,   256, 4, 16},
   {"NAVI33",      0x91, 0x10, 0x20, AMD_GFX11,   256, 4, 16},
   {"NAVI32",      0x91, 0x20, 0xff, AMD_GFX11,   256, 4, 16},
   {"PHOENIX",     0x94, 0x01, 0x80, AMD_GFX11,   512, 0, 16},
   {"PHOENIX2",    0x94, 0x80, 0xc0, AMD_GFX11,   256, 0, 16},
   {"PHOENIX",     0x94, 0xc0, 0xf0, AMD_GFX11,   512, 0, 16},
   {"PHOENIX2",    0x94, 0xf0, 0xff, AMD_GFX11,   256, 0, 16},
   {"GFX1150",     0x96, 0x01, 0x40, AMD_GFX11_5, 256, 0, 16},
   {"GFX1152",     0x96, 0x40, 0x50, AMD_GFX11_5, 256, 0, 16},
   {"GFX1153",     0x96, 0x50, 0xc0, AMD_GFX11_5, 256, 0, 16},
   {"GFX1151",     0x96, 0xc0, 0xff, AMD_GFX11_5, 256, 0, 16},
   {"GFX1200",     0x98, 0x40, 0x50, AMD_GFX12,   256, 2, 16},
   {"GFX1201",     0x98, 0x50, 0xff, AMD_GFX12,   256, 2, 16},
};
/* clang-format on */

const struct amd_model *
amd_model_find(uint32_t family, uint32_t external_revision)
{
   for (unsigned i = 0; i < ARRAY_SIZE(models); i++) {
      if (models[i].family == family && external_revision >= models[i].first_revision &&
          external_revision < models[i].end_revision)
         return &models[i];
   }
   return NULL;
}

unsigned
amd_traced_unit(const struct amd_chip *chip, unsigned engine)
{
   const uint32_t cus = chip->cu_mask[engine][0];

   /* Mesa's choices, which hardware has run. Up to GFX10.3 that is one past the first live CU. */
   const unsigned cu = chip->level >= AMD_GFX12   ? 0
                       : chip->level >= AMD_GFX11 ? 31 - __builtin_clz(cus)
                                                  : __builtin_ctz(cus) + 1;
   return chip->level >= AMD_GFX10 ? cu / 2 : cu;
}
