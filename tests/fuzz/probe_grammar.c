/* Few mutants of a text get past the parser. Here each byte is a choice in the grammar, so most
 * inputs reach the passes behind it. */
#include "tests/fuzz/probes.h"

#define MAX_DEPTH 4

typedef struct {
    const char *next, *end;
    GString *text;
} Writer;

static const char *const paths[] = {"buf",        "len",
                                    "end",        "s",
                                    "w",          "h",
                                    "a",          "big",
                                    "huge",       "x",
                                    "y",          "z",
                                    "flag",       "mode",
                                    "v",          "out_len",
                                    "*out_len",   "*pp",
                                    "strm",       "strm->next_in",
                                    "strm->name", "at",
                                    "pairs",      "pairs[*].x",
                                    "chunks",     "chunks[*].base",
                                    "argv",       "argv[*]",
                                    "path",       "either",
                                    "handle"};
static const char *const numbers[] = {"len",
                                      "w",
                                      "h",
                                      "a",
                                      "big",
                                      "huge",
                                      "x",
                                      "y",
                                      "z",
                                      "flag",
                                      "mode",
                                      "*out_len",
                                      "count(buf)",
                                      "count(v)",
                                      "count(s)",
                                      "count(*pp)",
                                      "count(path)",
                                      "count(pairs)",
                                      "count(argv[*])",
                                      "count(strm->name)",
                                      "count(chunks[*].base)",
                                      "chunks[*].length",
                                      "buf[*]",
                                      "buf[3]",
                                      "v[*]",
                                      "v[2]",
                                      "s[*]",
                                      "s[0]",
                                      "strm->bias",
                                      "strm->level",
                                      "strm->taps[*]",
                                      "at.x",
                                      "pairs[*].x",
                                      "pairs[*].y",
                                      "either.d",
                                      "orig(len)",
                                      "orig(w)",
                                      "orig(x)",
                                      "orig(count(buf))"};
static const char *const constants[] = {"0",
                                        "1",
                                        "2",
                                        "3",
                                        "-1",
                                        "-7",
                                        "255",
                                        "4096",
                                        "FAST",
                                        "0.1",
                                        "-2.5",
                                        "1e30",
                                        "1e308",
                                        "0x7fffffff",
                                        "0x7fffffffffffffff",
                                        "0xffffffffffffffff"};
static const char *const operators[] = {" + ", " - ", " * ", " / "};
static const char *const relations[] = {" == ", " != ", " < ", " <= ", " > ", " >= "};
static const char *const predicates[] = {"string(", "nullable(", "is_file(", "range(buf, "};

/* Past the end every choice is the first, which ends the text soon. */
static unsigned choose(Writer *writer, unsigned count)
{
    return writer->next < writer->end ? (unsigned char)*writer->next++ % count : 0;
}

#define WRITE_ONE(writer, words) \
    g_string_append((writer)->text, (words)[choose(writer, G_N_ELEMENTS(words))])

static void write_number(Writer *writer, unsigned depth)
{
    unsigned form = choose(writer, depth < MAX_DEPTH ? 5 : 4);
    if (form < 2) {
        WRITE_ONE(writer, numbers);
    } else if (form < 4) {
        WRITE_ONE(writer, constants);
    } else {
        g_string_append(writer->text, "(");
        write_number(writer, depth + 1);
        WRITE_ONE(writer, operators);
        write_number(writer, depth + 1);
        g_string_append(writer->text, ")");
    }
}

static void write_constraint(Writer *writer)
{
    unsigned form = choose(writer, 8);
    if (form == 7) {
        WRITE_ONE(writer, predicates);
        g_string_append(WRITE_ONE(writer, paths), ")");
        return;
    }
    write_number(writer, 0);
    if (form == 6) {
        g_string_append(writer->text, " in {");
        g_string_append(WRITE_ONE(writer, constants), ", ");
        g_string_append(WRITE_ONE(writer, constants), "}");
    } else {
        g_string_append(writer->text, relations[form]);
        write_number(writer, 0);
    }
}

void probe_grammar(const char *data, size_t size)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Writer writer = {data, data + size, text};
    WRITE_ONE(&writer, paths);
    for (unsigned more = choose(&writer, 8); more > 0; more--) {
        g_string_append(text, ", ");
        WRITE_ONE(&writer, paths);
    }
    for (unsigned more = choose(&writer, 6); more > 0; more--) {
        g_string_append(text, "\n");
        write_constraint(&writer);
    }
    /* A finding's report then shows the text. */
    g_printerr("%s\n", text->str);
    g_string_append_len(g_string_append_c(text, '\0'), writer.next, writer.end - writer.next);
    probe_constraints(text->str, text->len);
}
