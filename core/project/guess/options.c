/* Which of a build's options to change, judged by the words of their names. */
#include <string.h>

#include "core/base/strings.h"
#include "core/project/guess/internal.h"
#include "core/project/names.h"

typedef enum {
    WISH_NONE,
    WISH_ON,
    WISH_OFF,
} Wish;

static const char *const test_words[] = {"test",      "tests",     "testing", "unittest",
                                         "unittests", "testsuite", NULL};

static const char *const program_words[] = {
    "example", "examples", "tool",    "tools", "util",       "utils",       "utilities",
    "program", "programs", "app",     "apps",  "cli",        "binary",      "binaries",
    "demo",    "demos",    "samples", "exe",   "executable", "executables", NULL};

/* Such programs need more than a compiler, or take long; or the option is about something else. */
static const char *const costly_words[] = {
    "install", "fuzz",    "fuzzer", "fuzzing",   "coverage",  "valgrind", "memcheck", "sanitize",
    "asan",    "network", "online", "external",  "download",  "gui",      "gl",       "opengl",
    "sdl",     "qt",      "gtk",    "python",    "java",      "cuda",     "long",     "slow",
    "large",   "extra",   "perf",   "benchmark", "stress",    "only",     "system",   "use",
    "run",     "cxx",     "cpp",    "static",    "installed", "modular",  "ship",     NULL};

static const char *const document_words[] = {
    "doc",      "docs",   "documentation", "doxygen", "docbook", "man", "manpage",
    "manpages", "sphinx", "python",        "java",    "perl",    NULL};

static const char *const negating_words[] = {"no", "disable", "skip", "without", "omit", NULL};

static Wish wish_for(const char *name, TestsOption tests)
{
    bool negated = path_has_word(name, negating_words);
    /* The first word may be the project's name, as in DOC_TESTS, so the last decides. */
    const char *last = name;
    for (const char *c = name; *c; c++) {
        if (*c == '_' || *c == '-')
            last = c + 1;
    }
    const char *after_first = name + strcspn(name, "_-");
    if (path_has_word(last, document_words) || path_has_word(after_first, document_words))
        return negated ? WISH_ON : WISH_OFF;
    bool is_about_tests = path_has_word(last, test_words);
    if (is_about_tests && tests == WITHOUT_TESTS)
        return negated ? WISH_ON : WISH_OFF;
    if ((is_about_tests || path_has_word(last, program_words)) &&
        !path_has_word(name, costly_words))
        return negated ? WISH_OFF : WISH_ON;
    return WISH_NONE;
}

static void add_once(GString *options, const char *prefix, const char *name, const char *suffix)
{
    g_autofree char *option = g_strconcat(" ", prefix, name, suffix, NULL);
    g_autofree char *ended = g_strconcat(option, " ", NULL);
    if (!strstr(options->str, ended) && !g_str_has_suffix(options->str, option))
        g_string_append(options, option);
}

/* `declaration` is the name, and all up to the default value. */
static void add_cmake_option(GString *options, const char *declaration, TestsOption tests)
{
    g_autofree char *name = g_strndup(declaration, strcspn(declaration, " \t\r\n\""));
    bool is_on = build_text_mentions(declaration, "(?i)[\\s\"](ON|TRUE|YES|1)\\z");
    bool is_off = build_text_mentions(declaration, "(?i)[\\s\"](OFF|FALSE|NO|0)\\z");
    Wish wish = wish_for(name, tests);
    if (wish == WISH_ON && !is_on)
        add_once(options, "-D", name, "=ON");
    else if (wish == WISH_OFF && !is_off)
        add_once(options, "-D", name, "=OFF");
}

char *options_for_cmake(const char *folder, TestsOption tests)
{
    static const char *const patterns[] = {
        "(?i)^[ \\t]*\\w*option\\s*\\(\\s*([\\w-]+\\s*\"[^\"]*\"(?:\\s*\\w+)?)",
        "(?i)^[ \\t]*set\\s*\\(\\s*([\\w-]+\\s+\"?\\w+)\"?\\s+CACHE\\s+BOOL",
    };
    g_autofree char *text =
        build_files_text(folder, (const char *[]){"CMakeLists.txt", "*.cmake", NULL});
    GString *options = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_auto(GStrv) declarations = strings_find(text, patterns[i]);
        for (char **declaration = declarations; *declaration; declaration++)
            add_cmake_option(options, *declaration, tests);
    }
    /* Some projects test this one without declaring it. */
    bool is_on_by_default = build_text_mentions(text, "(?i)include\\s*\\(CTest");
    if (tests == WITH_TESTS && strstr(text, "BUILD_TESTING") && !is_on_by_default)
        add_once(options, "-D", "BUILD_TESTING", "=ON");
    if (tests == WITHOUT_TESTS && is_on_by_default)
        add_once(options, "-D", "BUILD_TESTING", "=OFF");
    /* What vivo has turned on must not download a test framework. */
    if (strstr(options->str, "=ON") && strstr(text, "FetchContent"))
        add_once(options, "-D", "FETCHCONTENT_FULLY_DISCONNECTED", "=ON");
    return g_string_free(options, false);
}

/* `declaration` runs from the name to the next option. */
static void add_meson_option(GString *options, const char *declaration, TestsOption tests)
{
    g_autofree char *name = g_strndup(declaration, strcspn(declaration, "'"));
    bool is_boolean = build_text_mentions(declaration, "type\\s*:\\s*'boolean'");
    bool is_feature = build_text_mentions(declaration, "type\\s*:\\s*'feature'");
    bool is_off = build_text_mentions(declaration, "value\\s*:\\s*'?(false|disabled)");
    Wish wish = is_boolean || is_feature ? wish_for(name, tests) : WISH_NONE;
    if (wish == WISH_ON && is_off)
        add_once(options, "-D", name, is_boolean ? "=true" : "=enabled");
    else if (wish == WISH_OFF && !is_off)
        add_once(options, "-D", name, is_boolean ? "=false" : "=disabled");
}

char *options_for_meson(const char *folder, TestsOption tests)
{
    const char *file =
        build_file_exists(folder, "meson.options") ? "meson.options" : "meson_options.txt";
    g_autofree char *text = build_file_text(folder, file);
    g_auto(GStrv) declarations =
        strings_find(text, "(?s)^option\\s*\\(\\s*'([\\w-]+'.*?)(?=^option|\\z)");
    GString *options = g_string_new(NULL);
    for (char **declaration = declarations; *declaration; declaration++)
        add_meson_option(options, *declaration, tests);
    if (options->len)
        g_string_append(options, " --wrap-mode=nodownload");
    return g_string_free(options, false);
}

/* Of the arguments of an m4 macro, which `text` begins with; "" if there are fewer. */
static char *macro_argument(const char *text, unsigned index)
{
    GString *argument = g_string_new(NULL);
    unsigned at = 0;
    int depth = 0;
    for (const char *c = text; *c && !(depth == 0 && *c == ')'); c++) {
        if (*c == '(' || *c == '[')
            depth++;
        else if (*c == ')' || *c == ']')
            depth--;
        if (depth == 0 && *c == ',')
            at++;
        else if (at == index)
            g_string_append_c(argument, *c);
    }
    return g_string_free(argument, false);
}

/* Many a script acts on being given an option at all. There --disable-man does what --enable-man
 * does, so only the form that the help names may be given. */
static bool understands_option(const char *declaration, const char *prefix)
{
    g_autofree char *help = macro_argument(declaration, 1);
    g_autofree char *if_given = macro_argument(declaration, 2);
    return !strchr(if_given, '=') || strchr(if_given, '$') || strstr(help, prefix);
}

static void add_configure_options(GString *options, const char *text, const char *macro,
                                  const char *on, const char *off, TestsOption tests)
{
    g_autofree char *pattern = g_strdup_printf("(?s)\\b%1$s\\(\\s*(.*?)(?=\\b%1$s\\(|\\z)", macro);
    g_auto(GStrv) declarations = strings_find(text, pattern);
    for (char **declaration = declarations; *declaration; declaration++) {
        g_auto(GStrv) name = strings_find(*declaration, "\\A\\[?([\\w-]+)");
        Wish wish = *name ? wish_for(*name, tests) : WISH_NONE;
        const char *prefix = wish == WISH_ON ? on : off;
        if (wish != WISH_NONE && understands_option(*declaration, prefix))
            add_once(options, prefix, *name, "");
    }
}

static char *configure_source(const char *folder)
{
    const char *file = build_file_exists(folder, "configure.ac") ? "configure.ac" : "configure.in";
    return build_file_text(folder, file);
}

char *options_for_installed_parts(const char *folder)
{
    g_autofree char *text = configure_source(folder);
    g_auto(GStrv) names =
        strings_find(text, "\\bAC_ARG_WITH\\(\\s*\\[?((external|system)[_-][\\w-]+)");
    GString *options = g_string_new(NULL);
    for (char **name = names; *name; name++)
        add_once(options, "--with-", *name, "");
    return g_string_free(options, false);
}

char *options_for_configure(const char *folder, TestsOption tests)
{
    g_autofree char *text = configure_source(folder);
    GString *options = g_string_new(NULL);
    add_configure_options(options, text, "AC_ARG_ENABLE", "--enable-", "--disable-", tests);
    add_configure_options(options, text, "AC_ARG_WITH", "--with-", "--without-", tests);
    /* Or libtool compiles each source twice. */
    if (build_text_mentions(text, "\\b(LT_INIT|A[CM]_PROG_LIBTOOL)\\b"))
        g_string_append(options, " --disable-shared --enable-static");
    return g_string_free(options, false);
}

char *guess_program_options(const char *root)
{
    g_autofree char *cmake = build_file_exists(root, "CMakeLists.txt")
                                 ? options_for_cmake(root, WITH_TESTS)
                                 : g_strdup("");
    g_autofree char *meson = options_for_meson(root, WITH_TESTS);
    g_autofree char *configure = options_for_configure(root, WITH_TESTS);
    g_autofree char *all = g_strconcat(cmake, meson, configure, NULL);
    g_auto(GStrv) options = g_strsplit(all, " ", -1);
    GString *wanted = g_string_new(NULL);
    for (char **option = options; *option; option++) {
        g_autofree char *name = g_strndup(*option, strcspn(*option, "="));
        if (wish_for(g_str_has_prefix(name, "-D") ? name + strlen("-D") : name, WITH_TESTS) !=
                WISH_NONE &&
            !path_has_word(name, document_words))
            g_string_append_printf(wanted, " %s", *option);
    }
    return g_string_free(wanted, false);
}
