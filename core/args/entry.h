/* The stored form of ArgValues: a header, then one entry for each value. Private to core/args. */
#pragma once

#include "core/args/args.h"
#include "core/args/value.h"

#include <string.h>

#define VALUES_MAGIC 0x47524176u /* "vARG" */
#define VALUES_VERSION 1

struct ArgValues {
    uint32_t magic;
    uint32_t version;
    uint32_t size;
    uint32_t length;
};

/* Followed by the name and the spelling, the counts, and the data; each of these three parts is
 * padded with zeros to a multiple of 8. The members are those of ArgValue. */
typedef struct {
    uint32_t size;
    uint32_t head_size; /* up to the counts */
    uint32_t instances;
    uint32_t data_size;
    uint32_t place;
    uint16_t rank;
    uint16_t param;
    uint8_t kind;
    uint8_t number;
    uint8_t width;
    uint8_t fuzzed;
    uint8_t is_inline;
    uint8_t reserved[3];
} ValueEntry;

/* Holds every C integer up to 64 bits, signed or not. Wider ones and results saturate. */
typedef __int128 Wide __attribute__((aligned(8)));
#define WIDE_MAX ((Wide)1 << 120)

/* The rest of a `long double` is padding. */
#define LONG_DOUBLE_BYTES 10

typedef union {
    Wide integer;
    double real;
} Number;

static inline size_t align8(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

static inline bool kind_has_counts(unsigned kind)
{
    return kind != ARG_SCALAR && kind != ARG_END;
}

/* What the counts take up in an entry, with their padding. */
static inline size_t counts_size(unsigned kind, size_t instances)
{
    return kind_has_counts(kind) ? align8(instances * sizeof(uint32_t)) : 0;
}

static inline uint32_t count_elements(uint32_t count)
{
    return count == ARG_NULL ? 0 : count;
}

static inline const ValueEntry *entry_first(const ArgValues *values)
{
    return (const ValueEntry *)(values + 1);
}

static inline const ValueEntry *entry_next(const ValueEntry *entry)
{
    return (const ValueEntry *)((const uint8_t *)entry + entry->size);
}

static inline const char *entry_name(const ValueEntry *entry)
{
    return (const char *)(entry + 1);
}

static inline uint32_t *entry_counts(const ValueEntry *entry)
{
    return (uint32_t *)((const uint8_t *)entry + entry->head_size);
}

static inline uint8_t *entry_data(const ValueEntry *entry)
{
    return (uint8_t *)entry_counts(entry) + counts_size(entry->kind, entry->instances);
}

const ValueEntry *entry_find(const ArgValues *values, const char *name);

/* The scalar or the count of one instance, of which there may be none: that gives 0. */
Number entry_number(const ValueEntry *entry, uint32_t instance);

Number number_load(const uint8_t *bytes, unsigned number, unsigned width);
void number_store(uint8_t *bytes, unsigned number, unsigned width, Number value);
Number number_convert(Number value, bool from_real, bool to_real);

/* Appends entries to a block with room for ARG_VALUES_MAX, touching no more than it fills. */
typedef struct {
    ArgValues *values;
    ValueEntry *entry; /* the one being written */
} ValuesWriter;

void writer_start(ValuesWriter *writer, ArgValues *out);

/* Begins an entry like `head`; the caller fills in its counts. False if there is no room. */
bool writer_begin(ValuesWriter *writer, const ValueEntry *head, size_t instances);

/* How much more data fits, and where it goes. */
size_t writer_room(const ValuesWriter *writer, uint8_t **next);

/* Adds `size` bytes to the entry's data, for the caller to fill. NULL if there is no room. */
uint8_t *writer_extend(ValuesWriter *writer, size_t size);
void writer_end(ValuesWriter *writer);

/* How many of `limit` elements come before the first that is zero. */
size_t string_length(const uint8_t *data, unsigned width, size_t limit);
