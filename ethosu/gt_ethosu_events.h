/* SPDX-License-Identifier: MIT */

/*
 * The Ethos-U products, and the events that their counters can count.
 *
 * An event is a symbol such as GT_ETHOSU_NPU_ACTIVE, named as Arm names it. Its
 * hardware number depends on the product, and not every product has it. The
 * enum's values may change between releases: store the product and the number.
 */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As in the CONFIG register. */
enum gt_ethosu_product {
   GT_ETHOSU_U55,
   GT_ETHOSU_U65,
   GT_ETHOSU_U85,
   GT_ETHOSU_PRODUCT_COUNT,
};

/* In place of a hardware number: the product has no such event. */
#define GT_ETHOSU_ABSENT 0xffff

/* X(name, number on U55 and U65, number on U85). The two helpers put a number in its column. */
#define GT_ETHOSU_ON_U55(X, name, number) X(name, number, GT_ETHOSU_ABSENT)
#define GT_ETHOSU_ON_U85(X, name, number) X(name, GT_ETHOSU_ABSENT, number)

/* clang-format off */

/* Every bus port has the same events. */
#define GT_ETHOSU_PORT_EVENTS(X, ON, port, base)                                                   \
   ON(X, port##_RD_TRANS_ACCEPTED,     (base) + 0)                                                 \
   ON(X, port##_RD_TRANS_COMPLETED,    (base) + 1)                                                 \
   ON(X, port##_RD_DATA_BEAT_RECEIVED, (base) + 2)                                                 \
   ON(X, port##_RD_TRAN_REQ_STALLED,   (base) + 3)                                                 \
   ON(X, port##_WR_TRANS_ACCEPTED,     (base) + 4)                                                 \
   ON(X, port##_WR_TRANS_COMPLETED_M,  (base) + 5)                                                 \
   ON(X, port##_WR_TRANS_COMPLETED_S,  (base) + 6)                                                 \
   ON(X, port##_WR_DATA_BEAT_WRITTEN,  (base) + 7)                                                 \
   ON(X, port##_WR_TRAN_REQ_STALLED,   (base) + 8)                                                 \
   ON(X, port##_WR_DATA_BEAT_STALLED,  (base) + 9)                                                 \
   ON(X, port##_ENABLED_CYCLES,        (base) + 12)                                                \
   ON(X, port##_RD_STALL_LIMIT,        (base) + 14)                                                \
   ON(X, port##_WR_STALL_LIMIT,        (base) + 15)

/* The U85 has up to four weight decoders. */
#define GT_ETHOSU_DECODER_EVENTS(X, name, base)                                                    \
   GT_ETHOSU_ON_U85(X, name##0, (base) + 0)                                                        \
   GT_ETHOSU_ON_U85(X, name##1, (base) + 1)                                                        \
   GT_ETHOSU_ON_U85(X, name##2, (base) + 2)                                                        \
   GT_ETHOSU_ON_U85(X, name##3, (base) + 3)

#define GT_ETHOSU_EVENTS(X)                                                                        \
   X(NO_EVENT,                                         0, 0)                                       \
   X(CYCLE,                                           17, 17)                                      \
   X(NPU_IDLE,                                        32, 32)                                      \
   X(CC_STALLED_ON_BLOCKDEP,                          33, 33)                                      \
   GT_ETHOSU_ON_U55(X, CC_STALLED_ON_SHRAM_RECONFIG,  34)                                          \
   X(NPU_ACTIVE,                                      35, 35)                                      \
                                                                                                   \
   X(MAC_ACTIVE,                                      48, 48)                                      \
   GT_ETHOSU_ON_U55(X, MAC_ACTIVE_8BIT,               49)                                          \
   GT_ETHOSU_ON_U55(X, MAC_ACTIVE_16BIT,              50)                                          \
   X(MAC_DPU_ACTIVE,                                  51, 51)                                      \
   GT_ETHOSU_ON_U55(X, MAC_STALLED_BY_WD_ACC,         52)                                          \
   GT_ETHOSU_ON_U85(X, MAC_STALLED_BY_W_OR_ACC,           52)                                      \
   GT_ETHOSU_ON_U55(X, MAC_STALLED_BY_WD,             53)                                          \
   GT_ETHOSU_ON_U85(X, MAC_STALLED_BY_W,                  53)                                      \
   X(MAC_STALLED_BY_ACC,                              54, 54)                                      \
   X(MAC_STALLED_BY_IB,                               55, 55)                                      \
   GT_ETHOSU_ON_U55(X, MAC_ACTIVE_32BIT,              56)                                          \
   GT_ETHOSU_ON_U55(X, MAC_STALLED_BY_INT_W,          57)                                          \
   GT_ETHOSU_ON_U55(X, MAC_STALLED_BY_INT_ACC,        58)                                          \
                                                                                                   \
   X(AO_ACTIVE,                                       64, 64)                                      \
   GT_ETHOSU_ON_U55(X, AO_ACTIVE_8BIT,                65)                                          \
   GT_ETHOSU_ON_U55(X, AO_ACTIVE_16BIT,               66)                                          \
   GT_ETHOSU_ON_U55(X, AO_STALLED_BY_OFMP_OB,         67)                                          \
   GT_ETHOSU_ON_U85(X, AO_STALLED_BY_BS_OR_OB,            67)                                      \
   GT_ETHOSU_ON_U55(X, AO_STALLED_BY_OFMP,            68)                                          \
   GT_ETHOSU_ON_U85(X, AO_STALLED_BY_BS,                  68)                                      \
   X(AO_STALLED_BY_OB,                                69, 69)                                      \
   GT_ETHOSU_ON_U55(X, AO_STALLED_BY_ACC_IB,          70)                                          \
   GT_ETHOSU_ON_U85(X, AO_STALLED_BY_AB_OR_CB,            70)                                      \
   GT_ETHOSU_ON_U55(X, AO_STALLED_BY_ACC,             71)                                          \
   GT_ETHOSU_ON_U85(X, AO_STALLED_BY_AB,                  71)                                      \
   GT_ETHOSU_ON_U55(X, AO_STALLED_BY_IB,              72)                                          \
   GT_ETHOSU_ON_U85(X, AO_STALLED_BY_CB,                  72)                                      \
                                                                                                   \
   X(WD_ACTIVE,                                       80, 80)                                      \
   X(WD_STALLED,                                      81, 81)                                      \
   GT_ETHOSU_ON_U55(X, WD_STALLED_BY_WS,              82)                                          \
   X(WD_STALLED_BY_WD_BUF,                            83, 83)                                      \
   GT_ETHOSU_ON_U55(X, WD_PARSE_ACTIVE,               84)                                          \
   GT_ETHOSU_ON_U55(X, WD_PARSE_STALLED,              85)                                          \
   GT_ETHOSU_ON_U55(X, WD_PARSE_STALLED_IN,           86)                                          \
   GT_ETHOSU_ON_U55(X, WD_PARSE_STALLED_OUT,          87)                                          \
   GT_ETHOSU_ON_U55(X, WD_TRANS_WS,                   88)                                          \
   GT_ETHOSU_ON_U55(X, WD_TRANS_WB,                   89)                                          \
   GT_ETHOSU_ON_U55(X, WD_TRANS_DW0,                  90)                                          \
   GT_ETHOSU_ON_U55(X, WD_TRANS_DW1,                  91)                                          \
   GT_ETHOSU_ON_U85(X, WD_STALLED_BY_WS_FC,               84)                                      \
   GT_ETHOSU_ON_U85(X, WD_STALLED_BY_WS_TC,               85)                                      \
   GT_ETHOSU_ON_U85(X, WD_TRANS_WBLK,                     89)                                      \
   GT_ETHOSU_ON_U85(X, WD_TRANS_WS_FC,                    90)                                      \
   GT_ETHOSU_ON_U85(X, WD_TRANS_WS_TC,                    91)                                      \
   GT_ETHOSU_DECODER_EVENTS(X, WD_STALLED_BY_WS_SC,       96)                                      \
   GT_ETHOSU_DECODER_EVENTS(X, WD_PARSE_ACTIVE_SC,       100)                                      \
   GT_ETHOSU_DECODER_EVENTS(X, WD_PARSE_STALL_SC,        104)                                      \
   GT_ETHOSU_DECODER_EVENTS(X, WD_PARSE_STALL_IN_SC,     108)                                      \
   GT_ETHOSU_DECODER_EVENTS(X, WD_PARSE_STALL_OUT_SC,    112)                                      \
   GT_ETHOSU_DECODER_EVENTS(X, WD_TRANS_WS_SC,           116)                                      \
   GT_ETHOSU_DECODER_EVENTS(X, WD_TRANS_WB,              120)                                      \
                                                                                                   \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U55, AXI0,  128)                                          \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U55, AXI1,  384)                                          \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U85, SRAM,      128)                                      \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U85, EXT,       384)                                      \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U85, SRAM0,     512)                                      \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U85, SRAM1,     528)                                      \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U85, SRAM2,     544)                                      \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U85, SRAM3,     560)                                      \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U85, EXT0,      640)                                      \
   GT_ETHOSU_PORT_EVENTS(X, GT_ETHOSU_ON_U85, EXT1,      656)                                      \
                                                                                                   \
   X(AXI_LATENCY_ANY,                                160, 160)                                     \
   X(AXI_LATENCY_32,                                 161, 161)                                     \
   X(AXI_LATENCY_64,                                 162, 162)                                     \
   X(AXI_LATENCY_128,                                163, 163)                                     \
   X(AXI_LATENCY_256,                                164, 164)                                     \
   X(AXI_LATENCY_512,                                165, 165)                                     \
   X(AXI_LATENCY_1024,                               166, 166)                                     \
                                                                                                   \
   X(ECC_DMA,                                        176, 176)                                     \
   GT_ETHOSU_ON_U55(X, ECC_SB0,                      177)                                          \
   GT_ETHOSU_ON_U55(X, ECC_SB1,                      433)                                          \
   GT_ETHOSU_ON_U85(X, ECC_MAC_IB,                       177)                                      \
   GT_ETHOSU_ON_U85(X, ECC_MAC_AB,                       178)                                      \
   GT_ETHOSU_ON_U85(X, ECC_AO_CB,                        179)                                      \
   GT_ETHOSU_ON_U85(X, ECC_AO_OB,                        180)                                      \
   GT_ETHOSU_ON_U85(X, ECC_AO_LUT,                       181)

#define GT_ETHOSU_ENUMERATOR(name, on_u55, on_u85) GT_ETHOSU_##name,

enum gt_ethosu_event {
   GT_ETHOSU_EVENTS(GT_ETHOSU_ENUMERATOR)
   GT_ETHOSU_EVENT_COUNT,
   GT_ETHOSU_UNKNOWN_EVENT = GT_ETHOSU_EVENT_COUNT,
};

/* clang-format on */

/* GT_ETHOSU_ABSENT if the product has no such event. */
uint32_t gt_ethosu_event_to_number(enum gt_ethosu_product product, enum gt_ethosu_event event);

/* GT_ETHOSU_UNKNOWN_EVENT if the product has no such number. */
enum gt_ethosu_event gt_ethosu_event_from_number(enum gt_ethosu_product product, uint32_t number);

/* The rest is in gt_ethosu_names.c, which a firmware can leave out. */

/* Such as "NPU_ACTIVE" and "Ethos-U55". NULL for a value that is none. */
const char *gt_ethosu_event_name(enum gt_ethosu_event event);
const char *gt_ethosu_product_name(enum gt_ethosu_product product);

/* In any letter case, and with or without our prefix or Arm's. Else GT_ETHOSU_UNKNOWN_EVENT. */
enum gt_ethosu_event gt_ethosu_event_from_name(const char *name);

#ifdef __cplusplus
}
#endif
