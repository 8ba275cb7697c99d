#include "sums.h"

uint32_t sum_crc32(const uint8_t *data, size_t size)
{
    uint32_t crc = 0xffffffff;
    for (size_t i = 0; i < size; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
    }
    return ~crc;
}

uint16_t sum_fletcher(const uint8_t *data, size_t size)
{
    unsigned low = 0, high = 0;
    for (size_t i = 0; i < size; i++) {
        low = (low + data[i]) % 255;
        high = (high + low) % 255;
    }
    return (uint16_t)(high << 8 | low);
}
