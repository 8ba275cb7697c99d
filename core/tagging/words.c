#include "core/tagging/words.h"

#include <glib.h>
#include <string.h>

/* Each word has a space on both sides. */
typedef struct {
    unsigned meaning;
    const char *words;
} WordGroup;

static const WordGroup nouns[] = {
    {HINT_INPUT, " in input src source from compressed encoded packet request "},
    {HINT_OUTPUT, " out output dst dest destination target to result res ret return err error "
                  "scratch tmp temp work reply response "},
    {HINT_DATA, " buf buff buffer data bytes text str string msg message payload content contents "
                "mem memory blob chunk frame line "},
    {HINT_LENGTH, " len length size sz siz n nb cb num count cnt avail nbytes nmemb left remaining "
                  "cap capacity "},
    {HINT_OFFSET, " offset off ofs pos position index idx start skip "},
    {HINT_SETTING, " flags flag mode type kind level options opts depth width height stride indent "
                   "version id tag order action base radix channels rate seed crc hash total "},
    {HINT_FIRST, " first begin beg start "},
    {HINT_CURSOR, " cur curr current cursor pos ptr pointer next p "},
    {HINT_LAST, " end last limit stop "},
    {HINT_PATH, " path pathname filepath file filename fname fn dir directory "},
    {HINT_FORMAT, " fmt format "},
    {HINT_CONTEXT, " ctx context state handle user userdata opaque cookie priv private self "},
    {HINT_DESCRIPTOR, " fd fildes "},
};

static const WordGroup verbs[] = {
    {VERB_PARSE, " parse decode decompress uncompress inflate unpack deserialize deserialise "
                 "unmarshal load scan lex tokenize unescape unquote read from import demux decrypt "
                 "verify validate compile eval "},
    {VERB_CONSUME, " encode compress deflate pack write put feed push process update append add "
                   "convert minify encrypt handle consume send set escape normalize strip trim "},
    {VERB_FILL, " read get fill recv receive fetch print format dump save render generate "},
    {VERB_EMIT, " write save dump print emit emitter put store log output export "},
    {VERB_MANAGE,
     " init initialize free destroy delete close end cleanup release reset unref realloc dealloc "},
};

GPtrArray *words_split(const char *name)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (const char *start = name; *start;) {
        const char *end = start;
        while (g_ascii_isupper(*end) && (end == start || !g_ascii_islower(end[1])))
            end++;
        while (g_ascii_islower(*end))
            end++;
        if (end > start)
            g_ptr_array_add(words, g_ascii_strdown(start, end - start));
        start = MAX(end, start + 1);
    }
    return words;
}

static unsigned look_up(const WordGroup *glossary, size_t entries, const char *word, size_t length)
{
    char padded[32];
    if (length + 3 > sizeof padded)
        return 0;
    padded[0] = ' ';
    memcpy(padded + 1, word, length);
    memcpy(padded + 1 + length, " ", 2);
    unsigned meanings = 0;
    for (size_t i = 0; i < entries; i++)
        meanings |= strstr(glossary[i].words, padded) ? glossary[i].meaning : 0;
    return meanings;
}

/* As `inl` and `dstl`, but not `tol`. */
static unsigned short_length_meaning(const char *word, size_t length)
{
    if (!g_str_has_suffix(word, "l") || (length < 4 && !g_str_equal(word, "inl")))
        return 0;
    unsigned head = look_up(nouns, G_N_ELEMENTS(nouns), word, length - 1);
    return head & (HINT_INPUT | HINT_OUTPUT | HINT_DATA) ? head | HINT_LENGTH : 0;
}

/* Also takes two words run together: `inbuf`, `keylen`, `bufsz`. */
static unsigned noun_meaning(const char *word)
{
    size_t length = strlen(word);
    unsigned meanings = look_up(nouns, G_N_ELEMENTS(nouns), word, length);
    for (size_t cut = 1; !meanings && cut + 2 <= length; cut++) {
        unsigned head = look_up(nouns, G_N_ELEMENTS(nouns), word, cut);
        unsigned tail = look_up(nouns, G_N_ELEMENTS(nouns), word + cut, length - cut);
        bool is_telling = length - cut > 2 || (head && g_str_equal(word + cut, "sz"));
        if (is_telling && tail & (HINT_LENGTH | HINT_DATA | HINT_PATH))
            meanings = head | tail;
    }
    return meanings ? meanings : short_length_meaning(word, length);
}

/* Also takes a verb with an ending: `parser`, `loadf`. */
static unsigned verb_meaning(const char *word)
{
    size_t length = strlen(word);
    unsigned meanings = look_up(verbs, G_N_ELEMENTS(verbs), word, length);
    for (size_t cut = length; !meanings && cut-- > 4;)
        meanings = look_up(verbs, G_N_ELEMENTS(verbs), word, cut);
    return meanings;
}

static unsigned meanings_of(const char *name, unsigned (*meaning)(const char *word))
{
    g_autoptr(GPtrArray) words = words_split(name);
    unsigned meanings = 0;
    for (guint i = 0; i < words->len; i++)
        meanings |= meaning(words->pdata[i]);
    return meanings;
}

/* A program's functions use the same few names over and over. */
unsigned words_of_variable(const char *name)
{
    static GPrivate key = G_PRIVATE_INIT((GDestroyNotify)g_hash_table_unref);
    GHashTable *known = g_private_get(&key);
    if (!known)
        g_private_set(&key, known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
    void *meanings;
    if (!g_hash_table_lookup_extended(known, name, NULL, &meanings)) {
        meanings = GUINT_TO_POINTER(meanings_of(name, noun_meaning));
        g_hash_table_insert(known, g_strdup(name), meanings);
    }
    return GPOINTER_TO_UINT(meanings);
}

unsigned words_of_integer(const char *name)
{
    unsigned meanings = words_of_variable(name);
    if (meanings & HINT_DATA && name_has_word(name, " bytes ") && !name_has_word(name, " per "))
        meanings |= HINT_LENGTH;
    return meanings;
}

unsigned words_of_function(const char *name)
{
    return meanings_of(name, verb_meaning);
}

bool name_has_word(const char *name, const char *words)
{
    g_autoptr(GPtrArray) parts = words_split(name);
    for (guint i = 0; i < parts->len; i++) {
        if (look_up(&(WordGroup){1, words}, 1, parts->pdata[i], strlen(parts->pdata[i])))
            return true;
    }
    return false;
}

bool words_are_related(const char *pointer, const char *length)
{
    g_autoptr(GPtrArray) stems = words_split(pointer);
    g_autoptr(GPtrArray) words = words_split(length);
    for (guint i = 0; i < stems->len; i++) {
        const char *stem = stems->pdata[i];
        for (guint j = 0; j < words->len; j++) {
            const char *word = words->pdata[j];
            if (!g_str_has_prefix(word, stem))
                continue;
            /* `seplen` is not the length of `s`, but `inbuflen` is that of `in`. */
            const char *rest = word + strlen(stem);
            unsigned meanings = noun_meaning(rest);
            bool is_known =
                look_up(nouns, G_N_ELEMENTS(nouns), rest, strlen(rest)) || meanings & HINT_DATA;
            bool is_short_length =
                g_str_equal(rest, "l") && short_length_meaning(word, strlen(word));
            if (!*rest || is_short_length || (meanings & HINT_LENGTH && is_known))
                return true;
        }
    }
    return false;
}
