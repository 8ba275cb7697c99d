/* How the campaign talks to what it loads into afl-fuzz: the plugin, which takes turns and runs the
 * seeds that the scheduler draws, and the target, which hands afl-fuzz's pipes to a frozen host. */
#pragma once

#include <sched.h>
#include <stdint.h>

/* Descriptors that afl-fuzz inherits. The sockets are SOCK_SEQPACKET. */
#define FUZZER_PLUGIN_SOCKET 190
#define FUZZER_TARGET_SOCKET 191 /* a ChannelRequest comes through it, with the two pipes */
#define FUZZER_CHANNEL 192

/* The files that afl-fuzz starts from are named by this and the seed's id. */
#define FUZZER_SEED_PREFIX "seed-"

/* Draws that the plugin holds at once. AFL++ passes over most entries that it offers, so waiting
 * for one at a time would take a hundred rounds through its queue for each. */
#define FUZZER_DRAWS 8

/* A draw of a slow seed gets this many executions to prepare it, and as many mutants. */
#define FUZZER_SLOW_EXECS 64

typedef enum {
    /* To the campaign. `entry` numbers AFL++'s queue. */
    PLUGIN_SEED,        /* `entry` is the seed `seed` */
    PLUGIN_FOUND,       /* `entry` is new; with a descriptor of its file */
    PLUGIN_PARKED,      /* it is ready, or its turn is over, and it waits */
    PLUGIN_MUTATING,    /* it has begun on a drawn entry */
    PLUGIN_UNAVAILABLE, /* AFL++ never offers this drawn entry */
    PLUGIN_IMPORTED,    /* it has tried all inputs of the import */

    /* To the plugin. */
    PLUGIN_GO,     /* on `cpu`, or if that is negative on any but `busy` */
    PLUGIN_DRAW,   /* mutate `entry`, or whatever AFL++ likes if that is PLUGIN_ANY_ENTRY */
    PLUGIN_IMPORT, /* try the inputs in the file that comes with it; one import at a time */
} PluginMessageKind;

#define PLUGIN_ANY_ENTRY UINT32_MAX

typedef struct {
    uint32_t kind;
    uint32_t entry;
    int64_t seed;
    uint64_t slow_us; /* for a draw: what Channel.slow_us is to be meanwhile; 0 for as usual */
    int32_t cpu;
    cpu_set_t busy;
} PluginMessage;

/* It comes before each input in the file of an import. */
typedef struct {
    uint64_t size;
    uint64_t slow_us; /* as for a draw */
} ImportHeader;
