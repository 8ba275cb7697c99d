#include "parcel.h"

#include <string.h>

/* Pairs of a count and a byte. */
static parcel_status unpack_runs(const uint8_t *in, size_t in_len, uint8_t *out, size_t out_len)
{
    if (in_len % 2 != 0)
        return PARCEL_TRUNCATED;
    size_t used = 0;
    for (size_t i = 0; i < in_len; i += 2) {
        if (in[i] == 0 || in[i] > out_len - used)
            return PARCEL_CORRUPT;
        memset(out + used, in[i + 1], in[i]);
        used += in[i];
    }
    return used == out_len ? PARCEL_OK : PARCEL_TRUNCATED;
}

/* Each byte is the step from the one before. */
static void unpack_deltas(const uint8_t *in, uint8_t *out, size_t len)
{
    uint8_t value = 0;
    for (size_t i = 0; i < len; i++) {
        value += in[i];
        out[i] = value;
    }
}

parcel_status parcel_unpack(parcel_method method, const uint8_t *in, size_t in_len, uint8_t *out,
                            size_t out_len)
{
    if (method == PARCEL_RUN_LENGTH)
        return unpack_runs(in, in_len, out, out_len);
    if (in_len != out_len)
        return PARCEL_CORRUPT;
    if (method == PARCEL_STORED)
        memcpy(out, in, in_len);
    else if (method == PARCEL_DELTA)
        unpack_deltas(in, out, in_len);
    else
        return PARCEL_CORRUPT;
    return PARCEL_OK;
}

/* Fletcher's, of 16 bits. */
uint16_t parcel_checksum(const uint8_t *buf, size_t len)
{
    unsigned low = 0;
    unsigned high = 0;
    for (size_t i = 0; i < len; i++) {
        low = (low + buf[i]) % 255;
        high = (high + low) % 255;
    }
    return (uint16_t)(high << 8 | low);
}

uint16_t parcel_entry_checksum(const parcel *contents, size_t index)
{
    const parcel_entry *entry = &contents->entries[index];
    return parcel_checksum(entry->data, entry->size);
}
