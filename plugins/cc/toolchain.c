#include "plugins/cc/toolchain.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CANNOT_RUN 127

static int complain(const char *action, const char *subject, int number)
{
    fprintf(stderr, "vivo-cc: cannot %s %s: %s\n", action, subject, g_strerror(number));
    return CANNOT_RUN;
}

/* An empty variable counts as unset. */
static const char *read_variable(const char *name, const char *fallback)
{
    const char *value = g_getenv(name);
    return value && *value ? value : fallback;
}

static bool read_sanitizers(Toolchain *toolchain)
{
    g_auto(GStrv) names = g_strsplit_set(read_variable("VIVO_SANITIZERS", "address"), ", ", -1);
    for (char **name = names; *name; name++) {
        if (strcmp(*name, "address") == 0) {
            toolchain->address = true;
        } else if (strcmp(*name, "undefined") == 0) {
            toolchain->undefined = true;
        } else if (strcmp(*name, "leak") == 0) {
            toolchain->leak = true;
        } else if (**name && strcmp(*name, "none") != 0) {
            g_autofree char *shown = g_strescape(*name, NULL);
            fprintf(stderr,
                    "vivo-cc: VIVO_SANITIZERS: unknown sanitizer \"%s\"; use address, undefined, "
                    "leak or none\n",
                    shown);
            return false;
        }
    }
    return true;
}

Toolchain *toolchain_new(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    g_autoptr(Toolchain) toolchain = g_new0(Toolchain, 1);
    toolchain->clang = strstr(name, "++") ? VIVO_LLVM_BINDIR "/clang++" : VIVO_LLVM_BINDIR "/clang";
    toolchain->stands_for_gcc =
        strstr(name, "gcc") || (strstr(name, "g++") && !strstr(name, "clang"));
    toolchain->folder = g_get_current_dir();
    toolchain->keep = read_variable("VIVO_KEEP", NULL);
    toolchain->objects = read_variable("VIVO_OBJECTS", NULL);
    toolchain->plain = read_variable("VIVO_PLAIN", NULL) != NULL;
    toolchain->root_is_given = read_variable("VIVO_ROOT", NULL) != NULL;
    const char *root = read_variable("VIVO_ROOT", toolchain->folder);
    toolchain->root = realpath(root, NULL);
    if (!toolchain->root) {
        complain("find VIVO_ROOT", root, errno);
        return NULL;
    }
    return read_sanitizers(toolchain) ? g_steal_pointer(&toolchain) : NULL;
}

void toolchain_free(Toolchain *toolchain)
{
    free(toolchain->root);
    g_free(toolchain->folder);
    g_free(toolchain);
}

GPtrArray *toolchain_argv(const Toolchain *toolchain)
{
    GPtrArray *argv = g_ptr_array_new_with_free_func(g_free);
    toolchain_add(argv, toolchain->clang, NULL);
    return argv;
}

void toolchain_add(GPtrArray *argv, ...)
{
    va_list words;
    va_start(words, argv);
    for (const char *word; (word = va_arg(words, const char *));)
        g_ptr_array_add(argv, g_strdup(word));
    va_end(words);
}

void toolchain_add_sanitizers(const Toolchain *toolchain, GPtrArray *argv)
{
    /* Fortified functions abort on their own, with no report. And the optimiser would turn a test
     * of a constant table's entry into one of the index, which then no sanitizer checks. */
    if (toolchain->address)
        toolchain_add(argv, "-fsanitize=address", "-U_FORTIFY_SOURCE", "-mllvm",
                      "-instcombine-maxarray-size=0", NULL);
    else if (toolchain->leak)
        toolchain_add(argv, "-fsanitize=leak", NULL);
    /* The two that are left out need the C++ library and RTTI, in every program. */
    if (toolchain->undefined)
        toolchain_add(argv, "-fsanitize=undefined", "-fno-sanitize=vptr,function",
                      "-fno-sanitize-recover=all", NULL);
}

void toolchain_add_leniency(const Toolchain *toolchain, GPtrArray *argv)
{
    toolchain_add(argv, "-Qunused-arguments", "-Wno-ignored-optimization-argument", NULL);
    if (toolchain->stands_for_gcc)
        toolchain_add(argv, "-Wno-error", "-Wno-unknown-warning-option", NULL);
}

int toolchain_scratch_new(GBytes *content)
{
    int file = memfd_create("vivo-cc", 0);
    ssize_t size = content ? (ssize_t)g_bytes_get_size(content) : 0;
    if (file < 0 || (size > 0 && pwrite(file, g_bytes_get_data(content, NULL), size, 0) != size))
        exit(complain("make", "a file in memory", errno));
    return file;
}

GBytes *toolchain_scratch_take(int file)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, NULL);
    if (!mapped)
        exit(complain("read", "a file in memory", errno));
    close(file);
    return g_mapped_file_get_bytes(mapped);
}

/* Puts the arguments in a response file, for a command that came in one and is too long without. */
static GPtrArray *shorten(const GPtrArray *argv)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 1; i < argv->len; i++) {
        for (const char *c = argv->pdata[i]; *c; c++) {
            g_string_append_c(text, '\\');
            g_string_append_c(text, *c);
        }
        g_string_append_c(text, '\n');
    }
    g_autoptr(GBytes) content = g_string_free_to_bytes(text);
    GPtrArray *shorter = g_ptr_array_new_with_free_func(g_free);
    toolchain_add(shorter, argv->pdata[0], NULL);
    g_ptr_array_add(shorter, g_strdup_printf("@/proc/self/fd/%d", toolchain_scratch_new(content)));
    return shorter;
}

/* The array's strings and a NULL. Only the list is the caller's to free. */
static char **terminated(const GPtrArray *argv)
{
    return memcpy(g_new0(char *, argv->len + 1), argv->pdata, argv->len * sizeof(char *));
}

static int spawn(const GPtrArray *argv, const int streams[3], pid_t *child)
{
    g_autofree char **words = terminated(argv);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) {
        if (streams[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    }
    int failure = posix_spawn(child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

int toolchain_run(GPtrArray *argv, int input, int output, GBytes **errors)
{
    int streams[] = {input, output, errors ? toolchain_scratch_new(NULL) : -1};
    pid_t child;
    int status = 0, failure = spawn(argv, streams, &child);
    if (failure == E2BIG) {
        g_autoptr(GPtrArray) shorter = shorten(argv);
        failure = spawn(shorter, streams, &child);
    }
    while (!failure && waitpid(child, &status, 0) < 0)
        failure = errno == EINTR ? 0 : errno;
    if (errors)
        *errors = toolchain_scratch_take(streams[2]);
    if (failure)
        return complain("run", argv->pdata[0], failure);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int toolchain_feed(GPtrArray *argv, GBytes *input, GBytes **errors)
{
    int file = toolchain_scratch_new(input);
    int status = toolchain_run(argv, file, -1, errors);
    close(file);
    return status;
}

int toolchain_exec(GPtrArray *argv)
{
    g_autofree char **words = terminated(argv);
    execv(words[0], words);
    /* This copes with a command that is too long, and reports any other cause. */
    return toolchain_run(argv, -1, -1, NULL);
}

bool toolchain_file_has_name(const char *path, const char *name)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file || g_mapped_file_get_length(file) == 0)
        return false;
    return memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), name,
                  strlen(name) + 1) != NULL;
}

char *toolchain_text(GBytes *text)
{
    gsize size;
    const char *data = g_bytes_get_data(text, &size);
    return g_strndup(size ? data : "", size);
}

void toolchain_print(GBytes *text, FILE *stream)
{
    if (g_bytes_get_size(text) > 0)
        fwrite(g_bytes_get_data(text, NULL), 1, g_bytes_get_size(text), stream);
}
