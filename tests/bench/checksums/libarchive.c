/* Reads the start of each entry of an archive in memory, in the formats that have checksums. */
#include <stdint.h>

#include "archive.h"

#define ENTRIES_MAX 64
#define READS_MAX 16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_entries(struct archive *archive)
{
    static char buffer[4096];
    struct archive_entry *entry;
    for (int i = 0; i < ENTRIES_MAX; i++) {
        int status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF || status == ARCHIVE_FATAL)
            return;
        la_ssize_t got = 1;
        for (int reads = 0; reads < READS_MAX && got > 0; reads++)
            got = archive_read_data(archive, buffer, sizeof buffer);
        if (got == ARCHIVE_FATAL)
            return;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_7zip(archive);
    archive_read_support_format_cab(archive);
    archive_read_support_format_lha(archive);
    archive_read_support_format_rar(archive);
    archive_read_support_format_rar5(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    if (archive_read_open_memory(archive, data, size) == ARCHIVE_OK)
        read_entries(archive);
    archive_read_free(archive);
    return 0;
}
