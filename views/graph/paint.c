#include "views/graph/paint.h"

enum {
    UP = 1,
    DOWN = 2,
    LEFT = 4,
    RIGHT = 8,
    VERTICAL = UP | DOWN,
    HORIZONTAL = LEFT | RIGHT
};

/* What the arrows have left in one cell. */
typedef struct {
    uint8_t directions;
    uint8_t top_directions; /* of the arrow that is drawn on top */
    bool turns;             /* an arrow turns here, so the lines join */
    bool solid;
    bool stands_out;
    Style style;
} LineCell;

typedef struct {
    Area area;
    Rect window; /* the area, in the layout's coordinates */
    LineCell *cell_lines;
    const Graph *graph;
    const Layout *layout;
    uint32_t selected;
} Painter;

static int direction(Position from, Position to)
{
    if (from.x == to.x)
        return to.y < from.y ? UP : DOWN;
    return to.x < from.x ? LEFT : RIGHT;
}

static Position step(Position spot, int towards)
{
    return (Position){spot.x + (towards == RIGHT) - (towards == LEFT),
                      spot.y + (towards == DOWN) - (towards == UP)};
}

static bool stands_out(const Painter *painter, const GraphEdge *edge)
{
    return edge->from == painter->selected || edge->to == painter->selected;
}

static Style edge_style(const Painter *painter, const GraphEdge *edge)
{
    if (stands_out(painter, edge))
        return edge->style | STYLE_BOLD;
    if (edge->style == ROLE_TEXT && painter->selected != GRAPH_NONE)
        return ROLE_FAINT;
    return edge->style;
}

static LineCell *lines_at(const Painter *painter, Position spot)
{
    const Rect *window = &painter->window;
    if (!rect_contains(*window, spot.x, spot.y))
        return NULL;
    return &painter->cell_lines[(size_t)(spot.y - window->y) * window->width + spot.x - window->x];
}

static void add_line_part(const Painter *painter, const GraphEdge *edge, Position spot,
                          int directions)
{
    LineCell *cell_lines = lines_at(painter, spot);
    if (!cell_lines)
        return;
    bool out = stands_out(painter, edge);
    Style style = edge_style(painter, edge);
    /* A stretch that a true and a false branch share is neither. */
    if (out == cell_lines->stands_out && cell_lines->directions & directions &&
        style != cell_lines->style)
        style = out ? ROLE_TEXT | STYLE_BOLD : ROLE_FAINT;
    if (!cell_lines->directions || out > cell_lines->stands_out ||
        (out == cell_lines->stands_out &&
         (directions != HORIZONTAL || cell_lines->top_directions == HORIZONTAL))) {
        cell_lines->top_directions = directions;
        cell_lines->style = style;
        cell_lines->stands_out = out;
    }
    cell_lines->directions |= directions;
    cell_lines->turns |= directions != VERTICAL && directions != HORIZONTAL;
    cell_lines->solid |= !edge->dashed && !edge->untaken;
}

/* The cells between two corners. */
static void add_stretch(const Painter *painter, const GraphEdge *edge, Position a, Position b)
{
    const Rect *window = &painter->window;
    if (a.x == b.x && rect_contains(*window, a.x, window->y)) {
        int end = MIN(MAX(a.y, b.y), window->y + window->height);
        for (int y = MAX(MIN(a.y, b.y) + 1, window->y); y < end; y++)
            add_line_part(painter, edge, (Position){a.x, y}, VERTICAL);
    } else if (a.y == b.y && rect_contains(*window, window->x, a.y)) {
        int end = MIN(MAX(a.x, b.x), window->x + window->width);
        for (int x = MAX(MIN(a.x, b.x) + 1, window->x); x < end; x++)
            add_line_part(painter, edge, (Position){x, a.y}, HORIZONTAL);
    }
}

static void add_route(const Painter *painter, const GraphEdge *edge, const GArray *route)
{
    const Position *spots = (const Position *)route->data;
    for (unsigned i = 1; i < route->len; i++) {
        add_stretch(painter, edge, spots[i - 1], spots[i]);
        if (i + 1 < route->len)
            add_line_part(painter, edge, spots[i],
                          direction(spots[i], spots[i - 1]) | direction(spots[i], spots[i + 1]));
    }
}

static gunichar line_character(const LineCell *cell_lines)
{
    static const gunichar shapes[] = U" ╵╷│╴╯╮┤╶╰╭├─┴┬┼";
    int directions = cell_lines->turns ? cell_lines->directions : cell_lines->top_directions;
    if (!cell_lines->solid && directions == VERTICAL)
        return U'╎';
    if (!cell_lines->solid && directions == HORIZONTAL)
        return U'╌';
    return shapes[directions];
}

static void paint_lines(const Painter *painter)
{
    for (uint32_t i = 0; i < painter->graph->edges->len; i++)
        add_route(painter, graph_edge(painter->graph, i), painter->layout->routes->pdata[i]);
    const LineCell *cell_lines = painter->cell_lines;
    for (int y = 0; y < painter->window.height; y++) {
        for (int x = 0; x < painter->window.width; x++, cell_lines++) {
            if (cell_lines->directions)
                area_put(painter->area, x, y, cell_lines->style, line_character(cell_lines));
        }
    }
}

static Area area_of(const Painter *painter, Rect rect)
{
    return area_part(painter->area, rect.x - painter->window.x, rect.y - painter->window.y,
                     rect.width, rect.height);
}

static Border border_of(const Painter *painter, uint32_t node)
{
    if (node == painter->selected)
        return BORDER_HEAVY;
    return graph_node(painter->graph, node)->card.border;
}

static void paint_caption(Area box, int x, const Line *caption)
{
    int width = MIN(line_width(caption), box.width - x - 3);
    if (width <= 0)
        return;
    area_fill(area_part(box, x, 0, width + 2, 1), ROLE_TEXT, ' ');
    area_line(area_part(box, x + 1, 0, width, 1), 0, 0, caption);
}

static void paint_node(const Painter *painter, uint32_t index)
{
    const Card *card = &graph_node(painter->graph, index)->card;
    Area box = area_of(painter, layout_box(painter->layout, index));
    bool selected = index == painter->selected;
    if (box.height < 3) {
        area_fill(box, ROLE_TEXT, ' ');
        int indent = 1;
        if (!painter->graph->sideways) {
            indent = (box.width - line_width(card->title)) / 2;
            area_put(box, 0, 0, card->style, '[');
            area_put(box, box.width - 1, 0, card->style, ']');
        }
        area_line(box, indent, 0, card->title);
        if (selected)
            area_add_style(box, STYLE_SELECTED);
        return;
    }
    area_box(box, card->style | (selected ? STYLE_BOLD : 0), border_of(painter, index));
    paint_caption(box, MAX(box.width - line_width(card->tag) - 3, 1), card->tag);
    paint_caption(box, 1, card->title);
    area_page(area_part(box, 2, 1, box.width - 4, box.height - 2), card->body, 0);
    if (selected)
        area_add_style(area_part(box, 1, 0, line_width(card->title) + 2, 1), STYLE_SELECTED);
}

static void put(const Painter *painter, Position spot, Style style, gunichar character)
{
    area_put(painter->area, spot.x - painter->window.x, spot.y - painter->window.y, style,
             character);
}

static void put_label(const Painter *painter, Position spot, Style style, const char *label)
{
    area_text(area_of(painter, (Rect){spot.x, spot.y, G_MAXINT16, 1}), 0, 0, style, label);
}

/* The top border holds text, which an arrow that leaves upwards must spare. */
static bool is_border(const Painter *painter, Position spot)
{
    const Cell *cell =
        area_cell(painter->area, spot.x - painter->window.x, spot.y - painter->window.y);
    return cell && g_utf8_strchr("─━═╌", -1, cell->character);
}

static void paint_tail(const Painter *painter, const GraphEdge *edge, Position tail, int towards)
{
    static const gunichar junctions[][5] = {
        [BORDER_PLAIN] = U"┴┬┤├",  [BORDER_ROUND] = U"┴┬┤├", [BORDER_DASHED] = U"┴┬┤├",
        [BORDER_DOUBLE] = U"╧╤╢╟", [BORDER_HEAVY] = U"┷┯┨┠",
    };
    const GraphNode *node = graph_node(painter->graph, edge->from);
    bool boxed = layout_box(painter->layout, edge->from).height >= 3;
    bool in_border = boxed && towards != UP;
    if (in_border || (boxed && is_border(painter, tail))) {
        Style style = node->card.style;
        if (edge->from == painter->selected)
            style |= STYLE_BOLD;
        gunichar junction = U'┴';
        if (edge->from != edge->to)
            junction = junctions[border_of(painter, edge->from)][g_bit_nth_lsf(towards, -1)];
        put(painter, tail, style, junction);
    }
    if (!edge->label || edge->fans_out)
        return;
    Position spot = in_border ? tail : step(tail, towards);
    put_label(painter, (Position){spot.x + 1, spot.y}, edge->style | STYLE_BOLD, edge->label);
}

static void paint_head(const Painter *painter, const GraphEdge *edge, Position end, int backwards)
{
    static const gunichar heads[2][RIGHT + 1] = {
        {[UP] = U'▼', [DOWN] = U'▲', [LEFT] = U'►', [RIGHT] = U'◄'},
        {[UP] = U'▽', [DOWN] = U'△', [LEFT] = U'▷', [RIGHT] = U'◁'},
    };
    Position head = step(end, backwards);
    const LineCell *cell_lines = lines_at(painter, head);
    if (cell_lines)
        put(painter, head, cell_lines->style, heads[!cell_lines->solid][backwards]);
    if (edge->label && edge->fans_out && edge->from != edge->to)
        put_label(painter, (Position){head.x + 2, head.y}, ROLE_LITERAL, edge->label);
}

void paint_graph(Area area, const Graph *graph, const Layout *layout, Position origin,
                 uint32_t selected)
{
    g_autofree LineCell *cell_lines = g_new0(LineCell, (size_t)area.width * area.height + 1);
    const Painter painter = {
        area, {origin.x, origin.y, area.width, area.height}, cell_lines, graph, layout, selected};
    paint_lines(&painter);
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        if (rect_overlaps(layout_box(layout, i), painter.window))
            paint_node(&painter, i);
    }
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        const GArray *route = layout->routes->pdata[i];
        if (route->len < 2)
            continue;
        const Position *first = (const Position *)route->data, *last = first + route->len - 1;
        paint_tail(&painter, graph_edge(graph, i), *first, direction(*first, first[1]));
        paint_head(&painter, graph_edge(graph, i), *last, direction(*last, last[-1]));
    }
}

/* The cells of `map` that stand for `rect`: at least one. */
static Area scaled(Area map, const Layout *layout, Rect rect)
{
    int left = (int)((int64_t)rect.x * map.width / layout->width);
    int top = (int)((int64_t)rect.y * map.height / layout->height);
    int right = (int)((int64_t)(rect.x + rect.width) * map.width / layout->width);
    int bottom = (int)((int64_t)(rect.y + rect.height) * map.height / layout->height);
    return area_part(map, left, top, MAX(right - left, 1), MAX(bottom - top, 1));
}

static Area scaled_centre(Area map, const Layout *layout, uint32_t node)
{
    Rect box = layout_box(layout, node);
    return scaled(map, layout, (Rect){box.x + box.width / 2, box.y + box.height / 2, 0, 0});
}

void paint_minimap(Area area, const Graph *graph, const Layout *layout, Rect visible,
                   uint32_t selected)
{
    area_box(area, ROLE_FAINT, BORDER_ROUND);
    Area map = area_part(area, 1, 1, area.width - 2, area.height - 2);
    area_fill(scaled(map, layout, visible), ROLE_FAINT, U'░');
    for (uint32_t i = 0; i < graph->nodes->len; i++)
        area_fill(scaled_centre(map, layout, i), graph_node(graph, i)->card.style, U'•');
    if (selected != GRAPH_NONE)
        area_fill(scaled_centre(map, layout, selected), ROLE_TEXT | STYLE_BOLD, U'█');
}

/* In strips, since a large graph's grid would be mostly empty cells by the million. */
char *paint_text(const Graph *graph, const Layout *layout, bool ascii)
{
    enum {
        STRIP = 128
    };
    GString *text = g_string_new(NULL);
    for (int y = 0; y < layout->height; y += STRIP) {
        g_autoptr(Grid) grid = grid_new(layout->width, MIN(STRIP, layout->height - y));
        paint_graph(grid_area(grid), graph, layout, (Position){0, y}, GRAPH_NONE);
        if (ascii)
            grid_make_ascii(grid);
        g_autofree char *strip = grid_text(grid);
        g_string_append(text, strip);
    }
    return g_string_free(text, false);
}
