#include "plugins/afl/imports.h"

#include <unistd.h>

static bool read_header(int fd, off_t offset, ImportHeader *header)
{
    return pread(fd, header, sizeof *header, offset) == sizeof *header &&
           header->size <= CHANNEL_INPUT_MAX;
}

bool imports_load(Imports *imports, int fd)
{
    imports->fd = fd;
    imports->offset = 0;
    imports->left = 0;
    ImportHeader header;
    for (off_t at = 0; read_header(fd, at, &header); at += (off_t)(sizeof header + header.size))
        imports->left++;
    if (!imports->left)
        close(fd);
    return imports->left > 0;
}

bool imports_next(Imports *imports, ImportHeader *header)
{
    if (!imports->left)
        return false;
    off_t start = imports->offset + (off_t)sizeof *header;
    if (!read_header(imports->fd, imports->offset, header) ||
        pread(imports->fd, imports->input, header->size, start) != (ssize_t)header->size)
        *header = (ImportHeader){0};
    imports->offset = start + (off_t)header->size;
    if (--imports->left == 0)
        close(imports->fd);
    return true;
}
