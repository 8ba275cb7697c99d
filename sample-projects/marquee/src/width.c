#include "marquee.h"

/* Reads the character at `*at`, and moves past it. */
static uint32_t next_character(const unsigned char *text, size_t len, size_t *at)
{
    uint32_t character = text[(*at)++];
    if (character < 0xc0 || *at == len)
        return character;
    int more = character < 0xe0 ? 1 : character < 0xf0 ? 2 : 3;
    character &= 0x3fU >> more;
    /* BUG: only the first continuation byte is known to be there. */
    while (more-- > 0)
        character = character << 6 | (text[(*at)++] & 0x3f);
    return character;
}

static size_t columns_of(uint32_t character)
{
    if (character < 0x20 || (character >= 0x300 && character < 0x370))
        return 0;
    return character >= 0x2e80 && character < 0xd7a4 ? 2 : 1;
}

size_t marquee_width(const char *text, size_t len, unsigned tab_stop)
{
    size_t width = 0;
    for (size_t at = 0; at < len;) {
        uint32_t character = next_character((const unsigned char *)text, len, &at);
        if (character == '\t')
            width += tab_stop - width % tab_stop;
        else
            width += columns_of(character);
    }
    return width;
}
