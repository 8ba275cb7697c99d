/* For many points and any bytes: the callee sees arguments that meet the constraints, as plain C
 * judges them, and encoding then decoding gives the values back. */
#include "tests/support/rich_call.h"

#include <math.h>
#include <string.h>

#define ROUNDS 300

#define INT(name) PARAM(call, int, name)
#define BYTE(name) PARAM(call, uint8_t, name)
#define SIZE(name) mock_size_of(PARAM(call, void *, name))
#define LEN PARAM(call, size_t, len)

static bool is_string(const char *text)
{
    return mock_size_of(text) && strnlen(text, mock_size_of(text)) == mock_size_of(text) - 1;
}

static bool buffer_and_length(MockCall *call)
{
    return SIZE(buf) == LEN && LEN < 100;
}

static bool bounded_string(MockCall *call)
{
    return is_string(PARAM(call, char *, s)) && SIZE(s) <= 10;
}

static bool two_buffers(MockCall *call)
{
    return buffer_and_length(call) && SIZE(v) == LEN * sizeof(int) &&
           *PARAM(call, int *, out_len) == (int)LEN;
}

static bool pointer_to_pointer(MockCall *call)
{
    return mock_size_of(*PARAM(call, uint8_t **, pp)) == LEN && LEN >= 2;
}

static bool fixed_length(MockCall *call)
{
    return SIZE(buf) == 8 && LEN == 8;
}

static bool within_the_hosts(MockCall *call)
{
    return SIZE(buf) == LEN && LEN <= 8 && BYTE(a) <= LEN;
}

static bool image(MockCall *call)
{
    return INT(w) >= 0 && INT(h) >= 0 && SIZE(buf) == (size_t)INT(w) * INT(h) * 4 &&
           SIZE(buf) <= 4096;
}

static bool unbounded_image(MockCall *call)
{
    return INT(w) > 0 && INT(h) > 0 && SIZE(buf) == (size_t)INT(w) * INT(h);
}

static bool ordered(MockCall *call)
{
    return BYTE(a) < BYTE(b) && BYTE(a) != 3 && INT(w) + INT(h) <= 10 && INT(h) >= -5 &&
           INT(h) <= 2 * BYTE(b) && PARAM(call, int64_t, big) < -5000000000;
}

static bool reals(MockCall *call)
{
    float x = PARAM(call, float, x);
    double y = PARAM(call, double, y);
    return x > 0 && x < 1 && y >= x * 2 && isfinite(y) && PARAM(call, long double, z) <= 0.25;
}

static bool choices(MockCall *call)
{
    return BYTE(flag) <= 1 && (INT(mode) == 1 || INT(mode) == 4) &&
           (INT(w) == -1 || INT(w) == 2 || INT(w) == 9);
}

static bool masks(MockCall *call)
{
    return (INT(w) & ~0x4a1) == 0 && (INT(h) & ~0x30) == 0 && INT(h) != 0;
}

static bool elements(MockCall *call)
{
    const int *v = PARAM(call, int *, v);
    for (size_t i = 0; i < LEN; i++) {
        if (v[i] < 0 || v[i] > 255 || v[i] > INT(w) + 3)
            return false;
    }
    return SIZE(v) == LEN * sizeof(int) && LEN >= 2 && v[1] == 2;
}

static bool stream_input(MockCall *call)
{
    const Stream *strm = PARAM(call, Stream *, strm);
    return mock_size_of(strm->next_in) == strm->avail_in && strm->level == 1 && strm->state == call;
}

static bool whole_struct(MockCall *call)
{
    const Stream *strm = PARAM(call, Stream *, strm);
    return strm->level < 5 && strm->bias <= -1 && strm->kept == 300 && strm->state == call &&
           strm->next_in == PARAM(call, uint8_t *, buf) && memchr(strm->name, 0, 6) &&
           strm->taps[2] > 0;
}

static bool by_value(MockCall *call)
{
    Pair at = PARAM(call, Pair, at);
    return at.x <= at.y && PARAM(call, Pair *, pairs)->y == 2;
}

static bool array_of_structs(MockCall *call)
{
    const Pair *pairs = PARAM(call, Pair *, pairs);
    for (int i = 0; i < INT(w); i++) {
        if (pairs[i].x >= pairs[i].y)
            return false;
    }
    return SIZE(pairs) == INT(w) * sizeof(Pair);
}

static bool scattered(MockCall *call)
{
    const Chunk *chunks = PARAM(call, Chunk *, chunks);
    for (int i = 0; i < INT(w); i++) {
        if (mock_size_of(chunks[i].base) != chunks[i].length || chunks[i].owner != call)
            return false;
    }
    return INT(w) <= 5 && SIZE(chunks) == INT(w) * sizeof(Chunk);
}

static bool arguments(MockCall *call)
{
    char **argv = PARAM(call, char **, argv);
    for (int i = 0; i < INT(w); i++) {
        if (!is_string(argv[i]))
            return false;
    }
    return INT(w) >= 1 && INT(w) <= 6 && !argv[INT(w)];
}

static bool range(MockCall *call)
{
    return PARAM(call, uint8_t *, end) == PARAM(call, uint8_t *, buf) + SIZE(buf);
}

static bool strings_and_buffer(MockCall *call)
{
    const char *t = PARAM(call, char *, t);
    return is_string(PARAM(call, char *, s)) && is_string(t) && strlen(t) >= 2 &&
           strspn(t, "right") == strlen(t) && SIZE(buf) == LEN;
}

static bool optional(MockCall *call)
{
    const char *s = PARAM(call, char *, s);
    return (!s || is_string(s)) && (PARAM(call, void *, buf) ? SIZE(buf) == LEN : LEN == 0);
}

static bool file(MockCall *call)
{
    char contents[32];
    const char *path = PARAM(call, char *, path);
    long size = mock_memory.read_file(path, contents, sizeof contents);
    return g_str_has_suffix(path, ".png") && size >= 0 && size <= 20;
}

static bool hosts_count(MockCall *call)
{
    return SIZE(buf) == 8 && SIZE(v) == 8 * sizeof(int);
}

static bool scaled(MockCall *call)
{
    return SIZE(buf) == (size_t)INT(w) * 3 + 2 && LEN <= SIZE(v) / sizeof(int);
}

typedef struct {
    const char *name;
    const char *fuzz;
    const char *require;
    bool (*holds)(MockCall *call);
} Case;

static const Case cases[] = {
    {"paper-buffer", "buf, len", "sizeof(buf) = len ∧ len < 100", buffer_and_length},
    {"paper-string", "s", "sizeof(s) < 10", bounded_string},
    {"paper-two-buffers", "buf, len, v, out_len",
     "sizeof(buf) = len ∧ sizeof(v) = len ∧ len < 100 ∧ sizeof(out_len) = 1 ∧ *out_len = len",
     two_buffers},
    {"reversed", "buf, len", "(len == count(buf)) && 100 > count(buf)", buffer_and_length},
    {"pointer-to-pointer", "pp, len", "count(*pp) == len && len >= 2", pointer_to_pointer},
    {"fixed-length", "buf", "count(buf) == len", fixed_length},
    {"orig", "buf, len, a", "count(buf) == len && len <= orig(len) && a <= len", within_the_hosts},
    {"image", "buf, w, h", "count(buf) == w * h * 4 && count(buf) <= 4096", image},
    {"unbounded-image", "buf, w, h", "count(buf) == w * h && w > 0 && h > 0", unbounded_image},
    {"ordered", "a, b, w, h, big, huge",
     "a < b && a != 3 && h + w <= 10 && h >= -5 && h <= 2 * b && big != -1 && big < -5000000000",
     ordered},
    {"reals", "x, y, z", "x > 0 && x < 1.0 && y >= x * 2 && z <= .25", reals},
    {"choices", "flag, mode, w", "mode != BEST && w in {-1, 2, BEST}", choices},
    {"masks", "w, h", "w in bits(0x4a1) && h in bits(0x30) && h != 0", masks},
    {"elements", "v, len, w",
     "count(v) == len && v[*] <= 255 && v[*] >= 0 && v[*] <= w + 3 && v[1] == 2 && w < 999",
     elements},
    {"stream", "strm->next_in, strm->avail_in", "count(strm->next_in) == strm->avail_in",
     stream_input},
    {"struct", "strm",
     "strm->level < 5 && strm->bias < 0 && strm->kept == orig(strm->kept) && strm->taps[2] > 0",
     whole_struct},
    {"by-value", "at, pairs->x", "at.x <= at.y", by_value},
    {"array-of-structs", "pairs, w", "count(pairs) == w && pairs[*].x < pairs[*].y",
     array_of_structs},
    {"scattered", "chunks, chunks[*].base, w",
     "count(chunks) == w && w <= 5 && count(chunks[*].base) == chunks[*].length", scattered},
    {"arguments", "argv, w", "count(argv) == w && w >= 1 && w <= 6", arguments},
    {"range", "buf, end", "range(buf, end)", range},
    {"strings", "s, t, buf, len",
     "count(buf) == len && count(t) >= 2 && t[*] in {'r', 'i', 'g', 'h', 't'}", strings_and_buffer},
    {"nullable", "s, buf, len, pairs",
     "nullable(s) && nullable(buf) && nullable(pairs) && count(buf) == len", optional},
    {"file", "path", "is_file(path) && count(path) <= 20", file},
    {"hosts-count", "buf, v, y, z", NULL, hosts_count},
    {"scaled", "buf, w, len", "count(buf) == w * 3 + 2 && len <= count(v)", scaled},
};

static size_t random_input(GRand *random, uint8_t *input, size_t capacity)
{
    size_t size = g_rand_int_range(random, 0, g_rand_boolean(random) ? 24 : (int)capacity);
    int style = g_rand_int_range(random, 0, 3);
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = g_rand_int(random);
        input[i] = style == 0 ? byte : byte > 200 ? byte % 9 : style == 1 ? 0 : 0xff;
    }
    return size;
}

static void assert_round_trip(const MockCall *call, const ArgValues *values)
{
    g_autoptr(ArgValues) loaded = arg_values_load(values, arg_values_size(values), NULL);
    g_assert_nonnull(loaded);
    g_autoptr(ArgValues) again = arg_values_conform(call->spec, call->host, values);
    g_assert_nonnull(again);
    if (arg_values_equal(values, again))
        return;
    g_error("%s came back as %s", arg_values_format(values, 20), arg_values_format(again, 20));
}

static void test_case(const void *data)
{
    const Case *tested = data;
    g_autoptr(MockCall) call = mock_call_new(rich_signature());
    rich_call_pass(call);
    mock_call_tag(call, tested->fuzz, tested->require);
    if (args_check(call->spec, call->host, call->host, NULL))
        assert_round_trip(call, call->host);
    else
        g_assert_true(g_strv_contains((const char *[]){"ordered", "masks", NULL}, tested->name));

    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(tested->name));
    unsigned changed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint8_t input[400];
        g_autoptr(ArgValues) values =
            mock_call_run(call, input, round ? random_input(random, input, sizeof input) : 0);
        g_assert_nonnull(values);
        if (!tested->holds(call) || !args_check(call->spec, call->host, values, NULL))
            g_error("%s breaks the constraints", arg_values_format(values, 20));
        g_autoptr(GBytes) encoded = arg_values_encode(call->spec, call->host, values);
        g_assert_cmpuint(MIN(g_bytes_get_size(encoded), 1 << 20), <=,
                         arg_spec_max_input(call->spec, call->host));
        assert_round_trip(call, values);
        changed += !arg_values_equal(values, call->host);
        mock_call_rewind(call);
    }
    g_assert_cmpuint(changed, >, ROUNDS / 2);
}

/* Any text is compiled or refused with a place, and what compiles keeps its promise. */
static void test_any_text(void)
{
    static const char *const operands[] = {"len",
                                           "w",
                                           "h",
                                           "a",
                                           "x",
                                           "mode",
                                           "count(buf)",
                                           "count(v)",
                                           "count(s)",
                                           "*out_len",
                                           "v[*]",
                                           "v[2]",
                                           "s[*]",
                                           "strm->bias",
                                           "orig(len)",
                                           "orig(w)",
                                           "pairs[*].x",
                                           "count(pairs)",
                                           "count(argv[*])",
                                           "huge",
                                           "0",
                                           "3",
                                           "-7",
                                           "2.5",
                                           "4096",
                                           "FAST",
                                           "count(strm->name)"};
    static const char *const relations[] = {"==", "!=", "<", "<=", ">", ">="};
    static const char *const noise[] = {"(", ")",    "[",     "*",  "->",      ".",   ",",
                                        "'", "\x1b", " in {", "&&", "string(", "\xe2"};
    static const char *const lists[] = {"buf, len, w, h", "v, w, a, x, s",
                                        "pairs, strm, mode, len, out_len",
                                        "argv, buf, v, len, huge, h"};
#define PICK(list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]
    const Signature *f = rich_signature();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned compiled = 0;
    for (int round = 0; round < 4000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int terms = g_rand_int_range(random, 1, 4); terms > 0; terms--) {
            g_string_append_printf(text, "%s%s ", text->len ? " && " : "", PICK(operands));
            g_string_append_printf(text, "%s ", PICK(relations));
            g_string_append(text, PICK(operands));
            while (g_rand_int_range(random, 0, 4) == 0) {
                g_string_append_printf(text, " %c ", "+-*/"[g_rand_int_range(random, 0, 4)]);
                g_string_append(text, PICK(operands));
            }
        }
        if (round % 4 == 0) {
            int at = g_rand_int_range(random, 0, (int)text->len);
            g_string_insert(text, at, PICK(noise));
        }
        const char *fuzz = PICK(lists);
        g_autoptr(GError) error = NULL;
        g_autoptr(ArgSpec) spec =
            arg_spec_compile_text(f, fuzz, (const char *[]){text->str, NULL}, &error);
        g_assert_true(spec ? !error
                           : error && g_utf8_validate(error->message, -1, NULL) &&
                                 !strchr(error->message, '\x1b'));
        if (!spec)
            continue;

        compiled++;
        g_autoptr(MockCall) call = mock_call_new(f);
        rich_call_pass(call);
        mock_call_tag(call, fuzz, text->str);
        uint8_t input[64];
        g_autoptr(ArgValues) values =
            mock_call_run(call, input, random_input(random, input, sizeof input));
        ArgLine broken;
        if (values && !args_check(spec, call->host, values, &broken))
            g_error("%s breaks %s of %s", arg_values_format(values, 8), broken.text, text->str);
    }
    g_assert_cmpuint(compiled, >, 500);
}

/* There may be no elements, so they cannot stand in for a count: it stays free, and keeps its other
 * constraints. */
static void test_elements_equal_a_count(void)
{
    static const char *const equations[] = {"s[*] == count(v)", "count(v) == s[*] - 1",
                                            "count(v) == pairs[*].x", "count(v) == count(argv[*])"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(equations); i++) {
        g_autoptr(MockCall) call = mock_call_new(rich_signature());
        rich_call_pass(call);
        g_autofree char *require =
            g_strconcat(equations[i], " && a < count(v) && count(v) < 8", NULL);
        mock_call_tag(call, "v, a, s, pairs, argv", require);
        size_t longest = 0;
        for (int round = 0; round < ROUNDS; round++) {
            uint8_t input[400];
            g_autoptr(ArgValues) values =
                mock_call_run(call, input, random_input(random, input, sizeof input));
            g_assert_nonnull(values);
            g_assert_cmpuint(BYTE(a), <, SIZE(v) / sizeof(int));
            g_assert_true(args_check(call->spec, call->host, values, NULL));
            longest = MAX(longest, SIZE(v) / sizeof(int));
            mock_call_rewind(call);
        }
        g_assert_cmpuint(longest, ==, 7);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/args/properties/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/args/properties/any-text", test_any_text);
    g_test_add_func("/args/properties/elements-equal-a-count", test_elements_equal_a_count);
    return g_test_run();
}
