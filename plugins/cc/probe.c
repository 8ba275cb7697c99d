#include "plugins/cc/probe.h"

#include "plugins/wire/model.h"

#include <string.h>
#include <unistd.h>

/* The project may itself lie in a folder with a telling name, so that part is left out. */
static const char *below_root(const Toolchain *toolchain, const char *absolute)
{
    size_t length = strlen(toolchain->root);
    if (toolchain->root_is_given && strncmp(absolute, toolchain->root, length) == 0)
        return absolute + length;
    return absolute;
}

static ProbeKind recognise_file(const Toolchain *toolchain, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, toolchain->folder);
    const char *place = below_root(toolchain, absolute);
    if (strstr(place, "/CMakeFiles/CMakeTmp/") || strstr(place, "/CMakeFiles/CMakeScratch/"))
        return PROBE_CMAKE;
    if (strstr(place, "/meson-private/") || strstr(place, "/conftest."))
        return PROBE_OTHER;
    return PROBE_NONE;
}

/* A hand-written script names its probes as it likes. It runs the compiler itself, whereas the
 * build proper is run by make. */
static bool parent_is_configure_script(void)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", (int)getppid());
    g_autofree char *words = NULL;
    gsize size;
    if (!g_file_get_contents(path, &words, &size, NULL))
        return false;
    /* The interpreter and its options come first, then the script. */
    const char *word = words + strlen(words) + 1;
    while (word < words + size && word[0] == '-')
        word += strlen(word) + 1;
    if (word >= words + size)
        return false;
    g_autofree char *name = g_path_get_basename(word);
    return g_ascii_strcasecmp(name, "configure") == 0 || g_str_equal(name, "configure.sh");
}

ProbeKind probe_recognise(const Toolchain *toolchain, const Command *command)
{
    /* CMake builds nothing of the project's from inside its own folder. */
    if (strstr(below_root(toolchain, toolchain->folder), "/CMakeFiles/"))
        return PROBE_CMAKE;
    for (unsigned i = 0; i < command->words->len; i++) {
        const Word *word = &g_array_index(command->words, Word, i);
        if (!(word->role & (WORD_SOURCE | WORD_INPUT)))
            continue;
        ProbeKind kind = recognise_file(toolchain, word->text);
        if (kind != PROBE_NONE)
            return kind;
    }
    if (g_strcmp0(command->output, "/dev/null") == 0 || parent_is_configure_script())
        return PROBE_OTHER;
    return recognise_file(toolchain, command_link_output(command));
}

bool probe_links_instrumented_code(const Command *command)
{
    if (command->kind != COMMAND_LINK)
        return false;
    g_autoptr(GPtrArray) files = command_linked_files(command);
    for (unsigned i = 0; i < files->len; i++) {
        if (toolchain_file_has_name(files->pdata[i], MODEL_SECTION))
            return true;
    }
    return false;
}
