#include "plugins/runtime/operands.h"

#include "plugins/runtime/memory.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/units.h"

#define SITE_SLOTS 4096
#define PAIR_SLOTS 16384

/* A loop may compare without end. So after its first pairs, a site logs ever fewer, and others in
 * each execution. */
#define PAIRS_OF_SITE 24

static KEPT_STRUCT
{
    OperandLog *log;
    uint64_t random;
    uint32_t *pairs_of_site; /* by a hash, as the next one */
    uint32_t *logged;        /* more bits of the hash of a pair */
}
operands KEPT;

void operands_connect(OperandLog *log)
{
    operands.log = log;
    operands.pairs_of_site = sys_reserve(SITE_SLOTS * sizeof(uint32_t));
    operands.logged = sys_reserve(PAIR_SLOTS * sizeof(uint32_t));
    units_set_flags(true, true);
}

void operands_begin(void)
{
    operands.random = sys_clock(CLOCK_MONOTONIC);
    sys_fill(operands.pairs_of_site, 0, SITE_SLOTS * sizeof(uint32_t));
    sys_fill(operands.logged, 0, PAIR_SLOTS * sizeof(uint32_t));
}

/* The place for a pair with this hash; NULL if it is not to be logged. */
static OperandPair *add_pair(uintptr_t site, uint64_t hash, OperandsKind kind)
{
    OperandLog *log = operands.log;
    if (!log || !shadow_running())
        return NULL;
    hash = sys_mix(hash, site);
    uint32_t *logged = &operands.logged[hash % PAIR_SLOTS];
    if (*logged == hash >> 32)
        return NULL;
    *logged = (uint32_t)(hash >> 32);
    uint64_t count = ++operands.pairs_of_site[sys_mix(0, site) % SITE_SLOTS];
    operands.random = sys_mix(operands.random, hash);
    if (operands.random % count >= PAIRS_OF_SITE)
        return NULL;
    uint32_t place = log->count;
    if (place < OPERAND_PAIRS)
        log->count = place + 1;
    else
        place = (operands.random >> 32) % OPERAND_PAIRS;
    OperandPair *pair = &log->pairs[place];
    pair->site = (uint32_t)site;
    pair->kind = kind;
    pair->second_is_constant = false;
    return pair;
}

static void set_operand(Operand *operand, const void *bytes, size_t size)
{
    operand->size = (uint8_t)size;
    sys_copy(operand->bytes, bytes, size);
}

static void log_integers(uintptr_t site, uint64_t first, uint64_t second, unsigned traits)
{
    unsigned width = traits & VIVO_COMPARES_WIDTH;
    first &= UINT64_MAX >> (64 - 8 * width);
    second &= UINT64_MAX >> (64 - 8 * width);
    OperandsKind kind = traits & VIVO_COMPARES_ORDER ? OPERANDS_ORDER : OPERANDS_EQUALITY;
    if (first == second && kind == OPERANDS_EQUALITY)
        return;
    OperandPair *pair = add_pair(site, sys_mix(sys_mix(0, first), second), kind);
    if (!pair)
        return;
    pair->second_is_constant = (traits & VIVO_COMPARES_CONSTANT) != 0;
    set_operand(&pair->sides[0], &first, width);
    set_operand(&pair->sides[1], &second, width);
}

void __vivo_compare(uint64_t first, uint64_t second, unsigned traits)
{
    log_integers((uintptr_t)__builtin_return_address(0), first, second, traits);
}

/* Each case is a site of its own, known by its address. */
void __vivo_compare_cases(uint64_t value, const uint64_t *cases)
{
    for (uint64_t i = 0; i < cases[0]; i++)
        log_integers((uintptr_t)&cases[2 + i], value, cases[2 + i],
                     (unsigned)cases[1] | VIVO_COMPARES_CONSTANT);
}

static size_t measure(const uint8_t *bytes, size_t limit, bool text)
{
    size_t extent = memory_extent(bytes, limit < OPERAND_BYTES ? limit : OPERAND_BYTES, NULL);
    size_t size = 0;
    while (size < extent && (!text || bytes[size]))
        size++;
    return size;
}

void __vivo_compare_bytes(const void *first, const void *second, size_t limit, int text)
{
    size_t first_size = measure(first, limit, text);
    size_t second_size = measure(second, limit, text);
    uint64_t first_hash = sys_hash(0, first, first_size);
    uint64_t second_hash = sys_hash(0, second, second_size);
    if (first_hash == second_hash)
        return;
    OperandPair *pair = add_pair((uintptr_t)__builtin_return_address(0),
                                 sys_mix(sys_mix(0, first_hash), second_hash),
                                 text ? OPERANDS_TEXT : OPERANDS_BYTES);
    if (!pair)
        return;
    set_operand(&pair->sides[0], first, first_size);
    set_operand(&pair->sides[1], second, second_size);
}

/* A loop stops at the first letters that differ, so the rest of its keyword begins there. */
void __vivo_compare_letters(const uint8_t *first, const uint8_t *second)
{
    if (!operands.log || !first || !second || *first == *second)
        return;
    bool text = *first && *second;
    OperandPair *pair = add_pair((uintptr_t)__builtin_return_address(0),
                                 sys_mix(sys_mix(0, (uintptr_t)first), (uintptr_t)second),
                                 text ? OPERANDS_TEXT : OPERANDS_BYTES);
    if (!pair)
        return;
    set_operand(&pair->sides[0], first, measure(first, OPERAND_BYTES, text));
    set_operand(&pair->sides[1], second, measure(second, OPERAND_BYTES, text));
}
