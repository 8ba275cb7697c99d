/* Text on a one-line LED sign. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct marquee marquee;

/* The columns that UTF-8 text fills. */
size_t marquee_width(const char *text, size_t len, unsigned tab_stop);

/* A blank sign, whose palette holds 0xRRGGBB values. */
marquee *marquee_new(int columns, const uint32_t *palette, int colours);
void marquee_free(marquee *sign);

/* Writes at the cursor. A carriage return goes back to the start, a backspace rubs out one
 * column, and what does not fit is dropped. */
void marquee_write(marquee *sign, int colour, const char *text, size_t len);

/* Prints the sign's letters and blanks it. */
void marquee_flush(marquee *sign, FILE *out);
