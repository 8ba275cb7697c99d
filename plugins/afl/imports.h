/* Reading the file of an import: seeds that afl-fuzz is to try. See plugins/wire/fuzzer.h. */
#pragma once

#include <sys/types.h>

#include "plugins/wire/channel.h"
#include "plugins/wire/fuzzer.h"

typedef struct {
    uint32_t left; /* inputs; while there are any, the file is open */
    int fd;
    off_t offset;
    uint8_t input[CHANNEL_INPUT_MAX];
} Imports;

/* Takes the descriptor. False if it holds no input. */
bool imports_load(Imports *imports, int fd);

/* Reads the next one into `input`. False if none is left. */
bool imports_next(Imports *imports, ImportHeader *header);
