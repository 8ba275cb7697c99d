#include "plugins/cc/keep.h"

#include "plugins/wire/model.h"

#include <inttypes.h>
#include <stdio.h>

#define KEEP_VERSION 1

static bool write_file(const Toolchain *toolchain, const char *kind, uint64_t id,
                       const char *suffix, const char *data, size_t size)
{
    g_autofree char *folder = g_build_filename(toolchain->keep, kind, NULL);
    g_autofree char *path = g_strdup_printf("%s/%016" PRIx64 "%s", folder, id, suffix);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(folder, 0777);
    /* Removing the old file first spares the wait for the disk that replacing it would bring. */
    remove(path);
    if (g_file_set_contents_full(path, data, (gssize)size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0666, &error))
        return true;
    fprintf(stderr, "vivo-cc: VIVO_KEEP: %s\n", error->message);
    return false;
}

/* A key file holds UTF-8, and paths need not be. */
static void set_text(GKeyFile *file, const char *group, const char *key, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_key_file_set_string(file, group, key, valid);
}

static void set_words(GKeyFile *file, const char *group, const char *key, const Command *command,
                      unsigned roles)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    command_add_words(words, command, roles);
    g_ptr_array_add(words, NULL);
    g_key_file_set_string_list(file, group, key, (const char *const *)words->pdata, words->len - 1);
}

static GKeyFile *describe(const Toolchain *toolchain, const Command *command, const char *group)
{
    GKeyFile *file = g_key_file_new();
    g_key_file_set_integer(file, group, "version", KEEP_VERSION);
    g_key_file_set_boolean(file, group, "c++", g_str_has_suffix(toolchain->clang, "++"));
    set_text(file, group, "folder", toolchain->folder);
    set_words(file, group, "flags", command, WORD_GENERAL);
    return file;
}

static bool write_description(const Toolchain *toolchain, const char *kind, uint64_t id,
                              GKeyFile *file)
{
    gsize size;
    g_autofree char *data = g_key_file_to_data(file, &size, NULL);
    return write_file(toolchain, kind, id, ".ini", data, size);
}

static char *name_path(const Toolchain *toolchain, const char *path)
{
    return model_name_path(toolchain->root, toolchain->folder, path);
}

bool keep_unit(const Toolchain *toolchain, const Command *command, const Word *source,
               const char *object, uint64_t id, GBytes *bitcode)
{
    if (!toolchain->keep)
        return true;
    g_autoptr(GKeyFile) file = describe(toolchain, command, "unit");
    g_autofree char *source_name = name_path(toolchain, source->text);
    g_autofree char *object_name = object ? name_path(toolchain, object) : g_strdup("");
    set_text(file, "unit", "source", source_name);
    set_text(file, "unit", "object", object_name);
    return write_file(toolchain, "units", id, ".bc", g_bytes_get_data(bitcode, NULL),
                      g_bytes_get_size(bitcode)) &&
           write_description(toolchain, "units", id, file);
}

bool keep_link(const Toolchain *toolchain, const Command *command)
{
    if (!toolchain->keep)
        return true;
    g_autoptr(GKeyFile) file = describe(toolchain, command, "link");
    g_autofree char *output = name_path(toolchain, command_link_output(command));
    set_text(file, "link", "output", output);
    set_words(file, "link", "inputs", command, WORD_SOURCE | WORD_INPUT | WORD_LINKER);
    return write_description(toolchain, "links", model_hash(0, output, strlen(output)), file);
}
