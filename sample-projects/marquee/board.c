/* Shows each line of a file on a sign, in a colour that depends on its news. */
#include "src/marquee.h"

#include <string.h>

enum {
    WHITE,
    GREEN,
    RED,
    AMBER,
    BLUE,
    COLOURS
};
enum {
    COLUMNS = 40,
    TAB_STOP = 8
};

static void show(marquee *sign, const char *line)
{
    size_t len = strcspn(line, "\n");
    int colour = strstr(line, "delayed") ? RED : strstr(line, "boarding") ? GREEN : WHITE;
    if (marquee_width(line, len, TAB_STOP) > COLUMNS)
        fputs("board: a line is cut short\n", stderr);
    marquee_write(sign, colour, line, len);
    marquee_flush(sign, stdout);
}

int main(int argc, char **argv)
{
    static const uint32_t palette[COLOURS] = {0xffffff, 0x00ff00, 0xff0000, 0xffbf00, 0x0000ff};
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    marquee *sign = file ? marquee_new(COLUMNS, palette, COLOURS) : NULL;
    if (!sign) {
        fputs("usage: board FILE\n", stderr);
        return 2;
    }
    char line[256];
    while (fgets(line, sizeof line, file))
        show(sign, line);
    marquee_free(sign);
    fclose(file);
    return 0;
}
