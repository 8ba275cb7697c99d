#include "views/dialogs/input.h"

#include "core/base/text.h"

#include <string.h>

enum {
    MOST_CHOICES_SHOWN = 40
};

struct TextInput {
    GString *text;
    size_t cursor;
    size_t error; /* SIZE_MAX for none */

    GPtrArray *history;
    unsigned steps_back;
    char *draft; /* what was there before going into the history */

    Completer complete;
    void *data;
    GStrv choices; /* while Tab goes round them */
    size_t choice, word_start;
};

void input_set_text(TextInput *input, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_assign(input->text, valid);
    input->cursor = input->text->len;
    input->error = SIZE_MAX;
}

TextInput *input_new(const char *text, GPtrArray *history, Completer complete, void *data)
{
    TextInput *input = g_new0(TextInput, 1);
    *input = (TextInput){
        .text = g_string_new(NULL), .history = history, .complete = complete, .data = data};
    input_set_text(input, text);
    return input;
}

void input_free(TextInput *input)
{
    if (!input)
        return;
    g_string_free(input->text, true);
    g_strfreev(input->choices);
    g_free(input->draft);
    g_free(input);
}

const char *input_text(const TextInput *input)
{
    return input->text->str;
}

void input_mark_error(TextInput *input, size_t offset)
{
    input->error = offset;
}

void input_remember(const TextInput *input)
{
    unsigned index;
    if (!input->history || input->text->len == 0)
        return;
    if (g_ptr_array_find_with_equal_func(input->history, input->text->str, g_str_equal, &index))
        g_ptr_array_remove_index(input->history, index);
    g_ptr_array_add(input->history, g_strdup(input->text->str));
}

static void replace(TextInput *input, size_t from, size_t to, const char *text)
{
    g_string_erase(input->text, (gssize)from, (gssize)(to - from));
    g_string_insert(input->text, (gssize)from, text);
    input->cursor = from + strlen(text);
    input->error = SIZE_MAX;
}

static size_t before_cursor(const TextInput *input)
{
    const char *text = input->text->str;
    if (!input->cursor)
        return 0;
    return (size_t)(g_utf8_prev_char(text + input->cursor) - text);
}

static size_t after_cursor(const TextInput *input)
{
    const char *at = input->text->str + input->cursor;
    if (*at)
        return (size_t)(g_utf8_next_char(at) - input->text->str);
    return input->cursor;
}

static size_t word_before_cursor(const TextInput *input)
{
    size_t at = input->cursor;
    while (at > 0 && input->text->str[at - 1] == ' ')
        at--;
    while (at > 0 && input->text->str[at - 1] != ' ')
        at--;
    return at;
}

static void recall(TextInput *input, int steps)
{
    int wanted = (int)input->steps_back + steps;
    if (!input->history || wanted < 0 || wanted > (int)input->history->len)
        return;
    if (input->steps_back == 0) {
        g_free(input->draft);
        input->draft = g_strdup(input->text->str);
    }
    input->steps_back = wanted;
    if (wanted)
        input_set_text(input, input->history->pdata[input->history->len - wanted]);
    else
        input_set_text(input, input->draft);
}

static size_t common_length(char *const *words)
{
    size_t length = strlen(words[0]);
    for (size_t i = 1; words[i]; i++) {
        while (strncmp(words[0], words[i], length) != 0)
            length--;
    }
    const char *end;
    g_utf8_validate(words[0], (gssize)length, &end);
    return end - words[0];
}

/* First as far as all choices agree, then round them. */
static bool complete_word(TextInput *input)
{
    if (input->choices) {
        if (input->choices[input->choice + 1])
            input->choice = input->choice + 1;
        else
            input->choice = 0;
        replace(input, input->word_start, input->cursor, input->choices[input->choice]);
        return true;
    }
    g_auto(GStrv) words =
        input->complete(input->data, input->text->str, input->cursor, &input->word_start);
    if (!words || !words[0])
        return false;
    g_autofree char *common = g_strndup(words[0], common_length(words));
    if (strlen(common) > input->cursor - input->word_start) {
        replace(input, input->word_start, input->cursor, common);
    } else if (words[1]) {
        input->choices = g_steal_pointer(&words);
        input->choice = 0;
        replace(input, input->word_start, input->cursor, input->choices[0]);
    } else {
        return false;
    }
    return true;
}

static bool move_cursor(TextInput *input, Key key)
{
    if (key == INPUT_LEFT || key == INPUT_CONTROL('B'))
        input->cursor = before_cursor(input);
    else if (key == INPUT_RIGHT || key == INPUT_CONTROL('F'))
        input->cursor = after_cursor(input);
    else if (key == INPUT_HOME || key == INPUT_CONTROL('A'))
        input->cursor = 0;
    else if (key == INPUT_END || key == INPUT_CONTROL('E'))
        input->cursor = input->text->len;
    else
        return false;
    return true;
}

static bool erase(TextInput *input, Key key)
{
    if (key == INPUT_BACKSPACE)
        replace(input, before_cursor(input), input->cursor, "");
    else if (key == INPUT_DELETE || key == INPUT_CONTROL('D'))
        replace(input, input->cursor, after_cursor(input), "");
    else if (key == INPUT_CONTROL('W'))
        replace(input, word_before_cursor(input), input->cursor, "");
    else if (key == INPUT_CONTROL('U'))
        replace(input, 0, input->cursor, "");
    else if (key == INPUT_CONTROL('K'))
        replace(input, input->cursor, input->text->len, "");
    else
        return false;
    return true;
}

bool input_key(TextInput *input, Key key)
{
    if (key == INPUT_TAB)
        return input->complete && complete_word(input);
    g_clear_pointer(&input->choices, g_strfreev);
    if (key == INPUT_CONTROL('P') || key == INPUT_CONTROL('N')) {
        recall(input, key == INPUT_CONTROL('P') ? 1 : -1);
        return true;
    }
    if (!key_is_text(key))
        return move_cursor(input, key) || erase(input, key);
    char character[8] = {0};
    g_unichar_to_utf8(key, character);
    replace(input, input->cursor, input->cursor, character);
    return true;
}

static int columns_before(const TextInput *input, size_t offset)
{
    g_autofree char *start = g_strndup(input->text->str, offset);
    return (int)text_width(start);
}

void input_draw(const TextInput *input, Area area, bool focused)
{
    const char *text = input->text->str;
    int cursor = columns_before(input, input->cursor);
    int hidden = 0;
    if (focused)
        hidden = MAX(cursor - area.width + 2, 0);
    area_text(area, -hidden, 0, ROLE_TEXT, text);
    if (input->error < input->text->len) {
        size_t length = MAX(strcspn(text + input->error, " ,)"), 1);
        g_autofree char *word = g_strndup(text + input->error, length);
        area_text(area, columns_before(input, input->error) - hidden, 0, ROLE_BAD | STYLE_UNDERLINE,
                  word);
    }
    if (hidden)
        area_put(area, 0, 0, ROLE_FAINT, U'…');
    if (focused)
        area_set_cursor(area, cursor - hidden, 0);
}

bool input_add_choices(const TextInput *input, Line *line)
{
    size_t start = 0;
    g_auto(GStrv) fresh = NULL;
    if (!input->choices && input->complete)
        fresh = input->complete(input->data, input->text->str, input->cursor, &start);
    char *const *words = input->choices ? input->choices : fresh;
    if (!words || !words[0] || (fresh && !words[1] && strlen(words[0]) == input->cursor - start))
        return false;
    size_t first = 0;
    if (input->choices && input->choice > 2)
        first = input->choice - 2;
    line_add_text(line, ROLE_KEY, "Tab");
    for (size_t i = first; words[i] && i < first + MOST_CHOICES_SHOWN; i++) {
        bool chosen = input->choices && i == input->choice;
        line_add_text(line, ROLE_TEXT, "  ");
        line_add_text(line, chosen ? ROLE_TEXT | STYLE_SELECTED : ROLE_FAINT, words[i]);
    }
    return true;
}
