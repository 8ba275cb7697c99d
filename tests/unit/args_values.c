/* The form of inputs, what the callee and the host get to see, and how stored values outlive
 * edits. */
#include "tests/support/c_types.h"
#include "tests/support/mock_call.h"

#include <stdio.h>
#include <string.h>

static MockCall *buffer_call(const char *buffer, const char *length, const Type *length_type)
{
    MockCall *call =
        mock_call_new(c_signature("f", buffer, c_pointer(&c_u8), length, length_type, "key",
                                  &c_size, "s", c_pointer(&c_const_char), NULL));
    *(void **)mock_param(call, buffer) = mock_object("host-data", 9);
    *(int *)mock_param(call, length) = 4;
    PARAM(call, size_t, key) = 7;
    PARAM(call, char *, s) = mock_string("text");
    return call;
}

static MockCall *tagged(const char *fuzz, const char *require)
{
    MockCall *call = buffer_call("buf", "len", &c_size);
    mock_call_tag(call, fuzz, require);
    return call;
}

static void assert_values(const ArgValues *values, const char *expected)
{
    g_autofree char *text = arg_values_format(values, 0);
    g_assert_cmpstr(text, ==, expected);
}

static void assert_input(const MockCall *call, const void *expected, size_t size)
{
    g_autoptr(GBytes) input = arg_values_encode(call->spec, call->host, call->host);
    g_assert_cmpmem(g_bytes_get_data(input, NULL), g_bytes_get_size(input), expected, size);
}

static void test_input_is_the_plain_file(void)
{
    g_autoptr(MockCall) call = tagged("buf, len", "count(buf) == len && len <= 4096");
    assert_input(call, "host", 4);
    g_assert_cmpuint(arg_spec_max_input(call->spec, call->host), ==, 4096);
    mock_call_tag(call, "s", NULL);
    assert_input(call, "text", 4);
    mock_call_tag(call, "buf, len, key, s", "count(buf) == len && key < 1000");
    assert_input(call, "\7\0\0\0\0\0\0\0text\0host", 17);
}

static void test_buffers_are_exact_and_fresh(void)
{
    g_autoptr(MockCall) call = tagged("buf, len", "count(buf) == len");
    g_autoptr(ArgValues) none = mock_call_run(call, NULL, 0);
    g_assert_nonnull(PARAM(call, void *, buf));
    g_assert_cmpuint(mock_size_of(PARAM(call, void *, buf)), ==, 0);
    mock_call_rewind(call);

    /* No byte of an earlier input, or of the host's, stands in for what an input lacks. */
    mock_call_tag(call, "buf", "count(buf) == len");
    g_autoptr(ArgValues) earlier = mock_call_run(call, "WXYZ", 4);
    g_autoptr(ArgValues) later = mock_call_run(call, "a", 1);
    g_assert_cmpmem(PARAM(call, void *, buf), mock_size_of(PARAM(call, void *, buf)), "a\0\0\0", 4);
}

static void test_wide_integers_and_strings(void)
{
    g_autoptr(MockCall) call = tagged("key, s", NULL);
    g_autoptr(ArgValues) values = mock_call_run(call,
                                                "\x10\x32\x54\x76\x98\xba\xdc\xfe"
                                                "ab\0c",
                                                12);
    g_assert_cmphex(PARAM(call, size_t, key), ==, 0xfedcba9876543210);
    g_assert_cmpmem(PARAM(call, char *, s), mock_size_of(PARAM(call, char *, s)), "ab", 3);
    assert_values(values, "key = 18364758544493064720, s = \"ab\"");
}

static void test_the_default_bound_admits_the_hosts_buffer(void)
{
    static uint8_t input[100000];
    g_autoptr(MockCall) call = tagged("buf, len", "count(buf) == len");
    g_assert_cmpuint(arg_spec_max_input(call->spec, call->host), ==, 65536);
    g_free(mock_call_run(call, input, sizeof input));
    g_assert_cmpuint(PARAM(call, size_t, len), ==, 65536);

    PARAM(call, void *, buf) = mock_object(input, PARAM(call, size_t, len) = 70000);
    mock_call_tag(call, "buf, len", "count(buf) == len");
    g_assert_cmpuint(arg_spec_max_input(call->spec, call->host), ==, 70000);
}

static void test_writes_are_copied_back_to_the_host(void)
{
    g_autoptr(MockCall) call = tagged("buf, len", "count(buf) == len");
    const char *hosts = PARAM(call, char *, buf);
    g_free(mock_call_run(call, "abcdefgh", 8));
    PARAM(call, char *, buf)[0] = '!';
    args_copy_back(&call->swaps, &mock_memory);
    g_assert_cmpmem(hosts, 9, "!bcd-data", 9);

    mock_call_rewind(call);
    g_free(mock_call_run(call, "abcdefgh", 8));
    mock_release(PARAM(call, char *, buf));
    args_copy_back(&call->swaps, &mock_memory);
    g_assert_cmpmem(hosts, 9, "host-data", 9);
}

static void test_a_stream_reads_the_input(void)
{
    g_autoptr(MockCall) call = mock_call_new(c_signature("f", "in", c_pointer(&c_file), NULL));
    /* The memory knows of no FILE, so none is read. */
    PARAM(call, FILE *, in) = stdin;
    mock_call_tag(call, "in", NULL);
    g_autoptr(ArgValues) values = mock_call_run(call, "line\nmore", 9);
    char line[16];
    g_assert_cmpstr(fgets(line, sizeof line, PARAM(call, FILE *, in)), ==, "line\n");
    fclose(PARAM(call, FILE *, in));
    assert_values(values, "in = file of \"line\\nmore\"");
}

static void test_a_nullable_handle_is_the_hosts_or_null(void)
{
    g_autoptr(MockCall) call =
        mock_call_new(c_signature("f", "handle", c_pointer(&c_opaque), NULL));
    PARAM(call, void *, handle) = call;
    mock_call_tag(call, "handle", "nullable(handle)");
    g_free(mock_call_run(call, "\0", 1));
    g_assert_true(PARAM(call, void *, handle) == call);
    g_free(mock_call_run(call, "\1", 1));
    g_assert_null(PARAM(call, void *, handle));
}

static const char *broken_by(const MockCall *call, const ArgValues *values)
{
    ArgLine broken = {"nothing", 0};
    args_check(call->spec, call->host, values, &broken);
    return broken.text;
}

static void test_stored_values_conform_to_new_constraints(void)
{
    g_autoptr(MockCall) call = tagged("buf, len", "count(buf) == len");
    g_autoptr(ArgValues) stored = arg_values_decode(call->spec, call->host,
                                                    "abc\xff"
                                                    "ef",
                                                    6);
    mock_call_tag(call, "buf, len", "count(buf) == len && len > 0 && len <= 5");
    g_assert_cmpstr(broken_by(call, stored), ==, "len <= 5");
    g_autoptr(ArgValues) cut = arg_values_conform(call->spec, call->host, stored);
    assert_values(cut, "buf = \"abc\\xffe\", len = 5");

    mock_call_tag(call, "buf, len", "count(buf) == len && buf[*] < 128");
    g_assert_cmpstr(broken_by(call, stored), ==, "buf[*] < 128");
    mock_call_tag(call, "buf, len", "len <= orig(len)");
    g_assert_cmpstr(broken_by(call, stored), ==, "len <= orig(len)");
    mock_call_tag(call, "buf", "string(buf)");
    g_assert_cmpstr(broken_by(call, stored), ==, "string(buf)");
    mock_call_tag(call, "key", "key > 100");
    g_assert_true(args_check(call->spec, NULL, stored, NULL));
    g_assert_cmpstr(broken_by(call, call->host), ==, "key > 100");

    PARAM(call, char *, s) = NULL;
    mock_call_tag(call, "s, len", "count(s) == len");
    g_autoptr(ArgValues) null = arg_values_copy(call->host);
    g_assert_cmpstr(broken_by(call, null), ==, "s is not NULL");
    g_assert_cmpstr(broken_by(call, call->host), ==, "nothing");
}

static void assert_adapted(const MockCall *call, const ArgValues *stored, const char *expected,
                           size_t expected_lost)
{
    size_t lost;
    g_autoptr(ArgValues) adapted = arg_values_adapt(call->spec, call->host, stored, &lost);
    assert_values(adapted, expected);
    g_assert_cmpuint(lost, ==, expected_lost);
}

static void test_edits_to_the_list_and_signature(void)
{
    MockCall *call = tagged("buf, len", "count(buf) == len");
    g_autoptr(ArgValues) stored = arg_values_decode(call->spec, call->host, "abcdef", 6);
    mock_call_tag(call, "buf, len, key", "count(buf) == len");
    assert_adapted(call, stored, "buf = \"abcdef\", len = 6, key = 7", 0);
    mock_call_tag(call, "key, s", NULL);
    assert_adapted(call, stored, "key = 7, s = \"text\"", 2);
    mock_call_free(call);

    g_autoptr(MockCall) renamed = buffer_call("data", "size", &c_int);
    mock_call_tag(renamed, "data, size", "count(data) == size");
    assert_adapted(renamed, stored, "data = \"abcdef\", size = 6", 0);
}

static MockCall *struct_call(const char *param, const Field *fields, const int *host)
{
    MockCall *call = mock_call_new(
        c_signature("f", param, c_pointer(c_record(TYPE_STRUCT, "S", 12, fields)), NULL));
    *(void **)mock_param(call, param) = mock_object(host, 12);
    mock_call_tag(call, param, NULL);
    return call;
}

static void test_stored_values_follow_a_changed_struct(void)
{
    MockCall *before = struct_call("s",
                                   (Field[]){{"w", &c_int, .offset = 0},
                                             {"h", &c_int, .offset = 4},
                                             {"old", &c_int, .offset = 8},
                                             {0}},
                                   (int[]){1, 2, 3});
    g_autoptr(ArgValues) stored =
        arg_values_decode(before->spec, before->host, (int[]){10, 20, 30}, 12);
    mock_call_free(before);
    g_autoptr(MockCall) after = struct_call("box",
                                            (Field[]){{"h", &c_i16, .offset = 0},
                                                      {"tag", &c_i16, .offset = 2},
                                                      {"w", &c_int, .offset = 4},
                                                      {"depth", &c_int, .offset = 8},
                                                      {0}},
                                            (int[]){5 << 16, 0, 0});
    assert_adapted(after, stored, "box->h = 20, box->tag = 5, box->w = 10, box->depth = 30", 0);
}

static void test_a_bad_pointer_is_not_followed(void)
{
    g_autoptr(MockCall) call =
        struct_call("s", (Field[]){{"w", &c_int, .offset = 0}, {0}}, (int[]){1, 2, 3});
    mock_call_tag(call, "s->w", NULL);
    g_autoptr(ArgValues) out = g_malloc(ARG_VALUES_MAX);
    mock_release(PARAM(call, void *, s));
    g_assert_false(args_read(call->spec, call->frame, &mock_memory, out));
    PARAM(call, void *, s) = NULL;
    g_assert_false(args_read(call->spec, call->frame, &mock_memory, out));

    mock_call_tag(call, "s", NULL);
    g_free(mock_call_run(call, "\x2a", 1));
    g_assert_cmpint(*PARAM(call, int *, s), ==, 42);
}

static void test_values_are_edited_one_by_one(void)
{
    g_autoptr(MockCall) call = tagged("buf, len, key", "count(buf) == len");
    g_autoptr(ArgValues) longer = arg_values_with_bytes(call->host, "buf", "\x1b[2J\0!", 6);
    g_autoptr(ArgValues) keyed = arg_values_with_integer(longer, "key", 99);
    g_autoptr(ArgValues) tied = arg_values_conform(call->spec, call->host, keyed);
    g_autofree char *brief = arg_values_format(tied, 3);
    g_assert_cmpstr(brief, ==, "buf = \"\\x1b[2\"... (6 bytes), len = 6, key = 99");

    json_t *json = arg_values_to_json(tied);
    g_autofree char *dumped = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    g_assert_cmpstr(dumped, ==, "{\"buf\":\"\\u001B[2J\\u0000!\",\"len\":6,\"key\":99}");

    g_autoptr(ArgValues) key_back = arg_values_take(keyed, call->host, "key");
    g_autoptr(ArgValues) all_back = arg_values_take(key_back, call->host, "buf");
    g_assert_true(arg_values_equal(all_back, call->host));
    g_assert_null(arg_values_with_integer(call->host, "buf", 1));
}

/* Whatever passes as well formed can be shown, checked and adapted. */
static void test_damaged_values_are_refused_or_harmless(void)
{
    g_autoptr(MockCall) call =
        tagged("buf, len, s", "count(buf) == len && buf[*] > 0 && string(s) && len < key");
    size_t size = arg_values_size(call->host);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    unsigned refused = 0;
    for (int round = 0; round < 3000; round++) {
        g_autofree uint8_t *bytes = g_memdup2(call->host, size);
        size_t at = g_rand_int_range(random, 0, (int)size);
        bytes[at] = round % 2 ? g_rand_int(random) : g_rand_int(random) % 9;
        g_autoptr(ArgValues) values = arg_values_load(bytes, round % 9 ? size : at, NULL);
        refused += !values;
        if (!values)
            continue;
        g_free(arg_values_format(values, 0));
        json_decref(arg_values_to_json(values));
        args_check(call->spec, values, values, NULL);
        g_autoptr(ArgValues) conformed = arg_values_conform(call->spec, call->host, values);
        g_assert_true(args_check(call->spec, call->host, conformed, NULL));
    }
    g_assert_cmpuint(refused, >, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/args/values/input-is-the-plain-file", test_input_is_the_plain_file);
    g_test_add_func("/args/values/buffers-are-exact-and-fresh", test_buffers_are_exact_and_fresh);
    g_test_add_func("/args/values/wide-integers-and-strings", test_wide_integers_and_strings);
    g_test_add_func("/args/values/the-default-bound-admits-the-hosts-buffer",
                    test_the_default_bound_admits_the_hosts_buffer);
    g_test_add_func("/args/values/writes-are-copied-back-to-the-host",
                    test_writes_are_copied_back_to_the_host);
    g_test_add_func("/args/values/a-stream-reads-the-input", test_a_stream_reads_the_input);
    g_test_add_func("/args/values/a-nullable-handle-is-the-hosts-or-null",
                    test_a_nullable_handle_is_the_hosts_or_null);
    g_test_add_func("/args/values/stored-values-conform-to-new-constraints",
                    test_stored_values_conform_to_new_constraints);
    g_test_add_func("/args/values/edits-to-the-list-and-signature",
                    test_edits_to_the_list_and_signature);
    g_test_add_func("/args/values/stored-values-follow-a-changed-struct",
                    test_stored_values_follow_a_changed_struct);
    g_test_add_func("/args/values/a-bad-pointer-is-not-followed",
                    test_a_bad_pointer_is_not_followed);
    g_test_add_func("/args/values/values-are-edited-one-by-one", test_values_are_edited_one_by_one);
    g_test_add_func("/args/values/damaged-values-are-refused-or-harmless",
                    test_damaged_values_are_refused_or_harmless);
    return g_test_run();
}
