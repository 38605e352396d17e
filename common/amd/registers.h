/* SPDX-License-Identifier: MIT */

/* Byte offsets and fields of the registers that a thread trace uses. TT is SQ_THREAD_TRACE. */
#pragma once

#define SH_REGISTERS 0xb000
#define SH_REGISTERS_END 0xc000
#define UCONFIG_REGISTERS 0x30000

#define COMPUTE_PERFCOUNT_ENABLE 0xb82c
#define COMPUTE_THREAD_TRACE_ENABLE 0xb878

/* Each holds bits 8 to 39 of a shader's address. */
#define COMPUTE_PGM_LO 0xb830
#define SPI_SHADER_PGM_LO_PS 0xb020
#define SPI_SHADER_PGM_LO_VS 0xb120
#define SPI_SHADER_PGM_LO_GS 0xb220
#define SPI_SHADER_PGM_LO_ES 0xb320
#define SPI_SHADER_PGM_LO_HS 0xb420
#define SPI_SHADER_PGM_LO_LS 0xb520
#define GFX9_SPI_SHADER_PGM_LO_ES 0xb210
#define GFX9_SPI_SHADER_PGM_LO_LS 0xb410
#define GFX12_SPI_SHADER_PGM_LO_ES 0xb224
#define GFX12_SPI_SHADER_PGM_LO_LS 0xb424

#define TT_USERDATA_2 0x30d08

#define GRBM_GFX_INDEX 0x30800
#define GRBM_ONE_ENGINE(engine) (1u << 30 | (engine) << 16)
#define GRBM_WHOLE_ENGINE(engine) (3u << 29 | (engine) << 16) /* with both of its arrays */
#define GRBM_ALL_ENGINES 0xe0000000u
#define GRBM_INSTANCE(engine, array, instance) ((engine) << 16 | (array) << 8 | (instance))
#define GRBM_GLOBAL_INSTANCE(instance) (1u << 31 | (instance))

#define CP_PERFMON_CNTL 0x36020
#define CP_PERFMON_DISABLE_AND_RESET 0
#define CP_PERFMON_START_SAMPLING (1u << 4)
#define CP_PERFMON_STOP_SAMPLING (2u << 4)

#define GFX8_RLC_PERFMON_CLK_CNTL 0x372fc
#define GFX10_RLC_PERFMON_CLK_CNTL 0x37390

#define GFX8_SPI_CONFIG_CNTL 0x9100
#define GFX9_SPI_CONFIG_CNTL 0x31100
#define SPI_SQG_TOP_AND_BOP_EVENTS (3u << 24)
#define SPI_DEFAULT_PRIORITIES (0x2c688u | 3u << 21)
#define SPI_PS_PACKER_PRIORITY (3u << 30)

#define GFX12_SPI_SQG_EVENT_CTL 0x31120
#define GFX12_SQG_TOP_AND_BOP_EVENTS 3u

/* GFX8 and 9 */

#define GFX8_TT_BASE 0x30cc0
#define GFX8_TT_SIZE 0x30cc4
#define GFX8_TT_MASK 0x30cc8
#define GFX8_TT_TOKEN_MASK 0x30ccc
#define GFX8_TT_PERF_MASK 0x30cd0
#define GFX8_TT_CTRL 0x30cd4
#define GFX8_TT_MODE 0x30cd8
#define GFX8_TT_BASE2 0x30cdc
#define GFX8_TT_TOKEN_MASK2 0x30ce0
#define GFX8_TT_WPTR 0x30ce4
#define GFX8_TT_STATUS 0x30ce8
#define GFX8_TT_HIWATER 0x30cec
#define GFX8_TT_CNTR 0x8e40
#define GFX9_TT_CNTR 0x30cf0

#define GFX8_CTRL_RESET_BUFFER (1u << 31)

#define GFX8_MASK_STALLS (1u << 7 | 1u << 14 | 1u << 15)
#define GFX8_MASK_ALL_SIMDS (0xfu << 8)
#define GFX8_MASK_RANDOM_SEED (0xffffu << 16)

#define GFX8_TOKENS_ALL_BUT_COUNTERS 0xbfffu
#define GFX8_TOKENS_ALL_REGISTERS (0xffu << 16)

#define GFX8_MODE_ALL_STAGES 0x49249u
#define GFX8_MODE_ON (1u << 21)
#define GFX8_MODE_AUTOFLUSH (1u << 25)
#define GFX9_MODE_COUNT_IN_TC (1u << 26)

#define GFX8_STATUS_BUSY (1u << 30)
#define GFX8_STATUS_FULL (1u << 31)
#define GFX8_WPTR_OFFSET 0x3fffffffu

/* GFX10 and later */

#define GFX10_TT_BUF0_BASE 0x8d00
#define GFX10_TT_BUF0_SIZE 0x8d04
#define GFX10_TT_WPTR 0x8d10
#define GFX10_TT_MASK 0x8d14
#define GFX10_TT_TOKEN_MASK 0x8d18
#define GFX10_TT_CTRL 0x8d1c
#define GFX10_TT_STATUS 0x8d20
#define GFX10_TT_DROPPED_CNTR 0x8d24

#define GFX11_TT_REGISTERS 0x36798
#define GFX11_TT_REGISTERS_END 0x36800
#define GFX11_TT_BUF0_BASE 0x367a0
#define GFX11_TT_BUF0_SIZE 0x367a4
#define GFX11_TT_CTRL 0x367b0
#define GFX11_TT_MASK 0x367b4
#define GFX11_TT_TOKEN_MASK 0x367b8
#define GFX11_TT_WPTR 0x367bc
#define GFX11_TT_STATUS 0x367d0
#define GFX11_TT_DROPPED_CNTR 0x367e8

#define GFX12_TT_BUF0_SIZE 0x36798
#define GFX12_TT_BUF0_BASE_LO 0x3679c
#define GFX12_TT_BUF0_BASE_HI 0x367a0

#define GFX10_MASK_WGP(wgp) ((wgp) << 4)
#define GFX10_MASK_ALL_STAGES (0x7fu << 10)
#define GFX11_MASK_ALL_STAGES (0x55u << 10) /* there is no VS, ES or LS */

#define GFX10_TOKENS_DROP_INSTRUCTIONS 0x127u
#define GFX10_TOKENS_DROP_COUNTERS (1u << 11)
#define GFX10_TOKENS_KEEP_REGISTERS (0x3fu << 16)
#define GFX10_3_TOKENS_BOP_EVENTS (1u << 12)
#define GFX12_TOKENS_BOP_EVENTS (1u << 13)
#define GFX12_TOKENS_DROP_BARRIER_WAITS (1u << 14)
#define GFX12_TOKENS_DROP_CP_REGISTERS (2u << 26)

#define GFX10_CTRL_ON 1u
#define GFX10_CTRL_HIWATER(level) ((level) << 6)
#define GFX10_CTRL_STALLS (7u << 9)
#define GFX10_CTRL_UTIL_TIMER (1u << 13)
#define GFX10_CTRL_RT_EVERY_4096 (2u << 16)
#define GFX10_CTRL_DRAW_EVENTS (1u << 31)
#define GFX10_3_CTRL_LOWATER(level) ((level) << 20)
#define GFX10_3_CTRL_AUTO_FLUSH (1u << 29)
#define GFX11_CTRL_REG_AT_HIWATER (2u << 9)
#define GFX11_CTRL_STALLS (3u << 11)
#define GFX12_CTRL_UTIL_TIMER (1u << 14)

#define GFX10_STATUS_FINISH_DONE (0xfffu << 12) /* a bit for each queue */
#define GFX10_STATUS_BUSY (1u << 25)
#define GFX10_WPTR_OFFSET 0x1fffffffu

/* Cache counters. SPM is RLC_SPM. */

#define SQ_PERFCOUNTER_CTRL 0x36780
#define GFX11_SQG_PERFCOUNTER_CTRL 0x36760
#define GFX10_COUNT_ALL_STAGES 0x7fu
#define GFX11_COUNT_ALL_STAGES 0x55u

#define SQ_PERFCOUNTER0_SELECT 0x36700
#define TCP_PERFCOUNTER0_SELECT 0x36d00
#define GL2C_PERFCOUNTER0_SELECT 0x36e00
#define GL1C_PERFCOUNTER0_SELECT 0x36e80
#define SELECT_EVENT_BITS 10
#define SELECT_ALL_SQC_BANKS (0xfu << 12)
#define SELECT_16_BIT_CLAMP (1u << 20)
#define SELECT_32_BIT_CLAMP (3u << 20)

#define SPM_PERFMON_CNTL 0x37200
#define SPM_RING_BASE_LO 0x37204
#define SPM_RING_BASE_HI 0x37208
#define SPM_RING_SIZE 0x3720c
#define SPM_ACCUM_MODE 0x3726c
#define SPM_SAMPLE_EVERY(cycles) ((cycles) << 16)

#define GFX10_SPM_SEGMENT_SIZE 0x37210
#define GFX10_SPM_SE_MUXSEL_ADDR 0x3721c
#define GFX10_SPM_GLOBAL_MUXSEL_ADDR 0x37224
#define GFX10_SPM_SE3TO0_SEGMENT_SIZE 0x3727c
#define GFX10_SPM_GLB_SEGMENT_SIZE 0x37280
#define GFX10_MUXSEL(block, array, instance, counter)                                              \
   ((instance) << 11 | (array) << 10 | (block) << 6 | (counter))
#define GFX10_MUXSEL_TIMESTAMP 0xf0f0

#define GFX11_SPM_RING_WRPTR 0x37210
#define GFX11_SPM_SEGMENT_SIZE 0x3721c
#define GFX11_SPM_GLOBAL_MUXSEL_ADDR 0x37220
#define GFX11_SPM_SE_MUXSEL_ADDR 0x37228
#define GFX11_MUXSEL(block, array, instance, counter)                                              \
   ((block) << 11 | (array) << 10 | (instance) << 5 | (counter))
#define GFX11_MUXSEL_TIMESTAMP 0xf840 /* its lowest quarter */
