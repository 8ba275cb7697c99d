#include "plugins/afl/changes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "plugins/afl/random.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PIECE_MAX 4096 /* that is copied within a mutant */
#define WORD_MAX 32
#define RECORD_MAX 256 /* that is appended */

typedef struct {
    size_t at;
    size_t size;
} Piece;

static Bytes whole(const Mutant *mutant)
{
    return (Bytes){mutant->data, mutant->size};
}

/* The first place from `at` on that is not within a word. */
static size_t word_end(Bytes bytes, size_t at)
{
    size_t end = size_min(bytes.size, at + WORD_MAX);
    while (at > 0 && at < end && byte_is_in_word(bytes.data[at - 1]) &&
           byte_is_in_word(bytes.data[at]))
        at++;
    return at;
}

static size_t word_start(Bytes bytes, size_t at)
{
    size_t start = at - size_min(at, WORD_MAX);
    while (at > start && byte_is_in_word(bytes.data[at - 1]) && byte_is_in_word(bytes.data[at]))
        at--;
    return at;
}

/* The place of a byte, of which there is one. Headers steer most, and ends get cut short. */
static size_t choose_byte_place(size_t size, const ChangeSources *sources)
{
    if (sources->places->count && random_one_in(2))
        return size_min(places_choose(sources->places), size - 1);
    switch (random_below(8)) {
    case 0:
        return random_scale(size) - 1;
    case 1:
        return size - random_scale(size);
    default:
        return random_below(size);
    }
}

/* A place between bytes, or at either end. */
static size_t choose_gap(Bytes bytes, const ChangeSources *sources)
{
    size_t at = choose_byte_place(bytes.size + 1, sources);
    return sources->is_text && random_one_in(2) ? word_end(bytes, at) : at;
}

/* Of at least one byte, and of about `most` at most. */
static Piece choose_piece(Bytes bytes, size_t most, const ChangeSources *sources)
{
    size_t size = random_scale(size_min(most, bytes.size));
    size_t at = random_below(bytes.size - size + 1);
    if (!sources->is_text || random_one_in(2))
        return (Piece){at, size};
    size_t start = word_start(bytes, at);
    return (Piece){start, word_end(bytes, at + size) - start};
}

static uint8_t choose_byte(const Mutant *mutant, const ChangeSources *sources)
{
    static const char marks[] = " \t\r\n!\"#$%&'()*+,-./01:;<=>?@[\\]^_`{|}~";
    static const uint8_t limits[] = {0, 0, 1, 0x7f, 0x80, 0xc0, 0xe0, 0xf0, 0xff, 0xff};
    switch (random_below(sources->is_text ? 10 : 6)) {
    case 0:
    case 6:
        return tokens_choose_byte(sources->tokens);
    case 1:
        return mutant->data[random_below(mutant->size)];
    case 2:
        return limits[random_below(sizeof limits)];
    case 7:
    case 8:
        return (uint8_t)marks[random_below(strlen(marks))];
    case 9:
        return (uint8_t)(' ' + random_below('~' - ' ' + 1));
    default:
        return (uint8_t)random_bits();
    }
}

/* For a run of at most `most` bytes. A long one is slow to execute, so each doubling is a third
 * less likely. Buffers have round sizes, and are overrun by one. */
static size_t choose_run_size(size_t most)
{
    size_t size = 4;
    while (size < most && !random_one_in(3))
        size *= 2;
    if (random_one_in(4))
        size = size - 2 + random_below(4);
    else
        size = size / 2 + random_below(size);
    return size_min(size, most);
}

static uint64_t choose_number(const Mutant *mutant)
{
    uint64_t nearby = random_below(3) - 1;
    switch (random_below(8)) {
    case 0:
        return nearby;
    case 1:
        return 0 - random_scale(64);
    case 2:
    case 3:
        return random_scale(64) - 1;
    case 4:
        return random_below(mutant->size + 2);
    case 5:
        return ((uint64_t)1 << random_below(64)) + nearby;
    case 6: /* the limits of the integer types */
        return ((uint64_t)1 << ((8U << random_below(4)) - 1) << random_below(2)) + nearby;
    default:
        return random_bits() >> random_below(64);
    }
}

static void flip_bit(Mutant *mutant, const ChangeSources *sources)
{
    mutant->data[choose_byte_place(mutant->size, sources)] ^= 1U << random_below(8);
}

static void set_byte(Mutant *mutant, const ChangeSources *sources)
{
    mutant->data[choose_byte_place(mutant->size, sources)] = choose_byte(mutant, sources);
}

static void insert_bytes(Mutant *mutant, const ChangeSources *sources)
{
    uint8_t bytes[8];
    size_t size = random_one_in(4) ? random_scale(sizeof bytes) : 1;
    for (size_t i = 0; i < size; i++)
        bytes[i] = choose_byte(mutant, sources);
    mutant_replace(mutant, choose_gap(whole(mutant), sources), 0, (Bytes){bytes, size});
}

static Piece choose_field(const Mutant *mutant, const ChangeSources *sources)
{
    static const uint8_t widths[] = {1, 1, 2, 2, 2, 4, 4, 4, 4, 8};
    size_t width = size_min(widths[random_below(sizeof widths)], mutant->size);
    size_t at = choose_byte_place(mutant->size - width + 1, sources);
    if (random_one_in(2))
        at -= at % width;
    return (Piece){at, width};
}

static void add_to_field(Mutant *mutant, const ChangeSources *sources)
{
    Piece field = choose_field(mutant, sources);
    bool big_endian = random_one_in(2);
    uint64_t value = integer_load(mutant->data + field.at, field.size, big_endian);
    uint64_t step = random_scale(32);
    value = random_one_in(2) ? value + step : value - step;
    integer_store(mutant->data + field.at, field.size, big_endian, value);
}

static void set_field(Mutant *mutant, const ChangeSources *sources)
{
    Piece field = choose_field(mutant, sources);
    uint64_t value = choose_number(mutant);
    /* The length of the rest, or of the whole. */
    if (random_one_in(8))
        value = mutant->size - (random_one_in(2) ? field.at + field.size : 0) + random_below(3) - 1;
    integer_store(mutant->data + field.at, field.size, random_one_in(2), value);
}

/* Replaces the next digits, or else adds some. */
static void set_decimal(Mutant *mutant, const ChangeSources *sources)
{
    size_t gap = choose_gap(whole(mutant), sources);
    size_t at = gap;
    while (at < mutant->size && !isdigit(mutant->data[at]))
        at++;
    size_t end = at;
    uint64_t value = 0;
    for (; end < mutant->size && isdigit(mutant->data[end]); end++)
        value = value * 10 + (mutant->data[end] - '0');
    if (at == end || random_one_in(4))
        at = end = gap;
    value = random_one_in(4) ? value + random_below(9) - 4 : choose_number(mutant);
    char text[24];
    int length = random_one_in(8) ? snprintf(text, sizeof text, "%" PRIx64, value)
                                  : snprintf(text, sizeof text, "%" PRId64, (int64_t)value);
    mutant_replace(mutant, at, end - at, (Bytes){(const uint8_t *)text, (size_t)length});
}

static void erase_piece(Mutant *mutant, const ChangeSources *sources)
{
    Piece piece = choose_piece(whole(mutant), mutant->size, sources);
    if (piece.size < mutant->size)
        mutant_resize_piece(mutant, piece.at, piece.size, 0);
}

static void cut_end(Mutant *mutant, const ChangeSources *sources)
{
    mutant->size = choose_byte_place(mutant->size, sources) + 1;
}

/* This is how one long seed gives many short ones at once. */
static void keep_piece(Mutant *mutant, const ChangeSources *sources)
{
    Piece piece = choose_piece(whole(mutant), mutant->size, sources);
    size_t head = random_one_in(2) ? 0 : random_scale(piece.at + 1) - 1;
    mutant->size = piece.at + piece.size;
    mutant_resize_piece(mutant, head, piece.at - head, 0);
}

/* Inserts it, writes it over as many bytes, or puts it in the place of a word. */
static void place(Mutant *mutant, Bytes piece, const ChangeSources *sources)
{
    size_t at = choose_gap(whole(mutant), sources);
    size_t way = random_below(4);
    size_t old_size = 0;
    if (way == 0 || (way == 1 && !sources->is_text)) {
        old_size = piece.size;
    } else if (way == 1 && at < mutant->size) {
        at = word_start(whole(mutant), at);
        old_size = word_end(whole(mutant), at + 1) - at;
    }
    mutant_replace(mutant, at, old_size, piece);
}

static void place_token(Mutant *mutant, const ChangeSources *sources)
{
    place(mutant, tokens_choose(sources->tokens), sources);
}

static Bytes copy_out(const Mutant *mutant, Piece piece)
{
    static uint8_t copy[PIECE_MAX + 2 * WORD_MAX];
    memcpy(copy, mutant->data + piece.at, piece.size);
    return (Bytes){copy, piece.size};
}

static void copy_piece(Mutant *mutant, const ChangeSources *sources)
{
    place(mutant, copy_out(mutant, choose_piece(whole(mutant), PIECE_MAX, sources)), sources);
}

static void place_donors_piece(Mutant *mutant, const ChangeSources *sources)
{
    if (!sources->donor.size)
        return;
    Piece piece = choose_piece(sources->donor, sources->donor.size, sources);
    Bytes bytes = {sources->donor.data + piece.at, piece.size};
    /* Fields of a binary format mean the same only at the same offset. */
    if (!sources->is_text && piece.at <= mutant->size && random_one_in(2))
        mutant_replace(mutant, piece.at, piece.size, bytes);
    else
        place(mutant, bytes, sources);
}

static void take_donors_end(Mutant *mutant, const ChangeSources *sources)
{
    Bytes donor = sources->donor;
    if (!donor.size)
        return;
    size_t from = choose_gap(donor, sources);
    size_t at =
        from <= mutant->size && random_one_in(2) ? from : choose_gap(whole(mutant), sources);
    if (from < donor.size)
        mutant_replace(mutant, at, mutant->size, (Bytes){donor.data + from, donor.size - from});
}

/* Puts copies of `unit` at `at`, about `size` bytes of them. */
static void insert_copies(Mutant *mutant, size_t at, Bytes unit, size_t size)
{
    size = (size + unit.size - 1) / unit.size * unit.size;
    size = mutant_resize_piece(mutant, at, 0, size);
    uint8_t *run = mutant->data + at;
    memcpy(run, unit.data, size_min(unit.size, size));
    for (size_t done = unit.size; done < size; done *= 2)
        memcpy(run + done, run, size_min(done, size - done));
}

static size_t room_left(const Mutant *mutant)
{
    return mutant->room - mutant->size;
}

static void insert_run(Mutant *mutant, const ChangeSources *sources)
{
    size_t at = choose_gap(whole(mutant), sources);
    uint8_t byte = choose_byte(mutant, sources);
    if (at > 0 && random_one_in(3))
        byte = mutant->data[at - 1];
    /* A last line or token has no end mark to stop at. */
    if (random_one_in(4))
        mutant->size = at;
    /* With little room, the run displaces the end. */
    insert_copies(mutant, at, (Bytes){&byte, 1}, choose_run_size(mutant->room - at));
}

static void overwrite_with_run(Mutant *mutant, const ChangeSources *sources)
{
    Piece piece = choose_piece(whole(mutant), mutant->size, sources);
    memset(mutant->data + piece.at, choose_byte(mutant, sources), piece.size);
}

/* Long lists, and deep nesting. */
static void repeat_piece(Mutant *mutant, const ChangeSources *sources)
{
    Piece piece = choose_piece(whole(mutant), random_one_in(2) ? 8 : 128, sources);
    size_t size = choose_run_size(room_left(mutant) / piece.size) * piece.size;
    insert_copies(mutant, piece.at, copy_out(mutant, piece), size);
}

/* Nesting that is closed again: what comes before and after a middle, equally often. */
static void repeat_around(Mutant *mutant, const ChangeSources *sources)
{
    Piece outer = choose_piece(whole(mutant), 256, sources);
    if (outer.size < 2)
        return;
    Piece before = {outer.at, random_scale(outer.size - 1)};
    size_t after_size = random_scale(outer.size - before.size);
    Piece after = {outer.at + outer.size - after_size, after_size};
    size_t count = choose_run_size(room_left(mutant) / (before.size + after.size));
    insert_copies(mutant, after.at, copy_out(mutant, after), count * after.size);
    insert_copies(mutant, before.at, copy_out(mutant, before), count * before.size);
}

static void repeat_token(Mutant *mutant, const ChangeSources *sources)
{
    Bytes token = tokens_choose(sources->tokens);
    if (token.size)
        insert_copies(mutant, choose_gap(whole(mutant), sources), token,
                      choose_run_size(room_left(mutant) / token.size) * token.size);
}

/* Takes some field for the length of what follows it, and changes the two together. */
static void resize_record(Mutant *mutant, const ChangeSources *sources)
{
    for (int tries = 0; tries < 16; tries++) {
        Piece field = choose_field(mutant, sources);
        bool big_endian = random_one_in(2);
        size_t start = field.at + field.size;
        uint64_t length = integer_load(mutant->data + field.at, field.size, big_endian);
        if (length < 2 || length > mutant->size - start)
            continue;
        /* A tag may lie between the two, or the length may include the field. */
        size_t at = start + length / 2 + random_below(length / 2);
        if (random_one_in(2)) {
            size_t less = random_one_in(2) ? random_scale(length) : length - random_scale(length);
            at = start + (length - less) / 2 + random_below((length - less) / 2 + 1);
            mutant_resize_piece(mutant, at, less, 0);
            length -= less;
        } else {
            uint8_t byte = choose_byte(mutant, sources);
            size_t more = choose_run_size(room_left(mutant));
            insert_copies(mutant, at, (Bytes){&byte, 1}, more);
            length += more;
        }
        integer_store(mutant->data + field.at, field.size, big_endian, length);
        return;
    }
}

/* Takes some field for an offset, and points it to a new record at the end. A record that lies in
 * its own header cannot be mended, since each change breaks the header. */
static void append_record(Mutant *mutant, const ChangeSources *sources)
{
    Piece field = choose_field(mutant, sources);
    integer_store(mutant->data + field.at, field.size, random_one_in(2), mutant->size);
    if (random_one_in(2))
        mutant_replace(mutant, mutant->size, 0, tokens_choose(sources->tokens));
    uint8_t byte = choose_byte(mutant, sources);
    insert_copies(mutant, mutant->size, (Bytes){&byte, 1}, 1 + random_below(RECORD_MAX));
}

typedef struct {
    void (*make)(Mutant *mutant, const ChangeSources *sources);
    uint8_t in_binary; /* how often, in 128 */
    uint8_t in_text;
} Change;

#define WEIGHTS_SUM 128

static const Change changes[] = {
    {flip_bit, 11, 4},       {set_byte, 16, 13},    {insert_bytes, 6, 16},
    {add_to_field, 13, 3},   {set_field, 16, 2},    {set_decimal, 1, 5},
    {erase_piece, 9, 13},    {cut_end, 4, 5},       {keep_piece, 2, 4},
    {place_token, 14, 24},   {copy_piece, 7, 9},    {place_donors_piece, 10, 13},
    {take_donors_end, 4, 5}, {insert_run, 3, 5},    {overwrite_with_run, 3, 1},
    {repeat_piece, 2, 3},    {repeat_around, 1, 1}, {repeat_token, 1, 1},
    {resize_record, 3, 1},   {append_record, 2, 0},
};

static const Change *choose_change(bool is_text)
{
    size_t left = random_below(WEIGHTS_SUM);
    for (size_t i = 0; i + 1 < COUNT_OF(changes); i++) {
        size_t weight = is_text ? changes[i].in_text : changes[i].in_binary;
        if (left < weight)
            return &changes[i];
        left -= weight;
    }
    return &changes[COUNT_OF(changes) - 1];
}

/* A long input bears more changes, and takes longer for each try. */
static size_t choose_count(size_t size)
{
    size_t count = random_scale(size > 512 ? 15 : 7);
    return count > 2 && random_one_in(3) ? 1 : count;
}

void changes_make(Mutant *mutant, const ChangeSources *sources)
{
    if (!mutant->size)
        mutant->data[mutant->size++] = (uint8_t)random_bits();
    for (size_t count = choose_count(mutant->size); count > 0; count--) {
        choose_change(sources->is_text)->make(mutant, sources);
        if (!mutant->size)
            mutant->size = 1;
    }
}
