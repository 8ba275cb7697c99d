#include "core/host/input_readers.h"

#include "core/base/files.h"

InputReader *input_reader_new(uint32_t host)
{
    InputReader *reader = g_new(InputReader, 1);
    *reader = (InputReader){
        .host = host,
        .main = PROGRAM_NONE,
        .paths = g_ptr_array_new_with_free_func(g_free),
        .functions = g_array_new(false, false, sizeof(uint32_t)),
    };
    return reader;
}

void input_reader_free(InputReader *reader)
{
    g_ptr_array_unref(reader->paths);
    g_array_unref(reader->functions);
    g_free(reader);
}

void input_reader_add_function(InputReader *reader, const Function *function)
{
    if (g_str_equal(function->name, "main"))
        reader->main = function->index;
    else if (function->is_library && reader->paths->len > 0)
        g_array_append_val(reader->functions, function->index);
}

const char *input_path_name(const char *path)
{
    return *path ? path : "the standard input";
}

const char *input_path_in_tree(const char *root, const char *path, bool named)
{
    const char *relative = files_relative(root, path);
    if (relative)
        return relative;
    return named ? path : NULL;
}

void input_reader_add_input(InputReader *reader, const char *root, const char *path, bool named)
{
    const char *kept = input_path_in_tree(root, path, named);
    if (!kept)
        return;
    g_ptr_array_add(reader->paths, g_strdup(kept));
    reader->n_named += named;
}
