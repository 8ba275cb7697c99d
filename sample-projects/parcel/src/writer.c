#include "parcel.h"

#include <stdbool.h>
#include <string.h>

#include "format.h"

static void put_number(parcel_writer *writer, size_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        writer->buf[writer->len++] = (uint8_t)(value >> 8 * i);
}

static void put_bytes(parcel_writer *writer, const void *data, size_t size)
{
    memcpy(writer->buf + writer->len, data, size);
    writer->len += size;
}

static bool begin_chunk(parcel_writer *writer, uint32_t tag, size_t size)
{
    if (size > MAX_BODY_SIZE || CHUNK_HEADER_SIZE + size > writer->capacity - writer->len)
        return false;
    put_number(writer, tag, 4);
    put_number(writer, size, 2);
    return true;
}

static size_t run_length(const uint8_t *data, size_t size)
{
    size_t length = 1;
    while (length < size && length < UINT8_MAX && data[length] == data[0])
        length++;
    return length;
}

parcel_status parcel_write_begin(parcel_writer *writer, uint8_t *buf, size_t capacity)
{
    *writer = (parcel_writer){buf, capacity, 0};
    if (capacity < SIGNATURE_SIZE)
        return PARCEL_TOO_LARGE;
    put_bytes(writer, SIGNATURE, SIGNATURE_SIZE);
    return PARCEL_OK;
}

parcel_status parcel_write_label(parcel_writer *writer, const char *text)
{
    if (!begin_chunk(writer, TAG_LABEL, strlen(text)))
        return PARCEL_TOO_LARGE;
    put_bytes(writer, text, strlen(text));
    return PARCEL_OK;
}

parcel_status parcel_write_entry(parcel_writer *writer, const char *name, const uint8_t *data,
                                 size_t size)
{
    size_t name_size = strlen(name);
    size_t packed_size = 0;
    for (size_t i = 0; i < size; i += run_length(data + i, size - i))
        packed_size += 2;
    bool packed = packed_size < size;
    if (name_size > PARCEL_MAX_NAME || size > MAX_BODY_SIZE ||
        !begin_chunk(writer, TAG_ENTRY,
                     ENTRY_HEADER_SIZE + name_size + (packed ? packed_size : size)))
        return PARCEL_TOO_LARGE;
    put_number(writer, name_size, 1);
    put_bytes(writer, name, name_size);
    put_number(writer, packed ? PARCEL_RUN_LENGTH : PARCEL_STORED, 1);
    put_number(writer, size, 2);
    if (!packed)
        put_bytes(writer, data, size);
    for (size_t i = 0; packed && i < size; i += run_length(data + i, size - i)) {
        put_number(writer, run_length(data + i, size - i), 1);
        put_number(writer, data[i], 1);
    }
    return PARCEL_OK;
}
