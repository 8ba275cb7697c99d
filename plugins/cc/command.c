#include "plugins/cc/command.h"

#include <string.h>

/* Response files may name each other, also in a ring. */
#define MAX_RESPONSE_DEPTH 16

typedef struct {
    WordRole role;
    bool takes_value; /* in the next word */
    const char *patterns;
} OptionRule;

static const OptionRule rules[] = {
    {WORD_OUTPUT, true, "-o --output"},
    {WORD_FRONT_END, true,
     "-MF -MT -MQ -MJ -include -imacros -include-pch -Xpreprocessor --serialize-diagnostics "
     "-serialize-diagnostics"},
    {WORD_LINKER, true, "-l -L -Xlinker -z -u -T -e -rpath"},
    {WORD_GENERAL, true,
     "-I -D -U -A -B -F -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore "
     "-isysroot -iwithsysroot -imultilib -cxx-isystem -ivfsoverlay --sysroot -target -arch -Xclang "
     "-Xassembler -mllvm --param -resource-dir --config -working-directory -gcc-toolchain "
     "--include-directory --define-macro --undefine-macro --include --std"},
    {WORD_OVERRIDDEN, true, "-fdebug-compilation-dir"},
    {WORD_STAGE, false, "-c --compile"},
    {WORD_GENERAL, false, "-object* -opt-record*"},
    {WORD_OUTPUT, false, "-o* --output=*"},
    {WORD_FRONT_END, false, "-M* -Wp,* --write-dependencies --write-user-dependencies"},
    /* The project's own libFuzzer targets still need their main(), and gcov's callers theirs. */
    {WORD_LINKER, false, "-l* -L* -Wl,* --coverage -coverage -fprofile-arcs"},
    {WORD_OVERRIDDEN, false,
     "-flto* -ffat-lto-objects -fno-fat-lto-objects -fuse-linker-plugin -fwhole-program* "
     "-fsanitize* -fno-sanitize* -shared-libsan -shared-libasan -static-libasan -static-libubsan "
     "-s -static --static -static-pie -gsplit-dwarf* -gz* -gline-* -gmlt -fdebug-types-section "
     "-fdebug-prefix-map=* -ffile-prefix-map=* -fdebug-compilation-dir=* -ffile-compilation-dir=* "
     "-save-temps* --save-temps* -ftest-coverage -no-integrated-as -fno-integrated-as "
     "-fdiscard-value-names -fembed-bitcode*"},
};

static const char translating[] = "-E -S -M -MM -fsyntax-only -emit-llvm -emit-ast --analyze "
                                  "--precompile --preprocess --assemble -###";
static const char source_suffixes[] = ".c .i .cc .cp .cpp .cxx .c++ .C .CC .CPP .CXX .ii .bc .ll";
static const char header_suffixes[] = ".h .hh .hpp .hxx .H";
static const char source_languages[] = "c c++ cpp-output c++-cpp-output ir";

bool command_word_matches(const char *patterns, const char *word)
{
    while (*patterns) {
        size_t length = strcspn(patterns, " ");
        bool open = patterns[length - 1] == '*';
        if (strncmp(patterns, word, length - open) == 0 && (open || word[length] == '\0'))
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

static bool has_suffix(const char *suffixes, const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && command_word_matches(suffixes, dot);
}

/* Takes the next word of a response file, quoted as gcc does it; NULL at the end. */
static char *take_response_word(const char **cursor)
{
    const char *at = *cursor;
    while (g_ascii_isspace(*at))
        at++;
    if (!*at)
        return NULL;
    GString *word = g_string_new(NULL);
    for (char quote = 0; *at && (quote || !g_ascii_isspace(*at)); at++) {
        if (*at == '\\' && at[1])
            g_string_append_c(word, *++at);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            g_string_append_c(word, *at);
    }
    *cursor = at;
    return g_string_free(word, FALSE);
}

static void expand(GPtrArray *args, const char *arg, unsigned depth)
{
    g_autofree char *content = NULL;
    if (arg[0] != '@' || depth == MAX_RESPONSE_DEPTH ||
        !g_file_get_contents(arg + 1, &content, NULL, NULL)) {
        g_ptr_array_add(args, g_strdup(arg));
        return;
    }
    const char *cursor = content;
    for (char *word; (word = take_response_word(&cursor)); g_free(word))
        expand(args, word, depth + 1);
}

static void word_clear(void *data)
{
    g_free(((Word *)data)->text);
}

static const char *add(Command *command, const char *text, WordRole role, const char *language)
{
    Word word = {g_strdup(text), role, language};
    g_array_append_val(command->words, word);
    return word.text;
}

static void add_file(Command *command, const char *path, const char *language)
{
    bool is_source = language ? command_word_matches(source_languages, language)
                              : has_suffix(source_suffixes, path);
    bool is_header =
        language ? strstr(language, "header") != NULL : has_suffix(header_suffixes, path);
    add(command, path, is_source ? WORD_SOURCE : WORD_INPUT, language);
    command->n_sources += is_source;
    command->n_inputs += !is_source && !is_header;
}

/* Returns how many words it took. */
static unsigned add_option(Command *command, const char *flag, const char *next)
{
    const OptionRule *rule = rules;
    while (rule < rules + G_N_ELEMENTS(rules) && !command_word_matches(rule->patterns, flag))
        rule++;
    bool known = rule < rules + G_N_ELEMENTS(rules);
    WordRole role = known ? rule->role : WORD_GENERAL;
    bool takes_value = known && rule->takes_value;

    const char *text = add(command, flag, role, NULL);
    if (takes_value && next)
        text = add(command, next, role, NULL);
    else if (takes_value)
        command->kind = COMMAND_QUERY; /* for clang to complain about */
    if (role == WORD_OUTPUT && takes_value)
        command->output = text;
    else if (role == WORD_OUTPUT && text[1] == 'o')
        command->output = text + strlen("-o");
    else if (role == WORD_OUTPUT)
        command->output = strchr(text, '=') + 1;
    if (role == WORD_STAGE)
        command->kind = MIN(command->kind, COMMAND_COMPILE);
    if (command_word_matches(translating, flag))
        command->kind = MIN(command->kind, COMMAND_TRANSLATE);
    return takes_value && next ? 2 : 1;
}

static void settle_kind(Command *command, bool has_files)
{
    bool links_libraries = command_has_prefix(command, "-l") || command_has_prefix(command, "-Wl,");
    if (command->n_sources + command->n_inputs > 0)
        return;
    if (has_files)
        command->kind = MIN(command->kind, COMMAND_TRANSLATE);
    else if (!command->output || !links_libraries || command->kind != COMMAND_LINK)
        command->kind = COMMAND_QUERY;
}

Command *command_parse(char *const *args)
{
    g_autoptr(GPtrArray) expanded = g_ptr_array_new_with_free_func(g_free);
    for (; *args; args++)
        expand(expanded, *args, 0);
    g_ptr_array_add(expanded, NULL);

    Command *command = g_new0(Command, 1);
    command->kind = COMMAND_LINK;
    command->words = g_array_new(FALSE, FALSE, sizeof(Word));
    g_array_set_clear_func(command->words, word_clear);
    const char *language = NULL;
    bool has_files = false;
    for (char **arg = (char **)expanded->pdata; *arg;) {
        const char *word = *arg;
        if (g_str_has_prefix(word, "-x") && (word[2] || arg[1])) {
            language = g_intern_string(word[2] ? word + 2 : arg[1]);
            language = strcmp(language, "none") == 0 ? NULL : language;
            arg += word[2] ? 1 : 2;
        } else if (word[0] == '-' && word[1]) {
            arg += add_option(command, word, arg[1]);
        } else {
            if (word[0])
                add_file(command, word, language);
            has_files |= word[0] != '\0';
            arg++;
        }
    }
    settle_kind(command, has_files);
    return command;
}

void command_free(Command *command)
{
    g_array_unref(command->words);
    g_free(command);
}

static bool has(const Command *command, const char *text, size_t length)
{
    for (unsigned i = 0; i < command->words->len; i++) {
        if (strncmp(g_array_index(command->words, Word, i).text, text, length) == 0)
            return true;
    }
    return false;
}

bool command_has(const Command *command, const char *flag)
{
    return has(command, flag, strlen(flag) + 1);
}

bool command_has_prefix(const Command *command, const char *prefix)
{
    return has(command, prefix, strlen(prefix));
}

void command_add_word(GPtrArray *argv, const Word *word)
{
    if (word->language)
        g_ptr_array_add(argv, g_strconcat("-x", word->language, NULL));
    g_ptr_array_add(argv, g_strdup(word->text));
    if (word->language)
        g_ptr_array_add(argv, g_strdup("-xnone"));
}

void command_add_words(GPtrArray *argv, const Command *command, unsigned roles)
{
    for (unsigned i = 0; i < command->words->len; i++) {
        const Word *word = &g_array_index(command->words, Word, i);
        if (word->role & roles)
            command_add_word(argv, word);
    }
}

/* The values of an option such as -L, joined to it or not. */
static GPtrArray *option_values(const Command *command, const char *option)
{
    GPtrArray *values = g_ptr_array_new();
    const Word *words = (const Word *)command->words->data;
    for (unsigned i = 0; i < command->words->len; i++) {
        if (words[i].role != WORD_LINKER || !g_str_has_prefix(words[i].text, option))
            continue;
        char *rest = words[i].text + strlen(option);
        if (*rest || i + 1 < command->words->len)
            g_ptr_array_add(values, *rest ? rest : words[++i].text);
    }
    return values;
}

static char *existing_file(const char *folder, const char *prefix, const char *name,
                           const char *suffix)
{
    g_autofree char *path = g_strconcat(folder, "/", prefix, name, suffix, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

static char *find_library(const GPtrArray *folders, const char *name)
{
    char *path = NULL;
    for (unsigned i = 0; i < folders->len && !path; i++) {
        if (name[0] == ':')
            path = existing_file(folders->pdata[i], "", name + 1, "");
        else if (!(path = existing_file(folders->pdata[i], "lib", name, ".so")))
            path = existing_file(folders->pdata[i], "lib", name, ".a");
    }
    return path;
}

const char *command_link_output(const Command *command)
{
    return command->output ? command->output : "a.out";
}

GPtrArray *command_linked_files(const Command *command)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = option_values(command, "-L");
    g_autoptr(GPtrArray) names = option_values(command, "-l");
    command_add_words(files, command, WORD_INPUT);
    for (unsigned i = 0; i < names->len; i++) {
        char *path = find_library(folders, names->pdata[i]);
        if (path)
            g_ptr_array_add(files, path);
    }
    return files;
}
