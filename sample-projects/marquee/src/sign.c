#include "marquee.h"

#include <stdlib.h>
#include <string.h>

struct cell {
    uint32_t rgb;
    char letter;
};

struct marquee {
    struct cell *cells;
    int columns;
    int cursor;
    uint32_t *palette;
    int colours;
};

marquee *marquee_new(int columns, const uint32_t *palette, int colours)
{
    marquee *sign = calloc(1, sizeof *sign);
    if (!sign)
        return NULL;
    sign->cells = calloc(columns, sizeof *sign->cells);
    sign->palette = calloc(colours, sizeof *palette);
    if (!sign->cells || !sign->palette) {
        marquee_free(sign);
        return NULL;
    }
    memcpy(sign->palette, palette, colours * sizeof *palette);
    sign->columns = columns;
    sign->colours = colours;
    return sign;
}

void marquee_free(marquee *sign)
{
    free(sign->cells);
    free(sign->palette);
    free(sign);
}

static void rub_out(marquee *sign)
{
    /* BUG: the cursor may be in the first column already. */
    sign->cells[--sign->cursor].letter = 0;
}

void marquee_write(marquee *sign, int colour, const char *text, size_t len)
{
    uint32_t rgb = sign->palette[colour];
    for (size_t i = 0; i < len; i++) {
        if (text[i] == '\r')
            sign->cursor = 0;
        else if (text[i] == '\b')
            rub_out(sign);
        else if (sign->cursor < sign->columns)
            sign->cells[sign->cursor++] = (struct cell){rgb, text[i]};
    }
}

void marquee_flush(marquee *sign, FILE *out)
{
    for (int i = 0; i < sign->columns && sign->cells[i].letter; i++)
        fputc(sign->cells[i].letter, out);
    fputc('\n', out);
    memset(sign->cells, 0, sign->columns * sizeof *sign->cells);
    sign->cursor = 0;
}
