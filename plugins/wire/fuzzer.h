/* How the campaign talks to what it loads into afl-fuzz: the plugin, which takes turns and works
 * through the draws (draws.h), and the target, which hands afl-fuzz's pipes to a frozen host. */
#pragma once

#include <sched.h>
#include <stdint.h>

/* Descriptors that afl-fuzz inherits. The first two are SOCK_SEQPACKET. */
#define FUZZER_PLUGIN_SOCKET 190
#define FUZZER_TARGET_SOCKET 191 /* a ChannelRequest comes through it, with the two pipes */
#define FUZZER_CHANNEL 192
#define FUZZER_OPERANDS_SOCKET 193 /* to the server that logs operands, if the engine has one */

/* In afl-fuzz's folder: a line "\x4f\x4b" for each token, with every byte spelt like that. */
#define FUZZER_DICTIONARY "dictionary"

typedef enum {
    /* To the campaign. The first three come with a descriptor of the input. */
    PLUGIN_FOUND,       /* AFL++ has added it to its queue */
    PLUGIN_USEFUL,      /* it is the shortest to cover something, or a seed that is new here */
    PLUGIN_SHARED,      /* the same for another point's seed */
    PLUGIN_PARKED,      /* it is ready, or its turn is over, and it waits */
    PLUGIN_WANTS_DRAWS, /* half of the ring is free */

    /* To the plugin. */
    PLUGIN_GO,   /* on `cpu`, or if that is negative on any but `busy` */
    PLUGIN_DRAWN /* the ring has more */
} PluginMessageKind;

typedef struct {
    uint32_t kind;
    int32_t cpu;
    cpu_set_t busy;
} PluginMessage;
