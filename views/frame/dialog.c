#include "views/frame/dialog.h"

#include <string.h>

enum {
    PADDING = 2
};

int dialog_inner_width(Area screen, int width)
{
    return MAX(MIN(width, screen.width) - 2 * PADDING, 1);
}

static Line *keys_line(const char *keys)
{
    Line *line = line_new();
    g_auto(GStrv) parts = g_strsplit(keys, ", ", -1);
    for (size_t i = 0; parts[i]; i++) {
        int length = (int)strcspn(parts[i], " ");
        line_add(line, ROLE_KEY, " %.*s", length, parts[i]);
        line_add(line, ROLE_TEXT, "%s ", parts[i] + length);
    }
    return line;
}

Area dialog_frame(Area screen, int width, int rows, const char *title, const char *keys)
{
    int room = screen.height - 2, height = MIN(rows + 2, room);
    width = MIN(width, screen.width);
    Area frame =
        area_part(screen, (screen.width - width) / 2, 1 + (room - height) / 3, width, height);
    area_fill(area_part(screen, frame.x - screen.x - 1, frame.y - screen.y, width + 2, height),
              ROLE_TEXT, ' ');
    area_box(frame, ROLE_KEY, BORDER_ROUND);
    Area between_corners = area_part(frame, 1, 0, width - 2, height);
    g_autoptr(Line) heading = line_add(line_new(), ROLE_TEXT | STYLE_BOLD, " %s ", title);
    g_autoptr(Line) hints = keys_line(keys);
    area_line(between_corners, 1, 0, heading);
    area_line(between_corners, 1, height - 1, hints);
    return area_part(frame, PADDING, 1, width - 2 * PADDING, height - 2);
}

bool dialog_key_cancels(Key key)
{
    return key == INPUT_ESCAPE || key == INPUT_CONTROL('C');
}

int dialog_scroll(int first, int wanted, int count, int height)
{
    if (wanted >= 0 && wanted < count)
        first = CLAMP(first, wanted - height + 1, wanted);
    return CLAMP(first, 0, MAX(count - height, 0));
}
