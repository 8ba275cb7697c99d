#include "core/findings/proof/host_command.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"
#include "core/findings/proof/shell_words.h"

#define REWRITES_MAX 3

/* The way from a test's folder back to the root: "." or "../..". */
static char *way_to_root(const char *folder)
{
    if (!folder || !*folder)
        return g_strdup(".");
    GString *way = g_string_new("..");
    for (const char *slash = folder; (slash = strchr(slash, '/')); slash++)
        g_string_append(way, "/..");
    return g_string_free(way, false);
}

/* Appends a word in which paths within the tree have become relative to the test's folder. */
static void append_relative(GString *command, const char *text, const char *tree, const Host *host)
{
    const char *folder = files_relative(tree, host->folder);
    g_autofree char *own_prefix = g_strconcat(host->folder, "/", NULL);
    g_autofree char *way = way_to_root(folder);
    g_autoptr(GString) word = g_string_new(text);
    if (folder) {
        g_string_replace(word, own_prefix, "./", 0);
        g_string_replace(word, tree, way, 0);
    }
    g_autofree char *quoted = syntax_shell_word(word->str);
    g_string_append(command, quoted);
}

/* Those by which a suite tells a test where its libraries and its files are. */
static bool is_needed_variable(const char *name, const char *value, const char *tree)
{
    static const char *const incidental[] = {
        "_", "PATH", "PWD", "OLDPWD", "TMPDIR", "GIT_CEILING_DIRECTORIES", NULL};
    if (!syntax_is_identifier(name) || g_str_has_prefix(name, "VIVO_") ||
        g_strv_contains(incidental, name))
        return false;
    return strstr(value, tree) || g_str_has_suffix(name, "srcdir") ||
           g_str_has_suffix(name, "builddir");
}

static char *test_command(const char *tree, const Host *host)
{
    GString *command = g_string_new(NULL);
    const char *folder = files_relative(tree, host->folder);
    if (!folder || *folder) {
        g_autofree char *quoted = syntax_shell_word(folder ? folder : host->folder);
        g_string_append_printf(command, "cd %s && ", quoted);
    }
    for (char **variable = host->environment; *variable; variable++) {
        const char *sign = strchr(*variable, '=');
        g_autofree char *name = sign ? g_strndup(*variable, (size_t)(sign - *variable)) : NULL;
        if (!name || !is_needed_variable(name, sign + 1, tree))
            continue;
        g_string_append_printf(command, "%s=", name);
        append_relative(command, sign + 1, tree, host);
        g_string_append_c(command, ' ');
    }
    append_relative(command, host->program, tree, host);
    for (char **argument = host->argv + 1; *argument; argument++)
        append_relative(g_string_append_c(command, ' '), *argument, tree, host);
    return g_string_free(command, false);
}

char *host_command(const Target *target, const Host *host)
{
    return host->command ? g_strdup(host->command) : test_command(target_tree(target), host);
}

/* How much of a word is an option before a file's name, as in `--input=FILE` and `if=FILE`. */
static size_t option_length(const char *word)
{
    size_t length = strspn(word, SYNTAX_NAME_CHARACTERS "-");
    return word[length] == '=' ? length + 1 : 0;
}

/* The folders are not compared, since the command may change its own. */
static bool may_name(const char *word, const char *path)
{
    g_autofree char *pattern = g_path_get_basename(word + option_length(word));
    g_autofree char *name = g_path_get_basename(path);
    return g_str_equal(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

bool host_command_names(const Target *target, const Host *host, const char *path)
{
    g_autofree char *command = host_command(target, host);
    g_autoptr(GArray) words = shell_words(command);
    for (guint i = 0; i < words->len; i++) {
        const char *word = g_array_index(words, ShellWord, i).text;
        if (!strchr(word, '*') && may_name(word, path))
            return true;
    }
    return false;
}

GPtrArray *host_command_files(const Target *target, const Host *host)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) words = shell_words(host->command ? host->command : "");
    for (guint i = 0; i < words->len; i++) {
        const char *word = g_array_index(words, ShellWord, i).text;
        g_autofree char *path =
            g_canonicalize_filename(word + option_length(word), target_tree(target));
        g_autofree char *real = realpath(path, NULL);
        const char *relative = real ? files_relative(target_tree(target), real) : NULL;
        if (relative && g_file_test(real, G_FILE_TEST_IS_REGULAR))
            strings_add_once(files, g_strdup(relative));
    }
    return files;
}

/* One word at a time, as another may be what writes the file or compares with it. */
static void add_with_other_word(GPtrArray *commands, const char *command, const char *path)
{
    g_autoptr(GArray) words = shell_words(command);
    for (guint i = 0; i < words->len && commands->len < REWRITES_MAX; i++) {
        const ShellWord *word = &g_array_index(words, ShellWord, i);
        if (word->start == word->command_start || !may_name(word->text, path))
            continue;
        g_ptr_array_add(commands,
                        g_strdup_printf("%.*s%.*s" HOST_COMMAND_INPUT "%s", (int)word->start,
                                        command, (int)option_length(word->text), word->text,
                                        command + word->end));
    }
}

static bool names_executable(const Program *program, const char *word)
{
    for (uint32_t i = 0; i < program_n_modules(program); i++) {
        const Module *module = program_module(program, i);
        if (module->kind == MODULE_EXECUTABLE && !strchr(word, '*') && may_name(word, module->path))
            return true;
    }
    return false;
}

/* What fed the program through a pipe is left out. Of two redirections, the last counts. */
static void add_with_redirection(GPtrArray *commands, const char *command, const Program *program)
{
    g_autoptr(GArray) words = shell_words(command);
    for (guint i = 0; i < words->len && commands->len < REWRITES_MAX; i++) {
        const ShellWord *word = &g_array_index(words, ShellWord, i);
        if (!names_executable(program, word->text))
            continue;
        strings_add_once(commands, g_strdup_printf("%.*s%.*s <" HOST_COMMAND_INPUT "%s",
                                                   (int)word->pipeline_start, command,
                                                   (int)(word->command_end - word->command_start),
                                                   command + word->command_start,
                                                   command + word->command_end));
    }
}

GPtrArray *host_commands_replacing(const Target *target, const Host *host, const char *path)
{
    GPtrArray *commands = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *command = host_command(target, host);
    if (!*path) {
        add_with_redirection(commands, command, target_program(target));
        return commands;
    }
    add_with_other_word(commands, command, path);
    /* The host may find the file by itself, or go by its suffix. */
    if (!g_path_is_absolute(path)) {
        g_autofree char *explicit = g_strconcat(*path == '-' ? "./" : "", path, NULL);
        g_autofree char *quoted = syntax_shell_word(explicit);
        g_ptr_array_add(commands,
                        g_strdup_printf("cp -f " HOST_COMMAND_INPUT " %s && %s", quoted, command));
    }
    return commands;
}

char *host_command_show(const char *command, const char *file)
{
    GString *shown = g_string_new(command);
    g_string_replace(shown, HOST_COMMAND_INPUT, file, 1);
    return g_string_free(shown, false);
}
