#pragma once

#include <stddef.h>
#include <stdint.h>

uint32_t sum_crc32(const uint8_t *data, size_t size);
uint16_t sum_fletcher(const uint8_t *data, size_t size);
