#include "parcel.h"

#include <string.h>

static char unescape(char c)
{
    switch (c) {
    case 'n':
        return '\n';
    case 't':
        return '\t';
    default:
        return c;
    }
}

parcel_status parcel_parse_label(const char *text, size_t len, parcel_label *out)
{
    memset(out, 0, sizeof *out);
    char *field = out->key;
    size_t used = 0;
    for (size_t i = 0; i < len; i++) {
        char c = text[i];
        if (c == '=' && field == out->key) {
            field = out->value;
            used = 0;
            continue;
        }
        if (c == '\\')
            c = unescape(text[++i]); /* BUG 2: after a last backslash, this is text[len] */
        if (used == PARCEL_MAX_LABEL)
            return PARCEL_TOO_LARGE;
        field[used++] = c;
    }
    return field == out->value && out->key[0] ? PARCEL_OK : PARCEL_CORRUPT;
}
