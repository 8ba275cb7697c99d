#include "plugins/cc/objects.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include "plugins/cc/command.h"

static const char involving_other_files[] =
    "-fprofile* -fstack-usage* -fsave-* -ftime-trace* -fpass-plugin* -MJ*";

static bool includes_in_assembly(const char *path)
{
    g_autofree char *text = NULL;
    return !g_file_get_contents(path, &text, NULL, NULL) || strstr(text, ".incbin") ||
           strstr(text, ".include");
}

bool objects_depend_on_files(const char *source, const char *const *headers)
{
    for (; *headers; headers++) {
        if (**headers && includes_in_assembly(*headers))
            return true;
    }
    return !g_file_test(source, G_FILE_TEST_IS_REGULAR) || includes_in_assembly(source);
}

char *objects_locate(const Toolchain *toolchain, const GPtrArray *argv, GBytes *bitcode)
{
    struct stat clang;
    if (!toolchain->objects || stat(toolchain->clang, &clang) != 0)
        return NULL;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sum, (const guchar *)&clang.st_mtime, sizeof clang.st_mtime);
    for (guint i = 0; i < argv->len; i++) {
        if (command_word_matches(involving_other_files, argv->pdata[i]))
            return NULL;
        g_checksum_update(sum, argv->pdata[i], (gssize)strlen(argv->pdata[i]) + 1);
    }
    g_checksum_update(sum, g_bytes_get_data(bitcode, NULL), (gssize)g_bytes_get_size(bitcode));
    return g_build_filename(toolchain->objects, g_checksum_get_string(sum), NULL);
}

static bool copy(const char *from, const char *to)
{
    g_autofree char *data = NULL;
    gsize size;
    struct stat old;
    /* Such as /dev/null. */
    if (g_str_equal(to, "-") ||
        (lstat(to, &old) == 0 && (!S_ISREG(old.st_mode) || unlink(to) != 0)))
        return false;
    return g_file_test(from, G_FILE_TEST_IS_REGULAR) &&
           g_file_get_contents(from, &data, &size, NULL) && size > 0 &&
           g_file_set_contents_full(
               to, data, (gssize)size,
               G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, NULL);
}

bool objects_fetch(const char *cached, const char *object)
{
    return utime(cached, NULL) == 0 && copy(cached, object);
}

void objects_store(const char *cached, const char *object)
{
    copy(object, cached);
}
