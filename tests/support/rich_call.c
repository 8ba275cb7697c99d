#include "tests/support/rich_call.h"

#include "tests/support/c_types.h"

const Signature *rich_signature(void)
{
    const Type *bytes = c_pointer(&c_u8), *any = c_pointer(&c_void), *text = c_pointer(&c_char);
    const Type *stream = c_record(TYPE_STRUCT, "Stream", sizeof(Stream),
                                  (Field[]){C_FIELD(Stream, next_in, bytes),
                                            C_FIELD(Stream, avail_in, &c_unsigned),
                                            {"level", &c_unsigned, 12, 0, 3},
                                            {"bias", &c_int, 12, 3, 5},
                                            {"kept", &c_unsigned, 13, 0, 9},
                                            C_FIELD(Stream, name, c_array(&c_char, 6)),
                                            C_FIELD(Stream, taps, c_array(&c_i16, 3)),
                                            C_FIELD(Stream, state, any),
                                            {0}});
    const Type *pair = c_record(TYPE_STRUCT, "Pair", sizeof(Pair),
                                (Field[]){C_FIELD(Pair, x, &c_int), C_FIELD(Pair, y, &c_int), {0}});
    const Type *chunk = c_record(TYPE_STRUCT, "Chunk", sizeof(Chunk),
                                 (Field[]){C_FIELD(Chunk, base, bytes),
                                           C_FIELD(Chunk, length, &c_size),
                                           C_FIELD(Chunk, owner, any),
                                           {0}});
    const Type *mode = c_enum("Mode", (Enumerator[]){{"SLOW", 1}, {"FAST", 4}, {"BEST", 9}, {0}});
    const Type *either =
        c_record(TYPE_UNION, "Either", 8,
                 (Field[]){{"i", &c_int, .offset = 0}, {"d", &c_double, .offset = 0}, {0}});
    return c_signature("f", "buf", bytes, "len", &c_size, "end", bytes, "s", text, "t", text, "w",
                       &c_int, "h", &c_int, "a", &c_u8, "b", &c_u8, "big", &c_i64, "huge", &c_u128,
                       "x", &c_float, "y", &c_double, "z", &c_long_double, "flag", &c_bool, "mode",
                       mode, "v", c_pointer(&c_int), "out_len", c_pointer(&c_int), "pp",
                       c_pointer(bytes), "strm", c_pointer(stream), "at", pair, "pairs",
                       c_pointer(pair), "chunks", c_pointer(chunk), "argv", c_pointer(text), "path",
                       text, "either", either, "handle", c_pointer(&c_opaque), NULL);
}

void rich_call_pass(MockCall *call)
{
    uint8_t *buf = PARAM(call, uint8_t *, buf) = mock_object("abcdefgh", 8);
    PARAM(call, size_t, len) = 8;
    PARAM(call, uint8_t *, end) = buf + 8;
    PARAM(call, char *, s) = mock_string("left");
    PARAM(call, char *, t) = mock_string("right");
    PARAM(call, int, w) = 2;
    PARAM(call, int, h) = 1;
    PARAM(call, uint8_t, b) = 7;
    PARAM(call, float, x) = 0.5F;
    PARAM(call, double, y) = 2;
    PARAM(call, int, mode) = 4;
    PARAM(call, int *, v) = mock_object((int[8]){1, 2, 3}, 8 * sizeof(int));
    PARAM(call, int *, out_len) = mock_object(&(int){8}, sizeof(int));
    PARAM(call, uint8_t **, pp) = mock_object(&buf, sizeof buf);
    Stream stream = {buf, 8, 1, -2, 300, "host", {1, 2, 3}, call};
    PARAM(call, Stream *, strm) = mock_object(&stream, sizeof stream);
    PARAM(call, Pair *, pairs) = mock_constant((Pair[]){{1, 2}, {3, 4}}, 2 * sizeof(Pair));
    PARAM(call, Chunk *, chunks) =
        mock_object((Chunk[]){{buf, 3, call}, {buf, 8, call}}, 2 * sizeof(Chunk));
    PARAM(call, char **, argv) =
        mock_object((char *[]){mock_string("tool"), mock_string("-v"), NULL}, 3 * sizeof(char *));
    PARAM(call, char *, path) = mock_file(".png", "contents", 8);
}
