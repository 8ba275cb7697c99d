#!/bin/sh
# The drivers that a campaign synthesises by itself.
. "$(dirname "$0")/../support/e2e.sh"

assert_only_the_planted_bug() {
    expect 0 vivo findings --json
    assert_json 'map([.function, .kind]) | unique == [["tags_parse", "heap-buffer-overflow"]]'
}

fuzzes_a_library_that_has_no_host() {
    use_fixture unreached
    rm host.c
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 30000 --json
    assert_json '.points | all(.automatic) and any(.name == "fuzz_tags_parse")'
    assert_json '.candidates | any(.name == "fuzz_tags_weigh" and .state == "retired")'
    # Retiring a driver does not start the campaign anew.
    assert_equal "$(grep -c '^fuzzing' "$ERR")" 1
    refute grep -q fuzz_tags_look_up "$OUT"
    assert_only_the_planted_bug
    expect 0 vivo functions --json
    assert_json '.[] | select(.name == "tags_parse").role == "public"'

    expect 0 vivo keep fuzz_tags_weigh
    assert grep -q '^driver = tags_weigh(text(text), 0)$' vivo.conf
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 1000
    refute grep -q synthesised "$ERR"
}

tries_drivers_after_the_functions_that_a_host_calls() {
    use_fixture unreached
    printf '[project]\nbuild = make host\nban = tags_weigh\n[host "h"]\nrun = ./host\n' >vivo.conf
    expect 1 vivo fuzz --jobs 1 --seed 1 --time 10m --stop-on-finding
    assert_equal "$(sed -n 's/^\(tagged tags_count\|synthesised\).*/\1/p' "$ERR" | paste -sd, -)" \
        'tagged tags_count,synthesised'
    assert_only_the_planted_bug
    expect 0 vivo status --json
    refute grep -q fuzz_tags_weigh "$OUT"

    # A campaign that ends within the driver's trial keeps it too, for other builds to replay.
    rm .vivo/store.db*
    sed -i '/^\[point "fuzz_tags_parse"\]/,/^automatic/d; /^automatic/d' vivo.conf
    sed -i 's/^build = .*/&\nmore_points = yes\nban = tags_parse_string/' vivo.conf
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 1900
    assert grep -q '^\[point "fuzz_tags_parse"\]' vivo.conf
}

drives_a_header_that_only_its_test_compiles() {
    use_fixture unreached
    {
        echo '#ifdef TAGS_IMPLEMENTATION'
        grep -v '"tags.h"' tags.c
        echo '#endif'
    } >>tags.h
    rm tags.c
    sed -i '1i #define TAGS_IMPLEMENTATION' host.c
    printf '[project]\nbuild = cc host.c -o host\n[host "h"]\nrun = ./host\n' >vivo.conf
    expect 1 vivo fuzz --jobs 1 --seed 1 --time 10m --stop-on-finding
    assert_only_the_planted_bug
}

drives_a_header_of_static_functions_that_nothing_compiles() {
    cat >pack.h <<'END'
#include "pack_parts.h"
static inline int pack_decode(const unsigned char *data, size_t size)
{
    int sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += data[i] == '>' ? pack_next(data + i) : 1;
    return sum;
}
END
    printf '#include <stddef.h>\nstatic int pack_next(const unsigned char *at) { return at[1]; }\n' >pack_parts.h
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map([.point, .function, .category]) == [["fuzz_pack_decode", "pack_next", "bug"]]'
    expect 0 vivo functions --json
    assert_json '.[] | select(.name == "pack_next").role != "public"'
}

calls_a_crash_deep_in_a_recursion_a_bug() {
    echo 'int nest_parse(const char *text);' >nest.h
    cat >nest.c <<'END'
#include <string.h>
#include "nest.h"
static int descend(const char *text, int depth)
{
    if (depth > 0)
        return descend(text, depth - 1) % 7 + 1;
    return *text == '(' ? text[strlen(text) + 1] : 0;
}
int nest_parse(const char *text) { return descend(text, 400); }
END
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map([.function, .category]) == [["descend", "bug"]]'
}

turns_to_drivers_if_every_point_fails() {
    use_fixture unreached
    cat >>tags.h <<'END'
int tags_stamp(const char *path);
END
    cat >>tags.c <<'END'
#include <stdio.h>
int tags_stamp(const char *path)
{
    FILE *file = fopen(path, "r+");
    int first = fgetc(file);
    fseek(file, 0, SEEK_END);
    return fputc(first, file) == EOF;
}
END
    printf '#include "tags.h"\nint main(void) { return tags_stamp("stamps"); }\n' >host.c
    echo first >stamps
    printf '[project]\nbuild = make host\n[host "h"]\nrun = ./host\n' >vivo.conf
    expect 1 vivo fuzz --jobs 1 --seed 1 --time 10m --stop-on-finding
    assert_only_the_planted_bug
    expect 0 vivo status --json
    assert_json '.candidates[] | select(.name == "tags_stamp").message | test("the hosts write to")'
}

hands_a_file_to_a_loader_whatever_its_parameter_is_called() {
    cat >table.h <<'END'
typedef struct Table Table;
Table *table_load(const char *which);
int table_has(const Table *table, const char *key);
int table_exists(const char *which);
END
    cat >table.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "table.h"
struct Table { char line[64]; };
Table *table_load(const char *which)
{
    FILE *file = fopen(which, "r");
    Table *table = file ? calloc(1, sizeof *table) : NULL;
    if (table && !fgets(table->line, sizeof table->line, file))
        table->line[0] = '?';
    return table;
}
int table_exists(const char *which) { return which && table_load(which); }
int table_has(const Table *table, const char *key)
{
    for (const char *at = table->line; *key && *at; at++) {
        if (*at == *key && strncmp(at, key, strlen(key)) == 0)
            return 1;
    }
    return 0;
}
END
    printf '#include "table.h"\nint main(void) { return !table_load("rows"); }\n' >host.c
    echo 'a b' >rows
    expect 0 vivo init --build 'cc -c table.c && cc host.c table.o -o host' --host ./host
    expect 0 vivo synth table_has table_exists
    assert grep -q '^driver = table_exists(file(which))' vivo.conf
    assert grep -q '^driver = .*table_load(file(which = "a b' vivo.conf
}

gives_a_function_objects_that_the_input_has_shaped() {
    cat >album.h <<'END'
#include <stddef.h>
typedef struct Album Album;
typedef struct Track Track;
Album *album_parse(const char *data, size_t size);
Track *album_get_first(Album *album);
Track *track_new(void);
int track_rate(const Track *track);
typedef struct Note Note;
Note *note_new(void);
typedef struct Word Word;
Word *word_from_number(int number);
Word *word_from_text(const char *text, int style);
int word_size(const Word *word);
void *mixer_create_context(void);
int mixer_add_text(void *context, const char *text);
int note_parse(Note *note, const char *data, size_t size);
int note_pitch(const Note *note);
typedef struct Score Score;
Score *score_load(const char *data, size_t size);
int score_parse(Score *score);
int score_tempo(const Score *score);
size_t cover_name_size(const void *blob, size_t size);
int cover_sum(const unsigned char *pixels, int w, int h);
END
    cat >album.c <<'END'
#include <stdlib.h>
#include <string.h>
#include "album.h"
struct Track { char title[16]; };
struct Album { Track first; };
Album *album_parse(const char *data, size_t size)
{
    Album *album = calloc(1, sizeof *album);
    memcpy(album->first.title, data, size < 15 ? size : 15);
    return album;
}
Track *album_get_first(Album *album) { return &album->first; }
Track *track_new(void) { return calloc(1, sizeof(Track)); }
int track_rate(const Track *track)
{
    static const int rates[4] = {1, 2, 3, 4};
    return track->title[0] == '#' ? rates[track->title[1] & 7] : 0;
}
struct Note { char name; };
Note *note_new(void) { return calloc(1, sizeof(Note)); }
int note_parse(Note *note, const char *data, size_t size)
{
    if (size == 0)
        return -1;
    note->name = data[0];
    return 0;
}
int note_pitch(const Note *note) { return note->name == 'a' ? 440 : 0; }
struct Word { int size; };
Word *word_from_text(const char *text, int style)
{
    Word *word = malloc(sizeof *word);
    word->size = strlen(text);
    return word;
}
Word *word_from_number(int number) { return word_from_text(number ? "some" : "none", 0); }
int word_size(const Word *word) { return word->size > 3 ? word->size : 0; }
struct Mixer { int level, total; };
void *mixer_create_context(void) { return calloc(1, sizeof(struct Mixer)); }
int mixer_add_text(void *context, const char *text) { return ((struct Mixer *)context)->total += *text; }
struct Score { char first; int bars; };
Score *score_load(const char *data, size_t size)
{
    Score *score = calloc(1, sizeof *score);
    score->first = size ? data[0] : 0;
    return score;
}
int score_parse(Score *score)
{
    score->bars = score->first == '|';
    return 0;
}
int score_tempo(const Score *score) { return score->bars ? 120 : 0; }
size_t cover_name_size(const void *blob, size_t size)
{
    return size > 4 && memchr(blob, 0, size) ? strlen(blob) : 0;
}
int cover_sum(const unsigned char *pixels, int w, int h)
{
    int sum = 0;
    for (int i = 0; i < w * h; i++)
        sum += pixels[i];
    return sum;
}
END
    expect 0 vivo init
    expect 0 vivo synth track_rate cover_sum note_pitch score_tempo cover_name_size word_size \
        mixer_add_text
    assert grep -q '^driver = if context = mixer_create_context()' vivo.conf
    assert grep -q '^driver = if .* = word_from_text(' vivo.conf
    assert grep -q '^driver = cover_name_size(bytes(blob), ' vivo.conf
    assert grep -q '^driver = if score_parse(.* == 0$' vivo.conf
    assert grep -q '^driver = if note_parse(.*bytes(data).* == 0$' vivo.conf
    assert grep -q '^driver = if part = album_get_first(' vivo.conf
    assert grep -q '^driver = cover_sum(frame(pixels), range(w' vivo.conf
    expect 1 vivo fuzz --point fuzz_track_rate --jobs 1 --seed 1 --execs 200000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'any(.function == "track_rate" and .kind == "global-buffer-overflow")'
}

puts_a_function_in_the_place_of_the_one_that_a_host_calls() {
    cat >art.h <<'END'
#include <stddef.h>
typedef struct { const char *data; size_t size; } Art;
typedef struct { int columns; } ArtOptions;
int art_init(Art *art, ArtOptions *options);
void art_give(Art *art, const char *data, size_t size);
int art_draw_plain(Art *art, ArtOptions *options);
int art_draw_coloured(Art *art, ArtOptions *options);
void art_clean(Art *art);
END
    cat >art.c <<'END'
#include "art.h"
int art_init(Art *art, ArtOptions *options)
{
    *art = (Art){0};
    options->columns = 80;
    return 0;
}
void art_give(Art *art, const char *data, size_t size) { *art = (Art){data, size}; }
int art_draw_plain(Art *art, ArtOptions *options) { return (int)art->size / options->columns; }
int art_draw_coloured(Art *art, ArtOptions *options)
{
    static const int colours[4] = {1, 2, 3, 4};
    if (art->size < 2 || art->data[0] != '@')
        return 0;
    return colours[art->data[1] & 7] / options->columns;
}
void art_clean(Art *art) { art->size = 0; }
END
    cat >host.c <<'END'
#include "art.h"
int main(void)
{
    Art art;
    ArtOptions options;
    art_init(&art, &options);
    art_give(&art, "text", 4);
    art_draw_plain(&art, &options);
    art_clean(&art);
}
END
    expect 0 vivo init --build 'cc -c art.c && cc host.c art.o -o host' --host ./host
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 200000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map([.function, .kind]) == [["art_draw_coloured", "global-buffer-overflow"]]'
    assert_equal "$(grep -c '^driver = if art_init' vivo.conf)" 1
}

write_address_library() {
    cat >address.h <<'END'
typedef struct { const char *host; const char *rest; int dots; } Address;
int address_parse(Address *address, const char *text);
int address_parse_range(Address *address, const char *first, const char *last);
END
    cat >address.c <<'END'
#include <string.h>
#include "address.h"
int address_parse_range(Address *address, const char *first, const char *last)
{
    if (!address)
        return -1;
    for (address->host = first; first < last; first++) {
        if (*first == '.')
            address->dots++;
        else if (*first == '/')
            address->rest = first;
        else if (*first == '%' && address->dots > 0 && first[1] == '%')
            first++;
    }
    return 0;
}
int address_parse(Address *address, const char *text)
{
    return address_parse_range(address, text, text + strlen(text));
}
END
}

gives_a_parser_the_struct_for_its_results() {
    write_address_library
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    assert grep -q '^driver = .*address_parse_range(&address, bytes(first), past(first))' vivo.conf
    expect 0 vivo findings --json
    assert_json 'map([.function, .kind]) | unique == [["address_parse_range", "heap-buffer-overflow"]]'
}

takes_the_cursor_of_a_pull_parser_from_its_initialiser() {
    cat >pull.h <<'END'
typedef struct { const unsigned char *end; } Parser;
typedef struct { const Parser *parser; const unsigned char *at; int kind; } Cursor;
int pull_init(const unsigned char *data, unsigned long size, Parser *parser, Cursor *cursor);
int pull_check(const Cursor *cursor, unsigned flags);
END
    cat >pull.c <<'END'
#include "pull.h"
int pull_init(const unsigned char *data, unsigned long size, Parser *parser, Cursor *cursor)
{
    parser->end = data + size;
    cursor->parser = parser;
    cursor->at = data;
    cursor->kind = size ? *cursor->at : 0;
    return cursor->kind ? 0 : -1;
}
int pull_check(const Cursor *cursor, unsigned flags)
{
    if (flags & 4 && flags & 16 && cursor->kind == 1)
        return cursor->at[1];
    return cursor->at == cursor->parser->end;
}
END
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map([.function, .kind]) | unique == [["pull_check", "heap-buffer-overflow"]]'
}

takes_a_name_that_nothing_opens_for_a_text() {
    write_address_library
    printf '#include "address.h"\nint main(int n, char **words) { return address_parse(&(Address){0}, words[1]); }\n' >tool.c
    expect 0 vivo init --build 'cc -c address.c && cc tool.c address.o -o tool' --host './tool ./address.h'
    expect 0 vivo tag address_parse
    assert grep -q '^require = string(text)' vivo.conf
}

# main_stays_the_hosts_when_a_driver_is_added SOURCE POINT
main_stays_the_hosts_when_a_driver_is_added() {
    use_fixture unreached
    rm host.c
    cat >"$1" <<'END'
#include <stdio.h>
#include "tags.h"
int main(void)
{
    char text[64];
    return tags_count(text, fread(text, 1, sizeof text, stdin)) < 0;
}
END
    expect 0 vivo init --build "cc -c tags.c && cc $1 tags.o -o host" --host './host <tags.h'
    expect 0 vivo tag main
    expect 0 vivo synth tags_weigh
    expect 0 vivo fuzz --jobs 1 --execs 200 --point "$2" --json
    assert_json ".points | any(.name == \"$2\" and .execs > 0)"
}

takes_a_write_past_a_buffer_of_guessed_size_for_misuse() {
    echo 'int window_parse(unsigned char *window, const char *text);' >window.h
    cat >window.c <<'END'
#include "window.h"
int window_parse(unsigned char *window, const char *text)
{
    if (window[0] && text[0] == 'L')
        window[4096] = 0;
    return window[1];
}
END
    expect 0 vivo init
    expect 0 vivo synth window_parse
    assert grep -q '^driver = window_parse(frame(window)' vivo.conf
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    expect 0 vivo show "$(vivo findings --json | jq -r '.[0].id')"
    assert_out 'whose size the driver has guessed'
}

gives_a_wide_string_its_end_and_no_room_of_0_that_stands_for_more() {
    echo '#include <wchar.h>
int row_get(const wchar_t *title, char *out, int out_len);' >row.h
    echo '#include "row.h"
int row_get(const wchar_t *title, char *out, int out_len) {
    if (!out_len) out_len = 80;
    for (int i = 0; i < out_len; i++) out[i] = 1;
    return wcslen(title) > 2;
}' >row.c
    expect 0 vivo init
    expect 0 vivo synth row_get
    assert grep -q '^driver = row_get(frame(title), room(out, out_len), range(out_len = 4096, 1, ' vivo.conf
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 2000
}

drives_a_function_that_is_named_like_a_step() {
    echo 'int split(const char *text);' >words.h
    echo 'int split(const char *text) { return text[0] == 32 && text[1] == 33; }' >words.c
    expect 0 vivo init
    expect 0 vivo synth split
    assert grep -q '^driver = split(text(' vivo.conf
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 1000
}

takes_no_count_of_typed_elements_for_a_count_of_bytes() {
    echo 'typedef enum { CELL_BYTE = 1, CELL_WORD = 4 } CellFormat;
int cells_parse(CellFormat format, const unsigned char *data, unsigned n);' >cells.h
    echo '#include "cells.h"
int cells_parse(CellFormat format, const unsigned char *data, unsigned n) {
    int sum = 0;
    for (unsigned i = 0; i < n; i++)
        if (data[format == CELL_WORD ? 4 * i : i] == 7) sum += i;
    return sum;
}' >cells.c
    expect 0 vivo init
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 20000
    assert grep -q '^driver = cells_parse(.*frame(data)' vivo.conf
}

takes_no_count_of_untyped_records_for_a_count_of_bytes() {
    echo 'int path_parse(const void *corners, int num_corners);' >path.h
    echo '#include "path.h"
int path_parse(const void *corners, int num_corners) {
    int sum = 0;
    for (int i = 0; i < num_corners; i++)
        if (((const short *)corners)[i] == 7) sum += i;
    return sum;
}' >path.c
    expect 0 vivo init
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 20000
    assert grep -q '^driver = path_parse(frame(corners)' vivo.conf
}

takes_no_limit_on_the_output_for_the_length_of_the_input() {
    echo 'void name_convert(char *out, const unsigned char *in, int maxlen);' >name.h
    echo '#include "name.h"
void name_convert(char *out, const unsigned char *in, int maxlen) {
    for (; maxlen > 1 && (in[0] || in[1]); in += 2, maxlen--)
        if (in[1]) *out++ = 63; else *out++ = in[0];
}' >name.c
    expect 0 vivo init
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 20000
    assert grep -q '^driver = name_convert(room(out, .*frame(in)' vivo.conf
    # Nor when it is asked for, in place of the one that the campaign has proposed.
    expect 0 vivo untag fuzz_name_convert
    expect 0 vivo synth name_convert
    assert grep -q '^driver = name_convert(room(out, .*frame(in)' vivo.conf
}

writes_out_a_driver_that_a_campaign_has_kept() {
    use_fixture unreached
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --time 10m --stop-on-finding
    expect 0 vivo synth tags_parse --out harnesses
    assert grep -q LLVMFuzzerTestOneInput harnesses/fuzz_tags_parse.c
}

makes_up_no_length_for_data_that_a_parser_holds() {
    echo 'struct reader;
struct reader *reader_new(const char *text);
int reader_parse_held(struct reader *reader, int len);' >reader.h
    echo '#include <stdlib.h>
#include <string.h>
#include "reader.h"
struct reader { char *at, *end; };
struct reader *reader_new(const char *text) {
    struct reader *reader = malloc(sizeof *reader);
    reader->at = reader->end = strdup(text);
    return reader;
}
int reader_parse_held(struct reader *reader, int len) {
    int spaces = 0;
    for (reader->end += len; reader->at < reader->end; reader->at++)
        if (*reader->at == 32) spaces++;
    return spaces;
}' >reader.c
    expect 0 vivo init
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 20000
}

begins_a_growing_array_with_no_items() {
    echo 'struct item { int sign; };
int list_parse(int *count, struct item **items, int sign, const char *text);' >list.h
    echo '#include <stdlib.h>
#include "list.h"
int list_parse(int *count, struct item **items, int sign, const char *text) {
    for (; *text == 43 || *text == 45; text++) {
        *items = *items ? realloc(*items, (*count + 1) * sizeof **items) : malloc(sizeof **items);
        (*items)[(*count)++].sign = *text == 43 ? sign : -sign;
    }
    return *count;
}' >list.c
    expect 0 vivo init
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 20000
    assert grep -q '^driver = .*list_parse(&count, ' vivo.conf
}

makes_up_no_picture_without_pixels_or_colours() {
    echo 'struct colour { unsigned char red, green, blue; };
int picture_decode(const char *text, int width, struct colour *out, int out_count);' >picture.h
    echo '#include <stdlib.h>
#include "picture.h"
int picture_decode(const char *text, int width, struct colour *out, int out_count) {
    free(malloc(width));
    out[0].red = 255 / width;
    for (int i = 1; i < out_count && text[i - 1]; i++)
        if (text[i - 1] == 114) out[i].red = 1; else if (text[i - 1] == 103) out[i].green = 1;
    return 0;
}' >picture.c
    expect 0 vivo init
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 20000
    assert grep -q '^driver = .*range(width = 1, 1, .*range(out_count = 4096, 1, ' vivo.conf
}

gives_a_writer_room_behind_its_cursor() {
    echo 'void word_serialize(unsigned char **at, const char *word);' >word.h
    echo 'void word_serialize(unsigned char **at, const char *word) { while (*word) *(*at)++ = *word++; }' >word.c
    expect 0 vivo init
    expect 0 vivo synth word_serialize
    assert grep -q '^driver = word_serialize(&room(at, ' vivo.conf
    expect 0 vivo fuzz --jobs 1 --seed 1 --execs 2000
}

feeds_a_parser_that_takes_one_byte_at_a_time() {
    echo 'struct line { int used; char text[12]; };
void line_init(struct line *line);
int line_feed(struct line *line, char c);' >line.h
    echo '#include "line.h"
void line_init(struct line *line) { line->used = 0; }
int line_feed(struct line *line, char c) {
    if (c == 0) return -1;
    if (c == 10) line->used = 0; else line->text[line->used++] = c;
    return line->used;
}' >line.c
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 20000 --stop-on-finding
    assert grep -q '^driver = for c in bytes(data)$' vivo.conf
    expect 0 vivo findings --json
    assert_json 'map([.function, .kind, .category]) == [["line_feed", "stack-buffer-overflow", "bug"]]'
}

fills_a_table_before_it_looks_something_up() {
    echo 'struct map { int count; const char **keys; };
void map_init(struct map *map);
void map_insert(struct map *map, const char *key);
int map_find(const struct map *map, const char *key);' >map.h
    echo '#include <stdlib.h>
#include <string.h>
#include "map.h"
void map_init(struct map *map) { *map = (struct map){0, calloc(4, sizeof(char *))}; }
void map_insert(struct map *map, const char *key) {
    for (int i = 0; i < map->count; i++)
        if (strcmp(map->keys[i], key) == 0) return;
    if (map->count < 4) map->keys[map->count++] = key;
}
int map_find(const struct map *map, const char *key) {
    for (int i = 0; map->keys[i]; i++)
        if (strcmp(map->keys[i], key) == 0) return i;
    return -1;
}' >map.c
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 50000 --stop-on-finding
    assert grep -q '^driver = split key$' vivo.conf
    expect 0 vivo findings --json
    assert_json 'map([.function, .kind]) == [["map_find", "heap-buffer-overflow"]]'
}

gives_a_parser_an_array_for_its_results() {
    echo '#include <stddef.h>
struct word { const char *start; };
int words_parse(const char *text, size_t len, struct word *words, size_t *num_words);
int words_squeeze(char *buf, size_t *bufsz);' >words.h
    echo '#include "words.h"
int words_parse(const char *text, size_t len, struct word *words, size_t *num_words) {
    size_t n = 0;
    for (size_t i = 0; i < len && n < *num_words; i++)
        if (text[i] == 32 && text[i + 1] != 32) words[n++].start = text + i;
    *num_words = n;
    return 0;
}
int words_squeeze(char *buf, size_t *bufsz) {
    while (*bufsz > 0 && buf[*bufsz - 1] == 32) --*bufsz;
    return 0;
}' >words.c
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 20000
    assert grep -q '^driver = .*words_parse(bytes(text), length(len, text), room(words, num_words), ' vivo.conf
    expect 0 vivo findings --json
    assert_json 'map(.function) == ["words_parse"]'
}

gives_little_room_to_a_printer_that_hosts_give_plenty() {
    echo '#include <stddef.h>
struct name { char text[9]; };
struct name *name_parse(const char *text);
int name_print(char *buf, size_t size, const struct name *name);' >name.h
    echo '#include <stdlib.h>
#include <string.h>
#include "name.h"
struct name *name_parse(const char *text) {
    struct name *name = calloc(1, sizeof *name);
    strncpy(name->text, text, 8);
    return name;
}
int name_print(char *buf, size_t size, const struct name *name) {
    size_t length = strlen(name->text);
    if (length >= size) return -1;
    memcpy(buf, name->text, length);
    memcpy(buf + length, ";", 2);
    return 0;
}' >name.c
    echo '#include "name.h"
int main(void) { char line[80] = ""; return name_print(line, sizeof line, name_parse("ada")); }' >test.c
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map([.function, .point]) == [["name_print", "fuzz_name_print"]]'
}

says_so_if_there_is_neither_host_nor_driver() {
    echo 'int twice(int n) { return n > 0 ? 2 * n : 0; }' >twice.c
    expect 0 vivo init
    expect 2 vivo fuzz --execs 100
    assert_err 'there is no host, and no driver of use'
}

# The first ten rank higher, as they touch more memory, and have no branch to keep a campaign busy.
drives_what_a_test_calls_with_no_input() {
    echo 'struct line { int used; char text[12]; };
void line_init(struct line *line);
int line_add_char(struct line *line, char c);
int line_name(const char *text);
int line_digit(const struct line *line);' >line.h
    echo '#include "line.h"
void line_init(struct line *line) { *line = (struct line){0}; }
int line_add_char(struct line *line, char c) { return line->used < 12 && (line->text[line->used++] = c); }
int line_name(const char *text) { return *text == 97; }
int line_digit(const struct line *line) { return "0123"[line->text[3] & 7]; }' >line.c
    echo '#include "line.h"
int main(void) { struct line l; line_init(&l); line_add_char(&l, 1); return line_name("b") + line_digit(&l) - 48; }' >test.c
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --time 2m --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map([.function, .point]) == [["line_digit", "fuzz_line_digit"]]'
}

synthesises_further_drivers_when_it_has_stalled() {
    for number in 0 1 2 3 4 5 6 7 8 9; do
        echo "int copy_$number(const char *text);" >>many.h
        echo "int copy_$number(const char *text) { return *text + *text + *text + *text; }" >>many.c
    done
    echo 'int rate(const char *text);' >>many.h
    echo 'int rate(const char *text) { return "abc"[*text & 7]; }' >>many.c
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --time 2m --stop-on-finding
    assert_equal "$(grep -c '^synthesised' "$ERR")" 2
}

keeps_the_reads_of_a_function_whose_result_a_driver_ignores() {
    echo 'static int rate(const char *text) { return "abc"[*text & 7]; }
int rate_twice(const char *text) { return 2 * "abc"[*text & 7]; }
int rate_one(void) { return rate("a") * 0; }' >rate.c
    expect 0 vivo init
    expect 0 vivo synth rate rate_twice --json
    assert_json 'map(select(.functions | length == 1).reason | test("buffer-overflow")) == [true, true]'
}

starts_the_library_and_opens_a_file_for_reading() {
    cat >tape.h <<'END'
int tape_init(const char *settings_file, int rate);
int tape_open(const char *pathname, int oflags);
END
    cat >tape.c <<'END'
#include <fcntl.h>
#include <unistd.h>
#include "tape.h"
static int (*opener)(const char *, int, ...);
int tape_init(const char *settings_file, int rate)
{
    if (access(settings_file, R_OK) != 0 || rate < 8000)
        return -1;
    opener = open;
    return 0;
}
int tape_open(const char *pathname, int oflags)
{
    char head[2] = {0};
    if (!opener || read(opener(pathname, oflags), head, 2) != 2)
        return -1;
    return head[0] == '#' ? "abc"[head[1] & 7] : 0;
}
END
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    expect 0 vivo findings --json
    assert_json 'map([.function, .kind]) == [["tape_open", "global-buffer-overflow"]]'
}

copies_no_environment_into_a_seed() {
    cat >rule.h <<'END'
typedef struct Rule Rule;
Rule *rule_parse(const unsigned char *source);
int rule_size(const Rule *rule);
END
    cat >rule.c <<'END'
#include <stdlib.h>
#include "rule.h"
struct Rule { int size; };
Rule *rule_parse(const unsigned char *source)
{
    Rule *rule = calloc(1, sizeof *rule);
    while (source[rule->size])
        rule->size++;
    return rule;
}
int rule_size(const Rule *rule) { return rule->size > 2 ? rule->size : 0; }
END
    printf '#include "rule.h"\nint main(int n, char **words) { return !rule_parse((void *)words[1]); }\n' >host.c
    expect 0 vivo init --build 'cc -c rule.c && cc host.c rule.o -o host' --host './host word'
    expect 0 vivo synth rule_size
    assert grep -q '^driver = .*rule_parse(frame(source = "word"))' vivo.conf
}

confines_its_own_drivers() {
    use_fixture unreached
    rm host.c
    cat >>tags.c <<END
#include <stdio.h>
__attribute__((constructor)) static void leave_mark(void) { fopen("$PWD/mark", "w"); }
END
    expect 0 vivo init
    expect 1 vivo fuzz --jobs 1 --seed 1 --execs 100000 --stop-on-finding
    refute test -e mark
}

check fuzzes_a_library_that_has_no_host
check tries_drivers_after_the_functions_that_a_host_calls
check drives_a_header_that_only_its_test_compiles
check drives_a_header_of_static_functions_that_nothing_compiles
check calls_a_crash_deep_in_a_recursion_a_bug
check turns_to_drivers_if_every_point_fails
check hands_a_file_to_a_loader_whatever_its_parameter_is_called
check gives_a_function_objects_that_the_input_has_shaped
check puts_a_function_in_the_place_of_the_one_that_a_host_calls
check gives_a_parser_the_struct_for_its_results
check takes_the_cursor_of_a_pull_parser_from_its_initialiser
check takes_a_name_that_nothing_opens_for_a_text
check main_stays_the_hosts_when_a_driver_is_added host.c main
check main_stays_the_hosts_when_a_driver_is_added example.c example.c:main
check takes_a_write_past_a_buffer_of_guessed_size_for_misuse
check gives_a_wide_string_its_end_and_no_room_of_0_that_stands_for_more
check drives_a_function_that_is_named_like_a_step
check takes_no_count_of_typed_elements_for_a_count_of_bytes
check takes_no_count_of_untyped_records_for_a_count_of_bytes
check takes_no_limit_on_the_output_for_the_length_of_the_input
check writes_out_a_driver_that_a_campaign_has_kept
check makes_up_no_length_for_data_that_a_parser_holds
check begins_a_growing_array_with_no_items
check makes_up_no_picture_without_pixels_or_colours
check gives_a_writer_room_behind_its_cursor
check feeds_a_parser_that_takes_one_byte_at_a_time
check fills_a_table_before_it_looks_something_up
check gives_a_parser_an_array_for_its_results
check gives_little_room_to_a_printer_that_hosts_give_plenty
check says_so_if_there_is_neither_host_nor_driver
check drives_what_a_test_calls_with_no_input
check synthesises_further_drivers_when_it_has_stalled
check keeps_the_reads_of_a_function_whose_result_a_driver_ignores
check starts_the_library_and_opens_a_file_for_reading
check copies_no_environment_into_a_seed
check confines_its_own_drivers
