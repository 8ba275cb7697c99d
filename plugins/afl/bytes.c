#include "plugins/afl/bytes.h"

#include <string.h>

#define TEXT_SAMPLE 256

void mutant_set(Mutant *mutant, Bytes bytes)
{
    mutant->size = size_min(bytes.size, mutant->room);
    memcpy(mutant->data, bytes.data, mutant->size);
}

size_t mutant_resize_piece(Mutant *mutant, size_t at, size_t old_size, size_t new_size)
{
    old_size = size_min(old_size, mutant->size - at);
    new_size = size_min(new_size, mutant->room - at);
    size_t tail = size_min(mutant->size - at - old_size, mutant->room - at - new_size);
    if (new_size != old_size)
        memmove(mutant->data + at + new_size, mutant->data + at + old_size, tail);
    mutant->size = at + new_size + tail;
    return new_size;
}

void mutant_replace(Mutant *mutant, size_t at, size_t old_size, Bytes piece)
{
    memcpy(mutant->data + at, piece.data, mutant_resize_piece(mutant, at, old_size, piece.size));
}

bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

bool bytes_are_text(Bytes bytes)
{
    size_t sample = size_min(bytes.size, TEXT_SAMPLE);
    size_t printable = 0;
    for (size_t i = 0; i < sample; i++)
        printable += isprint(bytes.data[i]) || isspace(bytes.data[i]);
    return printable * 4 >= sample * 3;
}

uint64_t integer_load(const uint8_t *from, size_t width, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | from[big_endian ? i : width - 1 - i];
    return value;
}

void integer_store(uint8_t *to, size_t width, bool big_endian, uint64_t value)
{
    for (size_t i = 0; i < width; i++, value >>= 8)
        to[big_endian ? width - 1 - i : i] = (uint8_t)value;
}
