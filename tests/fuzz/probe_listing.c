/* A seed that is accepted can be brought within the constraints, and then reads back as it was
 * written. */
#include "core/args/lang/listing.h"
#include "core/args/lang/paths.h"
#include "tests/fuzz/probes.h"
#include "tests/support/rich_call.h"

static ArgSpec *spec;
static ArgValues *host;

void probe_listing_prepare(void)
{
    static const ArgLine require[] = {
        {"count(buf) == len && len <= 256", 2},
        {"count(strm->next_in) == strm->avail_in && strm->avail_in <= 64", 3},
        {"strm->bias >= -3 && string(strm->name)", 4},
    };
    MockCall *call = mock_call_new(rich_signature());
    rich_call_pass(call);
    ArgSource source = {"vivo.conf",
                        {"buf, len, strm, strm->next_in", 1},
                        .require = require,
                        .n_require = G_N_ELEMENTS(require)};
    ArgPlace place;
    spec = arg_spec_compile(call->signature, &source, &place, NULL);
    host = g_malloc(ARG_VALUES_MAX);
    g_assert_true(spec && args_read(spec, call->frame, &mock_memory, host));
    mock_call_free(call);
}

static ArgValues *parse(const ArgValues *base, const char *data, size_t size)
{
    g_autoptr(GBytes) listing = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(ArgValues) asked = listing_parse(spec, host, base, listing, "seed", &error);
    assert_result_or_message(asked, error);
    return asked ? arg_values_conform(spec, host, asked) : NULL;
}

void probe_listing(const char *data, size_t size)
{
    g_autoptr(ArgValues) base = arg_values_adapt(spec, host, host, NULL);
    g_autoptr(ArgValues) values = parse(base, data, size);
    if (!values)
        return;
    ArgLine broken;
    g_assert_true(args_check(spec, host, values, &broken));
    unsigned first_line;
    g_autofree char *text = listing_format(spec, host, values, &first_line);
    g_assert_true(listing_is_one(text, strlen(text)));
    g_autoptr(ArgValues) again = parse(base, text, strlen(text));
    g_assert_true(again && arg_values_equal(values, again));
}
