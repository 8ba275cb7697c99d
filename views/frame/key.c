#include "views/frame/key.h"

#include <string.h>

static const struct {
    const char *name;
    Key key;
} named_keys[] = {
    {"Tab", INPUT_TAB},      {"Enter", INPUT_ENTER},         {"Esc", INPUT_ESCAPE},
    {"Space", ' '},          {"Backspace", INPUT_BACKSPACE}, {"Up", INPUT_UP},
    {"Down", INPUT_DOWN},    {"Left", INPUT_LEFT},           {"Right", INPUT_RIGHT},
    {"PgUp", INPUT_PAGE_UP}, {"PgDn", INPUT_PAGE_DOWN},      {"Home", INPUT_HOME},
    {"End", INPUT_END},      {"Delete", INPUT_DELETE},       {"Shift-Tab", INPUT_BACK_TAB},
};

Key key_parse(const char *name)
{
    if (g_utf8_strlen(name, -1) == 1)
        return g_utf8_get_char(name);
    if (g_str_has_prefix(name, "Ctrl-") && strlen(name) == strlen("Ctrl-X"))
        return INPUT_CONTROL(name[strlen("Ctrl-")]);
    for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++) {
        if (g_str_equal(name, named_keys[i].name))
            return named_keys[i].key;
    }
    return INPUT_NONE;
}

bool key_is_text(Key key)
{
    return key < INPUT_UP && g_unichar_isprint(key);
}
