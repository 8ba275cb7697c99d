#include "core/project/disk_space.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>

#include "core/base/files.h"
#include "core/base/quantity.h"

/* A compiler removes what it could not finish, so a disk that was full has a little room again. And
 * the log may have had none for the complaint. */
#define NEARLY_FULL_BYTES ((uint64_t)8 << 20)
#define NEARLY_FULL_FILES 16

#define REMEDY "free some disk space there and try again; `vivo clean` removes vivo's own builds"

static char *describe_shortage(const char *folder)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0)
        return NULL;
    /* A total of 0 means that the file system has no such limit. */
    if (disk.f_files > 0 && disk.f_favail < NEARLY_FULL_FILES)
        return g_strdup_printf("the disk of %s can hold no more files: " REMEDY, folder);
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (disk.f_blocks == 0 || free_bytes >= NEARLY_FULL_BYTES)
        return NULL;
    g_autofree char *size = quantity_format_size(free_bytes);
    return g_strdup_printf("the disk of %s is full (%s free): " REMEDY, folder, size);
}

static bool log_mentions(const char *log, int code)
{
    size_t size = 0;
    g_autofree char *text = files_read(log, &size, NULL);
    const char *complaint = g_strerror(code);
    return text && memmem(text, size, complaint, strlen(complaint));
}

char *disk_space_explain_failure(const char *folder, const char *log)
{
    char *shortage = describe_shortage(folder);
    if (!shortage)
        shortage = describe_shortage(g_get_tmp_dir());
    if (shortage)
        return shortage;
    if (log_mentions(log, ENOSPC) || log_mentions(log, EDQUOT))
        return g_strdup_printf("it ran out of space or quota in %s or %s: " REMEDY, folder,
                               g_get_tmp_dir());
    return NULL;
}
