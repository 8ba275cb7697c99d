/* parcel: a small archive format. A parcel is a signature and then chunks, each a four-byte tag,
 * a two-byte size and a body. Numbers are little-endian. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    PARCEL_MAX_ENTRIES = 16,
    PARCEL_MAX_NAME = 31,
    PARCEL_MAX_LABEL = 63,
    PARCEL_SEAL_SIZE = 16
};

typedef enum {
    PARCEL_OK,
    PARCEL_NOT_A_PARCEL,
    PARCEL_TRUNCATED,
    PARCEL_CORRUPT,
    PARCEL_TOO_LARGE,
    PARCEL_NO_MEMORY,
} parcel_status;

typedef enum {
    PARCEL_STORED,
    PARCEL_RUN_LENGTH,
    PARCEL_DELTA,
} parcel_method;

typedef struct {
    char name[PARCEL_MAX_NAME + 1];
    uint8_t *data;
    size_t size;
} parcel_entry;

typedef struct {
    char key[PARCEL_MAX_LABEL + 1];
    char value[PARCEL_MAX_LABEL + 1];
} parcel_label;

typedef struct {
    parcel_entry entries[PARCEL_MAX_ENTRIES];
    size_t entry_count;
    parcel_label label;
    uint8_t *seal; /* PARCEL_SEAL_SIZE bytes, or NULL */
} parcel;

/* Reads a whole parcel. After success, release `out` with parcel_clear(). */
parcel_status parcel_parse(const uint8_t *buf, size_t len, parcel *out);
void parcel_clear(parcel *contents);

/* Reads `key=value`. A backslash makes the next character plain; \n and \t are as in C. */
parcel_status parcel_parse_label(const char *text, size_t len, parcel_label *out);

/* The entry with this name, or NULL. */
const parcel_entry *parcel_find(const parcel *contents, const char *name);

/* The checksum of an entry's data. `index` must be less than `contents->entry_count`. */
uint16_t parcel_entry_checksum(const parcel *contents, size_t index);

uint16_t parcel_checksum(const uint8_t *buf, size_t len);

/* Undoes `method`. The result must fill `out` exactly. */
parcel_status parcel_unpack(parcel_method method, const uint8_t *in, size_t in_len, uint8_t *out,
                            size_t out_len);

const char *parcel_status_text(parcel_status status);

/* Builds a parcel in the caller's memory. `len` bytes of it are used. */
typedef struct {
    uint8_t *buf;
    size_t capacity;
    size_t len;
} parcel_writer;

parcel_status parcel_write_begin(parcel_writer *writer, uint8_t *buf, size_t capacity);
parcel_status parcel_write_label(parcel_writer *writer, const char *text);
parcel_status parcel_write_entry(parcel_writer *writer, const char *name, const uint8_t *data,
                                 size_t size);
