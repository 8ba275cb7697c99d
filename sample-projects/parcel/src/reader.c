#include "parcel.h"

#include <stdlib.h>
#include <string.h>

#include "format.h"

static size_t read_u16(const uint8_t *at)
{
    return at[0] | (size_t)at[1] << 8;
}

static uint32_t read_u32(const uint8_t *at)
{
    return (uint32_t)(read_u16(at) | read_u16(at + 2) << 16);
}

const parcel_entry *parcel_find(const parcel *contents, const char *name)
{
    for (size_t i = 0; i < contents->entry_count; i++) {
        if (strcmp(contents->entries[i].name, name) == 0)
            return &contents->entries[i];
    }
    return NULL;
}

/* A later entry replaces an earlier one of the same name. */
static parcel_entry *claim_entry(parcel *out, const char *name)
{
    parcel_entry *entry = (parcel_entry *)parcel_find(out, name);
    if (entry) {
        free(entry->data); /* BUG 3: it is freed again if the new data turns out to be corrupt */
        return entry;
    }
    if (out->entry_count == PARCEL_MAX_ENTRIES)
        return NULL;
    entry = &out->entries[out->entry_count++];
    memcpy(entry->name, name, sizeof entry->name);
    return entry;
}

static parcel_status read_entry(const uint8_t *body, size_t size, parcel *out)
{
    if (size < ENTRY_HEADER_SIZE || size - ENTRY_HEADER_SIZE < body[0])
        return PARCEL_TRUNCATED;
    size_t name_size = body[0];
    if (name_size > PARCEL_MAX_NAME)
        return PARCEL_TOO_LARGE;
    char name[PARCEL_MAX_NAME + 1] = "";
    memcpy(name, body + 1, name_size);
    parcel_entry *entry = claim_entry(out, name);
    if (!entry)
        return PARCEL_TOO_LARGE;

    size_t header_size = ENTRY_HEADER_SIZE + name_size;
    size_t data_size = read_u16(body + name_size + 2);
    uint8_t *data = malloc(data_size + 1);
    if (!data)
        return PARCEL_NO_MEMORY;
    parcel_status status =
        parcel_unpack(body[name_size + 1], body + header_size, size - header_size, data, data_size);
    if (status != PARCEL_OK) {
        free(data);
        return status;
    }
    entry->data = data;
    entry->size = data_size;
    return PARCEL_OK;
}

static parcel_status read_seal(const uint8_t *body, size_t size, parcel *out)
{
    if (out->seal)
        return PARCEL_CORRUPT;
    out->seal = calloc(1, PARCEL_SEAL_SIZE);
    if (!out->seal)
        return PARCEL_NO_MEMORY;
    memcpy(out->seal, body, size); /* BUG 1: `size` may be more than PARCEL_SEAL_SIZE */
    return PARCEL_OK;
}

static parcel_status read_chunk(uint32_t tag, const uint8_t *body, size_t size, parcel *out)
{
    if (tag == TAG_ENTRY)
        return read_entry(body, size, out);
    if (tag == TAG_LABEL)
        return parcel_parse_label((const char *)body, size, &out->label);
    if (tag == TAG_SEAL)
        return read_seal(body, size, out);
    return PARCEL_OK; /* from a later version */
}

parcel_status parcel_parse(const uint8_t *buf, size_t len, parcel *out)
{
    memset(out, 0, sizeof *out);
    if (len < SIGNATURE_SIZE || memcmp(buf, SIGNATURE, SIGNATURE_SIZE) != 0)
        return PARCEL_NOT_A_PARCEL;
    for (size_t at = SIGNATURE_SIZE; at < len;) {
        parcel_status status = PARCEL_TRUNCATED;
        size_t left = len - at;
        if (left >= CHUNK_HEADER_SIZE && read_u16(buf + at + 4) <= left - CHUNK_HEADER_SIZE) {
            size_t size = read_u16(buf + at + 4);
            status = read_chunk(read_u32(buf + at), buf + at + CHUNK_HEADER_SIZE, size, out);
            at += CHUNK_HEADER_SIZE + size;
        }
        if (status != PARCEL_OK) {
            parcel_clear(out);
            return status;
        }
    }
    return PARCEL_OK;
}

void parcel_clear(parcel *contents)
{
    for (size_t i = 0; i < contents->entry_count; i++)
        free(contents->entries[i].data);
    free(contents->seal);
    memset(contents, 0, sizeof *contents);
}

const char *parcel_status_text(parcel_status status)
{
    static const char *const texts[] = {"fine",    "not a parcel", "cut short",
                                        "corrupt", "too large",    "out of memory"};
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown";
}
