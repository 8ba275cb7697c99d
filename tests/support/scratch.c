#include "tests/support/scratch.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/process.h"

Scratch *scratch_new(void)
{
    GError *error = NULL;
    g_autofree char *folder = files_make_temp_folder(&error);
    g_assert_no_error(error);
    return realpath(folder, NULL);
}

void scratch_free(Scratch *folder)
{
    GError *error = NULL;
    files_remove(folder, &error);
    g_assert_no_error(error);
    g_free(folder);
}

char *scratch_path(const char *folder, const char *relative)
{
    return g_build_filename(folder, relative, NULL);
}

void scratch_write(const char *folder, const char *relative, const char *content)
{
    GError *error = NULL;
    g_autofree char *path = scratch_path(folder, relative);
    g_autofree char *parent = g_path_get_dirname(path);
    if (files_make_folder(parent, &error))
        files_write(path, content, -1, &error);
    g_assert_no_error(error);
}

char *scratch_output(const char *folder, const char *command)
{
    GError *error = NULL;
    ProcessStatus status = {0};
    char *output = NULL;
    process_run(&(ProcessSpec){.shell = command, .cwd = folder}, NULL, &status, &output, &error);
    g_assert_no_error(error);
    if (!process_status_ok(&status))
        g_error("`%s` ended with status %d: %s", command, status.exit_code, output);
    return output;
}

void scratch_run(const char *folder, const char *command)
{
    g_free(scratch_output(folder, command));
}

char *source_path(const char *relative)
{
    const char *source = g_getenv("SOURCE");
    return g_canonicalize_filename(relative, source && *source == '/' ? source : NULL);
}

void scratch_expect(const char *folder, const char *command, const char *expected)
{
    g_autofree char *output = scratch_output(folder, command);
    g_assert_cmpstr(g_strchomp(output), ==, expected);
}

void assert_error_mentions(const GError *error, int code, const char *text)
{
    g_assert_error(error, VIVO_ERROR, code);
    if (!strstr(error->message, text))
        g_error("the message \"%s\" lacks \"%s\"", error->message, text);
}
