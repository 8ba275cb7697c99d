#include "core/project/init.h"

#include <string.h>

#include "core/project/names.h"

/* For a guessed build: it is optimised unless it says otherwise, and no warning can fail it. */
#define GUESS_CFLAGS "-O1 -w"

/* The first word that is neither an assignment nor something that only starts the program. */
static char *program_name(const char *command)
{
    static const char *const starters[] = {"-*", "env", "exec", "sh", "bash", "python*", NULL};
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(command, NULL, &words, NULL);
    for (char **word = words; word && *word; word++) {
        if (g_str_equal(*word, "cd") && word[1] && word[2]) {
            word += g_str_equal(word[2], "&&") ? 2 : 1;
        } else if (**word && !strchr(*word, '=') && !name_matches(*word, starters)) {
            char *name = g_path_get_basename(*word);
            return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_');
        }
    }
    return g_strdup("host");
}

static bool add_host(ConfigEdit *edit, const char *command, GError **error)
{
    g_autoptr(Config) config = config_edit_preview(edit, error);
    if (!config)
        return false;
    for (size_t i = 0; i < config_host_count(config); i++) {
        if (g_str_equal(config_host(config, i)->run.text, command))
            return true;
    }
    g_autofree char *program = program_name(command);
    g_autofree char *name = g_strdup(program);
    for (unsigned number = 2; config_find_host(config, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s-%u", program, number);
    }
    config_edit_set(edit, "host", name, "run", command);
    return true;
}

unsigned init_open_questions(bool named_build, bool named_tests, bool named_hosts)
{
    unsigned open = named_build ? 0 : CONFIG_DISCOVER_BUILD;
    /* Whoever names a host or a suite has said what to run. */
    if (!named_tests && !named_hosts)
        open |= CONFIG_DISCOVER_TESTS | CONFIG_DISCOVER_HOSTS;
    return open;
}

/* What the user names is no longer open. */
static bool update_open_questions(ConfigEdit *edit, const InitCommands *commands, GError **error)
{
    g_autoptr(Config) config = config_edit_preview(edit, error);
    if (!config)
        return false;
    unsigned open = config_project(config)->discover;
    if (commands->build)
        open &= ~CONFIG_DISCOVER_BUILD;
    if (commands->tests)
        open &= ~CONFIG_DISCOVER_TESTS;
    if (commands->hosts && *commands->hosts)
        open &= ~CONFIG_DISCOVER_HOSTS;
    g_autofree char *text = config_format_discover(open | commands->discover);
    config_edit_set(edit, "project", NULL, "discover", text);
    return true;
}

ConfigEdit *init_begin(const char *folder, const InitCommands *commands, GError **error)
{
    g_autofree char *path = g_build_filename(folder, CONFIG_FILE_NAME, NULL);
    g_autoptr(ConfigEdit) edit = config_edit_new(path, error);
    if (!edit)
        return NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        config_edit_comment(edit,
                            "How vivo builds, runs and fuzzes this project: see `man vivo.conf`.");
    if (commands->build)
        config_edit_set(edit, "project", NULL, "build", commands->build);
    if (commands->discover & CONFIG_DISCOVER_BUILD)
        config_edit_set(edit, "project", NULL, "cflags", GUESS_CFLAGS);
    if (commands->tests) {
        bool guessed = *commands->tests && commands->discover & CONFIG_DISCOVER_TESTS;
        config_edit_set(edit, "project", NULL, "tests", *commands->tests ? commands->tests : NULL);
        config_edit_set(edit, "project", NULL, "tests_guessed", guessed ? "yes" : NULL);
    }
    if (!update_open_questions(edit, commands, error))
        return NULL;
    for (const char *const *host = commands->hosts; host && *host; host++) {
        if (**host && !add_host(edit, *host, error))
            return NULL;
    }
    return g_steal_pointer(&edit);
}

bool init_write(const char *folder, const InitCommands *commands, GError **error)
{
    g_autoptr(ConfigEdit) edit = init_begin(folder, commands, error);
    return edit && config_edit_commit(edit, error);
}
