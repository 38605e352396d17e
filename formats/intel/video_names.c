/* SPDX-License-Identifier: MIT */
#include "formats/intel/video_names.h"

#include <stddef.h>

#define ON UINT16_MAX /* and all later generations */

struct video_name {
   uint16_t opcode, first_gen, last_gen;
   const char *name;
};

/* clang-format off */

/* In the order of their opcodes. The scaler (SFC) has a second set, for when HCP feeds it. */
static const struct video_name codec_names[] = {
   {0x6800,  60,  ON, "MFX_WAIT"},
   {0x7000,  60,  ON, "MFX_PIPE_MODE_SELECT"},
   {0x7001,  60,  ON, "MFX_SURFACE_STATE"},
   {0x7002,  60,  ON, "MFX_PIPE_BUF_ADDR_STATE"},
   {0x7003,  60,  ON, "MFX_IND_OBJ_BASE_ADDR_STATE"},
   {0x7004,  60,  ON, "MFX_BSP_BUF_BASE_ADDR_STATE"},
   {0x7005,  60,  ON, "MFX_AES_STATE"},
   {0x7006,  60,  ON, "MFX_STATE_POINTER"},
   {0x7007,  70,  ON, "MFX_QM_STATE"},
   {0x7008,  70,  ON, "MFX_FQM_STATE"},
   {0x7029,  60,  ON, "MFD_IT_OBJECT"},
   {0x7048,  70,  ON, "MFX_PAK_INSERT_OBJECT"},
   {0x7080,  90,  ON, "VDENC_PIPE_MODE_SELECT"},
   {0x7081,  90,  ON, "VDENC_SRC_SURFACE_STATE"},
   {0x7082,  90,  ON, "VDENC_REF_SURFACE_STATE"},
   {0x7083,  90,  ON, "VDENC_DS_REF_SURFACE_STATE"},
   {0x7084,  90,  ON, "VDENC_PIPE_BUF_ADDR_STATE"},
   {0x7085,  90, 120, "VDENC_IMG_STATE"},
   {0x7085, 125,  ON, "VDENC_AVC_IMG_STATE"},
   {0x7086,  90,  ON, "VDENC_CONST_QPT_STATE"},
   {0x7087,  90,  ON, "VDENC_WALKER_STATE"},
   {0x7088,  90,  ON, "VDENC_WEIGHTSOFFSETS_STATE"},
   {0x7089, 100,  ON, "VDENC_CMD2"},
   {0x708a, 100,  ON, "VDENC_CMD1"},
   {0x708b, 120,  ON, "VDENC_CONTROL_STATE"},
   {0x708c, 120,  ON, "VDENC_AVC_SLICE_STATE"},
   {0x708d, 120,  ON, "VDENC_HEVC_VP9_TILE_SLICE_STATE"},
   {0x7100,  60,  ON, "MFX_AVC_IMG_STATE"},
   {0x7101,  60,  60, "MFX_AVC_QM_STATE"},
   {0x7102,  60,  ON, "MFX_AVC_DIRECTMODE_STATE"},
   {0x7103,  60,  ON, "MFX_AVC_SLICE_STATE"},
   {0x7104,  60,  ON, "MFX_AVC_REF_IDX_STATE"},
   {0x7105,  60,  ON, "MFX_AVC_WEIGHTOFFSET_STATE"},
   {0x7125,  70,  ON, "MFD_AVC_PICID_STATE"},
   {0x7126,  70,  ON, "MFD_AVC_DPB_STATE"},
   {0x7127,  70,  ON, "MFD_AVC_SLICEADDR"},
   {0x7128,  60,  ON, "MFD_AVC_BSD_OBJECT"},
   {0x7142,  60,  60, "MFC_AVC_FQM_STATE"},
   {0x7148,  60,  60, "MFC_AVC_INSERT_OBJECT"},
   {0x7149,  60,  ON, "MFC_AVC_PAK_OBJECT"},
   {0x7180, 120,  ON, "AVP_PIPE_MODE_SELECT"},
   {0x7181, 120,  ON, "AVP_SURFACE_STATE"},
   {0x7182, 120,  ON, "AVP_PIPE_BUF_ADDR_STATE"},
   {0x7183, 120,  ON, "AVP_IND_OBJ_BASE_ADDR_STATE"},
   {0x718a, 120,  ON, "AVP_VD_CONTROL_STATE"},
   {0x7192, 120,  ON, "AVP_INTER_PRED_STATE"},
   {0x7195, 120,  ON, "AVP_TILE_CODING"},
   {0x71a0, 120,  ON, "AVP_BSD_OBJECT"},
   {0x71a1, 120,  ON, "AVP_PAK_OBJECT"},
   {0x71a2, 120,  ON, "AVP_PAK_INSERT_OBJECT"},
   {0x71b0, 120,  ON, "AVP_PIC_STATE"},
   {0x71b2, 120,  ON, "AVP_SEGMENT_STATE"},
   {0x71b3, 120,  ON, "AVP_INLOOP_FILTER_STATE"},
   {0x7200,  60,  60, "MFX_VC1_PIC_STATE"},
   {0x7201,  60,  ON, "MFX_VC1_PRED_PIPE_STATE"},
   {0x7202,  60,  ON, "MFX_VC1_DIRECTMODE_STATE"},
   {0x7220,  70,  ON, "MFD_VC1_SHORT_PIC_STATE"},
   {0x7221,  70,  ON, "MFD_VC1_LONG_PIC_STATE"},
   {0x7228,  60,  ON, "MFD_VC1_BSD_OBJECT"},
   {0x7281, 200,  ON, "AQM_SURFACE_STATE"},
   {0x7282, 200,  ON, "AQM_PIPE_BUF_ADDR_STATE"},
   {0x7283, 200,  ON, "AQM_PIC_STATE"},
   {0x7284, 200,  ON, "AQM_FRAME_START"},
   {0x7285, 200,  ON, "AQM_VD_CONTROL_STATE"},
   {0x7288, 200,  ON, "AQM_SLICE_STATE"},
   {0x7295, 200,  ON, "AQM_TILE_CODING"},
   {0x7300,  60,  ON, "MFX_MPEG2_PIC_STATE"},
   {0x7301,  60,  60, "MFX_MPEG2_QM_STATE"},
   {0x7328,  60,  ON, "MFD_MPEG2_BSD_OBJECT"},
   {0x7343,  70,  ON, "MFC_MPEG2_SLICEGROUP_STATE"},
   {0x7349,  70,  ON, "MFC_MPEG2_PAK_OBJECT"},
   {0x7380,  80,  ON, "HCP_PIPE_MODE_SELECT"},
   {0x7381,  80,  ON, "HCP_SURFACE_STATE"},
   {0x7382,  80,  ON, "HCP_PIPE_BUF_ADDR_STATE"},
   {0x7383,  80,  ON, "HCP_IND_OBJ_BASE_ADDR_STATE"},
   {0x7384,  80,  ON, "HCP_QM_STATE"},
   {0x7385,  80,  ON, "HCP_FQM_STATE"},
   {0x7388,  90,  ON, "HEVC_VP9_RDOQ_STATE"},
   {0x7389, 120,  ON, "HCP_PALETTE_INITIALIZER_STATE"},
   {0x738a, 120,  ON, "VD_CONTROL_STATE"},
   {0x7390,  80,  ON, "HCP_PIC_STATE"},
   {0x7391,  80,  ON, "HCP_TILE_STATE"},
   {0x7392,  80,  ON, "HCP_REF_IDX_STATE"},
   {0x7393,  80,  ON, "HCP_WEIGHTOFFSET_STATE"},
   {0x7394,  80,  ON, "HCP_SLICE_STATE"},
   {0x7395, 110,  ON, "HCP_TILE_CODING"},
   {0x73a0,  80,  ON, "HCP_BSD_OBJECT"},
   {0x73a1,  90,  ON, "HCP_PAK_OBJECT"},
   {0x73a2,  90,  ON, "HCP_PAK_INSERT_OBJECT"},
   {0x73b0,  90,  ON, "HCP_VP9_PIC_STATE"},
   {0x73b2,  90,  ON, "HCP_VP9_SEGMENT_STATE"},
   {0x73c0, 200,  ON, "VVCP_PIPE_MODE_SELECT"},
   {0x73c1, 200,  ON, "VVCP_SURFACE_STATE"},
   {0x73c2, 200,  ON, "VVCP_PIPE_BUF_ADDR_STATE"},
   {0x73c3, 200,  ON, "VVCP_IND_OBJ_BASE_ADDR_STATE"},
   {0x73c4, 200,  ON, "VVCP_DPB_STATE"},
   {0x73ca, 200,  ON, "VVCP_VD_CONTROL_STATE"},
   {0x73cf, 200,  ON, "VVCP_MEM_DATA_ACCESS"},
   {0x73d0, 200,  ON, "VVCP_PIC_STATE"},
   {0x73d2, 200,  ON, "VVCP_REF_IDX_STATE"},
   {0x73d3, 200,  ON, "VVCP_WEIGHTOFFSET_STATE"},
   {0x73d4, 200,  ON, "VVCP_SLICE_STATE"},
   {0x73d5, 200,  ON, "VVCP_TILE_CODING"},
   {0x73e0, 200,  ON, "VVCP_BSD_OBJECT"},
   {0x7400,  45,  50, "AVC_BSD_IMG_STATE"},
   {0x7400,  70,  ON, "MFX_VP8_PIC_STATE"},
   {0x7401,  45,  50, "AVC_BSD_QM_STATE"},
   {0x7402,  45,  50, "AVC_BSD_SLICE_STATE"},
   {0x7403,  45,  50, "AVC_BSD_BUF_BASE_STATE"},
   {0x7404,  45,  50, "BSD_IND_OBJ_BASE_ADDR"},
   {0x7408,  45,  50, "AVC_BSD_OBJECT"},
   {0x7428,  70,  ON, "MFD_VP8_BSD_OBJECT"},
   {0x7441,  80,  ON, "MFX_VP8_ENCODER_CFG"},
   {0x7443,  80,  ON, "MFX_VP8_BSP_BUF_BASE_ADDR_STATE"},
   {0x7449,  80,  ON, "MFX_VP8_PAK_OBJECT"},
   {0x7480, 120,  ON, "SFC_LOCK"},
   {0x7481, 120,  ON, "SFC_STATE"},
   {0x7482, 120,  ON, "SFC_AVS_STATE"},
   {0x7483, 120,  ON, "SFC_IEF_STATE"},
   {0x7484, 120,  ON, "SFC_FRAME_START"},
   {0x7485, 120,  ON, "SFC_AVS_LUMA_COEFF_TABLE"},
   {0x7486, 120,  ON, "SFC_AVS_CHROMA_COEFF_TABLE"},
   {0x7500,  90,  ON, "SFC_LOCK"},
   {0x7501,  90,  ON, "SFC_STATE"},
   {0x7502,  90,  ON, "SFC_AVS_STATE"},
   {0x7503,  90,  ON, "SFC_IEF_STATE"},
   {0x7504,  90,  ON, "SFC_FRAME_START"},
   {0x7505,  90,  ON, "SFC_AVS_LUMA_COEFF_TABLE"},
   {0x7506,  90,  ON, "SFC_AVS_CHROMA_COEFF_TABLE"},
   {0x7580,  90,  ON, "HUC_PIPE_MODE_SELECT"},
   {0x7581,  90,  ON, "HUC_IMEM_STATE"},
   {0x7582,  90,  ON, "HUC_DMEM_STATE"},
   {0x7583,  90,  ON, "HUC_CFG_STATE"},
   {0x7584,  90,  ON, "HUC_VIRTUAL_ADDR_STATE"},
   {0x7585,  90,  ON, "HUC_IND_OBJ_BASE_ADDR_STATE"},
   {0x75a0,  90,  ON, "HUC_STREAM_OBJECT"},
   {0x75a1,  90,  ON, "HUC_START"},
   {0x7700,  70,  ON, "MFX_JPEG_PIC_STATE"},
   {0x7702,  70,  ON, "MFX_JPEG_HUFF_TABLE_STATE"},
   {0x7728,  70,  ON, "MFD_JPEG_BSD_OBJECT"},
   {0x7743,  80,  ON, "MFC_JPEG_HUFF_TABLE_STATE"},
   {0x7749,  80,  ON, "MFC_JPEG_SCAN_OBJECT"},
   {0x7780,  90,  ON, "VD_PIPELINE_FLUSH"},
   {0},
};

static const struct video_name vebox_names[] = {
   {0x7400,  75,  ON, "VEBOX_SURFACE_STATE"},
   {0x7401,  90,  ON, "VEBOX_TILING_CONVERT"},
   {0x7402,  75,  ON, "VEBOX_STATE"},
   {0x7403,  75,  ON, "VEB_DI_IECP"},
   {0x7404, 350,  ON, "VEBOX_STATE"},
   {0},
};

/* clang-format on */

static const char *
find_name(const struct video_name *row, uint16_t opcode, unsigned gen)
{
   for (; row->name && row->opcode <= opcode; row++) {
      if (row->opcode == opcode && gen >= row->first_gen && gen <= row->last_gen)
         return row->name;
   }
   return NULL;
}

const char *
intel_video_name(uint16_t opcode, unsigned gen, bool on_vebox)
{
   const char *name = on_vebox ? find_name(vebox_names, opcode, gen) : NULL;

   return name ? name : find_name(codec_names, opcode, gen);
}
