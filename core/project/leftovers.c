#include "core/project/leftovers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/process.h"
#include "core/project/names.h"

#define UNTRACKED_WARNING \
    "binaries are left out of the workspace even if git tracks them, since git fails: %s"

struct Leftovers {
    char *root;
    Task *task;
    GHashTable *tracked; /* files and folders, relative; NULL until a file is in doubt */
    char *build_folder;  /* the last one met, relative */
};

Leftovers *leftovers_new(const char *root, Task *task)
{
    Leftovers *leftovers = g_new0(Leftovers, 1);
    leftovers->root = g_strdup(root);
    leftovers->task = task;
    return leftovers;
}

void leftovers_free(Leftovers *leftovers)
{
    if (!leftovers)
        return;
    g_clear_pointer(&leftovers->tracked, g_hash_table_unref);
    g_free(leftovers->root);
    g_free(leftovers->build_folder);
    g_free(leftovers);
}

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return access(path, F_OK) == 0;
}

static void add_with_parents(GHashTable *paths, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        g_hash_table_add(paths, g_strndup(path, slash - path));
    g_hash_table_add(paths, g_strdup(path));
}

/* git puts an odd name in quotes, and escapes it as C does. */
static char *unquote(const char *line)
{
    if (line[0] != '"')
        return g_strdup(line);
    g_autofree char *inner = g_strndup(line + 1, strlen(line) - 2);
    return g_strcompress(inner);
}

/* git itself is asked, since libgit2 cannot read every kind of index and repository. */
static void list_tracked(Leftovers *leftovers)
{
    static const char *const argv[] = {"git", "ls-files", "--recurse-submodules", NULL};
    static const char *const env[] = {"LC_ALL=C", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                      NULL};
    leftovers->tracked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ProcessSpec spec = {.argv = argv, .cwd = leftovers->root, .extra_env = env};
    ProcessStatus status;
    g_autofree char *output = NULL;
    g_autoptr(GError) error = NULL;
    if (!process_run(&spec, NULL, &status, &output, &error)) {
        if (holds(leftovers->root, ".git"))
            task_report(leftovers->task, TASK_WARNING, UNTRACKED_WARNING, error->message);
        return;
    }
    if (!process_status_ok(&status)) {
        if (!strstr(output, "not a git repository (or any"))
            task_report(leftovers->task, TASK_WARNING, UNTRACKED_WARNING, g_strstrip(output));
        return;
    }
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *path = unquote(*line);
        add_with_parents(leftovers->tracked, path);
    }
}

static bool is_tracked(Leftovers *leftovers, const FilesEntry *entry)
{
    if (!leftovers->tracked)
        list_tracked(leftovers);
    return g_hash_table_contains(leftovers->tracked, entry->relative);
}

static bool has_sibling(const FilesEntry *entry, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(entry->path);
    return holds(folder, name);
}

static bool is_build_folder(const char *path)
{
    return (holds(path, "CMakeCache.txt") && !holds(path, "CMakeLists.txt")) ||
           (holds(path, "meson-private") && !holds(path, "meson.build")) ||
           (holds(path, "config.status") && !holds(path, "configure")) ||
           holds(path, "CACHEDIR.TAG") || holds(path, "pyvenv.cfg");
}

typedef struct {
    char bytes[512];
} FileHead;

static FileHead read_head(const char *path)
{
    FileHead head = {0};
    g_auto(AutoFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (read(fd, head.bytes, sizeof head.bytes - 1) < 0)
        head.bytes[0] = '\0';
    return head;
}

static bool is_binary(const char *path, mode_t mode)
{
    static const char *const names[] = {"*.[oa]", "*.so",  "*.so.*", "*.obj",    "*.lo", "*.os",
                                        "*.bc",   "*.pic", "*.*_o",  "*.o[a-z]", "core", NULL};
    if (!S_ISREG(mode) || !((mode & S_IXUSR) || name_matches(path, names)))
        return false;
    FileHead head = read_head(path);
    return g_str_has_prefix(head.bytes, "\177ELF") || g_str_has_prefix(head.bytes, "!<arch>") ||
           g_str_has_prefix(head.bytes, "!<thin>") || g_str_has_prefix(head.bytes, "BC\xc0\xde") ||
           strstr(head.bytes, " - temporary wrapper script for ");
}

/* Outside git, a folder's name is all that tells a fixture or a vendor's library from output. */
static bool is_supplied(const FilesEntry *entry)
{
    static const char *const places[] = {"fixture*", "testdata",    "test-data", "data",
                                         "samples",  "corpus",      "seeds",     "prebuilt",
                                         "vendor",   "third?party", NULL};
    g_autofree char *folder = g_path_get_dirname(entry->relative);
    g_auto(GStrv) parts = g_strsplit(folder, "/", -1);
    bool placed = false;
    for (char **part = parts; *part; part++)
        placed |= name_matches(*part, places);
    g_autofree char *parent = g_path_get_dirname(entry->path);
    g_auto(GStrv) siblings = placed ? files_list(parent, NULL) : NULL;
    for (char **name = siblings; name && *name; name++)
        placed &= !name_is_unit(*name) && !name_is_recipe(*name);
    return placed;
}

static bool is_generated(const FilesEntry *entry)
{
    static const char *const outputs[] = {"*.lo",
                                          "*.la",
                                          "*.lai",
                                          "*.gcda",
                                          "*.gcno",
                                          "*.gch",
                                          "*.pch",
                                          "*.trs",
                                          ".libs",
                                          "autom4te.cache",
                                          "config.cache",
                                          "config.log",
                                          "CMakeCache.txt",
                                          "CMakeFiles",
                                          "cmake_install.cmake",
                                          "CTestTestfile.cmake",
                                          "compile_commands.json",
                                          ".ninja_*",
                                          "__pycache__",
                                          ".cache",
                                          "*~",
                                          ".*.sw[a-p]",
                                          ".#*",
                                          "#*#",
                                          "nohup.out",
                                          NULL};
    static const char *const by_cmake[] = {"Makefile", "build.ninja", NULL};
    if (name_matches(entry->name, outputs))
        return true;
    if (name_matches(entry->name, by_cmake))
        return strstr(read_head(entry->path).bytes, "CMAKE generated file");
    if (S_ISREG(entry->status.st_mode) && g_str_has_suffix(entry->name, ".d"))
        return strstr(read_head(entry->path).bytes, "o:");
    /* `ln -s libx.so.1 libx.so` fails if the link is there. */
    g_autofree char *target =
        S_ISLNK(entry->status.st_mode) ? g_file_read_link(entry->path, NULL) : NULL;
    g_autofree char *real = target && *target != '/' ? realpath(entry->path, NULL) : NULL;
    struct stat status;
    return real && stat(real, &status) == 0 && is_binary(real, status.st_mode);
}

static bool is_configured(const FilesEntry *entry)
{
    return S_ISREG(entry->status.st_mode) &&
           (g_str_equal(entry->name, "config.status") ||
            (g_str_equal(entry->name, "Makefile") && has_sibling(entry, "Makefile.in")));
}

LeftoverKind leftovers_classify(Leftovers *leftovers, const FilesEntry *entry)
{
    bool built =
        leftovers->build_folder && files_relative(leftovers->build_folder, entry->relative);
    if (built && !is_tracked(leftovers, entry))
        return LEFTOVER_OUTPUT;
    if (is_generated(entry) && !is_tracked(leftovers, entry) && !is_supplied(entry))
        return LEFTOVER_OUTPUT;
    if (is_binary(entry->path, entry->status.st_mode))
        return is_tracked(leftovers, entry) || is_supplied(entry) ? LEFTOVER_PREBUILT
                                                                  : LEFTOVER_OUTPUT;
    /* The folder itself stays, for a command that begins with `cd build`. */
    if (!built && S_ISDIR(entry->status.st_mode) && is_build_folder(entry->path)) {
        g_free(leftovers->build_folder);
        leftovers->build_folder = g_strdup(entry->relative);
    }
    return is_configured(entry) ? LEFTOVER_CONFIGURED : LEFTOVER_NONE;
}
