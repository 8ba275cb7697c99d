#include "views/screens/describe.h"

#include "core/args/lang/values.h"
#include "core/base/strings.h"
#include "core/base/text.h"
#include "views/draw/widgets.h"

#define MOST_INPUTS 8

Selection selection_of_blocker(const Session *session, const Blocker *blocker)
{
    return (Selection){.function = blocker->function,
                       .line = blocker->line,
                       .block = program_block(session->program, blocker->block)};
}

int blocker_rank(const Session *session, const Block *block)
{
    for (unsigned i = 0; block && i < session->blockers->len; i++) {
        if (((const Blocker *)session->blockers->pdata[i])->block == block->index)
            return (int)i;
    }
    return -1;
}

void describe_place(Line *line, const char *file, unsigned number)
{
    g_autofree char *name = g_path_get_basename(file);
    line_add(line, ROLE_PLACE, "%s:%u  ", name, number);
}

void describe_function(Line *line, const Session *session, const Function *function)
{
    const FunctionView *sums = overlay_function(session->overlay, function->index);
    uint64_t calls = survey_calls(target_survey(session->target), function->index);
    describe_place(line, function->file, function->line);
    line_add(line, look_of_state(sums->state)->style, "%u/%u blocks  ", sums->covered,
             function->n_blocks);
    widget_count(line, ROLE_TEXT, (double)calls);
    line_add(line, ROLE_TEXT, " host call%s  ", text_plural(calls));
    widget_signature(line, session->program, function);
}

void describe_block(Line *line, const Session *session, const Block *block)
{
    GraphData data = session_graph_data(session);
    BlockView view = cfg_block_view(&data, block);
    const StateLook *look = look_of_code(view.state, view.is_bypassed);
    int rank = blocker_rank(session, block);
    describe_place(line, program_function(session->program, block->function)->file, block->line);
    if (view.check)
        line_add(line, look_of_check(view.check)->style, "%s %s  ",
                 look_of_check(view.check)->glyph, look_of_check(view.check)->word);
    if (rank >= 0) {
        const Blocker *blocker = session->blockers->pdata[rank];
        g_autofree char *outcome = blocker_describe(blocker);
        if (blocker->kind == BLOCKER_ALLOCATION)
            line_add_text(line, ROLE_FRONTIER | STYLE_BOLD, "out-of-memory path");
        else
            line_add(line, ROLE_FRONTIER | STYLE_BOLD, "blocker %d", rank + 1);
        line_add(line, ROLE_TEXT, ": hides %u, %s", blocker->hidden_blocks, outcome);
        return;
    }
    line_add(line, look->style, "%s %s", look->glyph, look->word);
    if (view.seeds)
        line_add(line, ROLE_TEXT, ", run by %u seed%s", view.seeds, text_plural(view.seeds));
    if (view.depth)
        line_add(line, ROLE_TEXT, ", %u conditional%s away", view.depth, text_plural(view.depth));
    if (view.weight > 0)
        widget_weight(line_add_text(line, ROLE_TEXT, ", weight "), ROLE_TEXT, view.weight);
}

char *describe_inputs(const Survey *survey, const Function *function)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const GPtrArray *readers = survey_readers(survey);
    for (unsigned i = 0; i < readers->len && names->len < MOST_INPUTS; i++) {
        const InputReader *reader = readers->pdata[i];
        for (unsigned j = 0; reader->main == function->index && j < reader->paths->len; j++)
            strings_add_once(names, g_strdup(input_path_name(reader->paths->pdata[j])));
    }
    if (names->len == 0)
        return NULL;
    g_auto(GStrv) list = strings_end(g_steal_pointer(&names));
    return g_strjoinv(", ", list);
}

bool value_is_bytes(const ArgValue *value)
{
    return value->width == 1 && value->kind != ARG_SCALAR && value->kind != ARG_END &&
           value->size > 0;
}

/* The calls of a stream share the rows. */
static void describe_pieces(Page *page, const ArgValue *value, const GArray *sizes, int width,
                            unsigned dump_rows)
{
    unsigned shown = MIN(sizes->len, MAX(dump_rows / 2, 1));
    const uint8_t *data = value->data;
    for (unsigned i = 0; i < shown; i++) {
        size_t size = g_array_index(sizes, size_t, i);
        page_add(page, ROLE_TEXT, "  call %u: %zu byte%s", i + 1, size, text_plural(size));
        widget_hex_dump(page, width, MAX(dump_rows / shown, 2) - 1, data, size);
        data += size + ARG_STREAM_SEPARATOR_SIZE;
    }
    if (shown < sizes->len)
        page_add(page, ROLE_FAINT, "  … %u more", sizes->len - shown);
}

void describe_value(Page *page, const ArgValues *values, const ArgValue *value, int width,
                    unsigned dump_rows)
{
    Line *line = page_add(page, ROLE_NAME | STYLE_BOLD, "%s", value->name);
    if (!value_is_bytes(value)) {
        g_autofree char *text = arg_values_format_one(values, value, MAX(width / 3, 8));
        line_add_text(line_add_text(line, ROLE_TEXT, " = "), ROLE_LITERAL, text);
        line_add(line, ROLE_FAINT, "  %s", value->spelling);
        return;
    }
    g_autoptr(GArray) sizes = arg_value_piece_sizes(value);
    if (sizes->len > 1)
        line_add(line, ROLE_TEXT, ": %u calls", sizes->len);
    else
        line_add(line, ROLE_TEXT, ": %zu byte%s", value->size, text_plural(value->size));
    line_add(line, ROLE_FAINT, "  %s", value->spelling);
    if (sizes->len > 1)
        describe_pieces(page, value, sizes, width, dump_rows);
    else
        widget_hex_dump(page, width, dump_rows, value->data, value->size);
}
