#include "tests/support/sketch.h"

#include "plugins/wire/model_writer.h"
#include "tests/support/program_model.h"

/* One line of a description. */
typedef struct {
    GStrv words;
    uint32_t number;
} Line;

typedef struct {
    GArray *lines; /* of Line: the function's own, then its blocks' */
    const char *name, *file;
} Sketched;

typedef struct {
    ModelWriter *model;
    GHashTable *functions; /* the index of each of the file's functions, plus one */
    GHashTable *labels;    /* likewise of the blocks of the function under way */
} Writer;

static void line_clear(void *data)
{
    g_strfreev(((Line *)data)->words);
}

static void sketched_free(void *data)
{
    g_array_unref(((Sketched *)data)->lines);
    g_free(data);
}

static const char *setting(const Line *line, const char *key, const char *otherwise)
{
    for (char **word = line->words + 2; *word; word++) {
        if (g_str_has_prefix(*word, key))
            return *word + strlen(key);
    }
    return otherwise;
}

static GStrv split_words(const char *text)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) parts = g_strsplit_set(text, " \t", -1);
    for (char **part = parts; *part; part++) {
        if (**part)
            g_strv_builder_add(words, *part);
    }
    return g_strv_builder_end(words);
}

static GPtrArray *parse(const char *description)
{
    GPtrArray *functions = g_ptr_array_new_with_free_func(sketched_free);
    g_auto(GStrv) texts = g_strsplit_set(description, "\n", -1);
    for (uint32_t i = 0; texts[i]; i++) {
        Line line = {split_words(texts[i]), i + 1};
        if (!line.words[0]) {
            line_clear(&line);
            continue;
        }
        if (strcmp(line.words[0], "function") == 0) {
            g_assert_nonnull(line.words[1]);
            Sketched function = {g_array_new(FALSE, FALSE, sizeof line), line.words[1],
                                 setting(&line, "file=", "lib.c")};
            g_array_set_clear_func(function.lines, line_clear);
            g_ptr_array_add(functions, g_memdup2(&function, sizeof function));
        }
        g_assert_cmpuint(functions->len, >, 0);
        g_array_append_val(((Sketched *)functions->pdata[functions->len - 1])->lines, line);
    }
    return functions;
}

static uint32_t index_of(GHashTable *table, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, name)) - 1;
}

/* The words that follow `keyword`, up to the next keyword. */
static GPtrArray *words_after(const Line *line, const char *keyword)
{
    static const char *const keywords[] = {"->", "calls", "unreachable", NULL};
    GPtrArray *words = g_ptr_array_new();
    const char *current = "";
    for (char **word = line->words + 1; *word; word++) {
        if (g_strv_contains(keywords, *word))
            current = *word;
        else if (strcmp(current, keyword) == 0)
            g_ptr_array_add(words, *word);
    }
    return words;
}

static ModelSpan add_edges(const Writer *writer, const Line *line)
{
    g_autoptr(GPtrArray) labels = words_after(line, "->");
    uint32_t first = model_writer_next(writer->model, MODEL_EDGES);
    for (int64_t i = 0; i < labels->len; i++) {
        ModelEdge edge = {.to = index_of(writer->labels, labels->pdata[i]), .kind = MODEL_JUMP};
        if (edge.to == MODEL_NONE)
            g_error("line %u: no block \"%s\"", line->number, (char *)labels->pdata[i]);
        if (labels->len == 2)
            edge.kind = i == 0 ? MODEL_TRUE : MODEL_FALSE;
        else if (labels->len > 2)
            edge.kind = i + 1 < labels->len ? MODEL_CASE : MODEL_DEFAULT;
        edge.cases = model_writer_add(writer->model, MODEL_CASES, &i, edge.kind == MODEL_CASE);
        model_writer_add(writer->model, MODEL_EDGES, &edge, 1);
    }
    return model_writer_since(writer->model, MODEL_EDGES, first);
}

static ModelSpan add_calls(const Writer *writer, const Line *line)
{
    g_autoptr(GPtrArray) names = words_after(line, "calls");
    uint32_t first = model_writer_next(writer->model, MODEL_CALLS);
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = strcmp(names->pdata[i], "*") == 0 ? "" : names->pdata[i];
        ModelCall call = {model_writer_text(writer->model, name), index_of(writer->functions, name),
                          line->number};
        model_writer_add(writer->model, MODEL_CALLS, &call, 1);
    }
    return model_writer_since(writer->model, MODEL_CALLS, first);
}

static void add_block(const Writer *writer, const Line *line)
{
    ModelBlock block = {.counted = true, .line = line->number, .end_line = line->number};
    block.lines = model_writer_add(writer->model, MODEL_NUMBERS, &line->number, 1);
    block.edges = add_edges(writer, line);
    block.calls = add_calls(writer, line);
    if (g_strv_contains((const char *const *)line->words + 1, "unreachable"))
        block.end = MODEL_UNREACHABLE;
    else if (block.edges.count != 1)
        block.end = block.edges.count ? MODEL_BRANCHES : MODEL_RETURNS;
    ModelCounter counter = {model_writer_add(writer->model, MODEL_BLOCKS, &block, 1).first,
                            MODEL_NONE};
    model_writer_add(writer->model, MODEL_COUNTERS, &counter, 1);
}

static void add_function(const Writer *writer, const Sketched *sketched)
{
    const Line *lines = (const Line *)sketched->lines->data;
    ModelFunction function = {
        .id = model_function_id(sketched->file, sketched->name),
        .line = lines[0].number,
        .last_line = lines[sketched->lines->len - 1].number,
        .flags = setting(lines, "static", NULL) ? MODEL_STATIC : 0,
        .n_dereferences = g_ascii_strtoull(setting(lines, "derefs=", "0"), NULL, 10),
        .n_memory_calls = g_ascii_strtoull(setting(lines, "memcalls=", "0"), NULL, 10),
        .blocks = {model_writer_next(writer->model, MODEL_BLOCKS), sketched->lines->len - 1},
    };
    function.name = function.symbol = model_writer_text(writer->model, sketched->name);
    function.file = model_writer_text(writer->model, sketched->file);
    g_hash_table_remove_all(writer->labels);
    for (unsigned i = 1; i < sketched->lines->len; i++)
        g_hash_table_insert(writer->labels, lines[i].words[0],
                            GUINT_TO_POINTER(function.blocks.first + i));
    for (unsigned i = 1; i < sketched->lines->len; i++)
        add_block(writer, &lines[i]);
    model_writer_add(writer->model, MODEL_FUNCTIONS, &function, 1);
}

static void add_unit(GByteArray *section, Sketched *const *sketched, unsigned count)
{
    g_autoptr(ModelWriter) model = model_writer_new();
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    Writer writer = {model, functions, labels};
    model->header.file = model_writer_text(model, sketched[0]->file);
    for (unsigned i = 0; i < count; i++)
        g_hash_table_insert(functions, (char *)sketched[i]->name, GUINT_TO_POINTER(i + 1));
    for (unsigned i = 0; i < count; i++)
        add_function(&writer, sketched[i]);
    model_writer_finish(model, 0, section);
}

static int compare_files(const void *left, const void *right)
{
    return strcmp((*(Sketched *const *)left)->file, (*(Sketched *const *)right)->file);
}

GBytes *sketch_section(const char *description)
{
    g_autoptr(GPtrArray) functions = parse(description);
    g_ptr_array_sort(functions, compare_files);
    Sketched *const *sorted = (Sketched *const *)functions->pdata;
    GByteArray *section = g_byte_array_new();
    for (unsigned first = 0, end = 0; first < functions->len; first = end) {
        while (end < functions->len && compare_files(&sorted[first], &sorted[end]) == 0)
            end++;
        add_unit(section, sorted + first, end - first);
    }
    return g_byte_array_free_to_bytes(section);
}

Program *sketch_program(const char *description)
{
    g_autoptr(GBytes) section = sketch_section(description);
    g_autoptr(GError) error = NULL;
    Program *program = program_parse(section, &error);
    g_assert_no_error(error);
    return program;
}

/* A file is one unit, and its functions lie together in the program, in the unit's order. */
VivoHit sketch_hit(const Program *program, uint32_t block, uint32_t count)
{
    const Function *function = program_function(program, program_block(program, block)->function);
    uint32_t low = 0, high = function->index;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (program_function(program, middle)->unit == function->unit)
            high = middle;
        else
            low = middle + 1;
    }
    return (VivoHit){function->unit, block - program_function(program, low)->first_block, count};
}
