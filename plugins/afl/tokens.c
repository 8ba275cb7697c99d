#include "plugins/afl/tokens.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/afl/random.h"
#include "plugins/wire/fuzzer.h"

#define TOKEN_BYTES 128
#define WORDS_MAX 8192
#define COMPARED_MAX 512
#define COMPARED_SLOTS (2 * COMPARED_MAX)

typedef struct {
    uint8_t size;
    uint8_t bytes[TOKEN_BYTES];
} Token;

struct Tokens {
    size_t n_letters;
    uint8_t letters[256]; /* the tokens of one byte */
    size_t n_words;
    Token words[WORDS_MAX];
    size_t n_compared; /* in all; the array has the latest */
    Token compared[COMPARED_MAX];
    uint16_t place_by_hash[COMPARED_SLOTS]; /* where a token is, if it is there */
};

static void add_line(Tokens *tokens, const char *line)
{
    Token token = {0};
    for (const char *at = line + 1; *at == '\\' && token.size < TOKEN_BYTES; at += strlen("\\x00"))
        token.bytes[token.size++] = (uint8_t)strtoul(at + strlen("\\x"), NULL, 16);
    if (token.size == 1 && tokens->n_letters < sizeof tokens->letters)
        tokens->letters[tokens->n_letters++] = token.bytes[0];
    else if (token.size > 1 && tokens->n_words < WORDS_MAX)
        tokens->words[tokens->n_words++] = token;
}

Tokens *tokens_new(void)
{
    FILE *file = fopen(FUZZER_DICTIONARY, "re");
    if (!file)
        return NULL;
    Tokens *tokens = calloc(1, sizeof *tokens);
    for (char line[8 * TOKEN_BYTES]; tokens && fgets(line, sizeof line, file);)
        add_line(tokens, line);
    fclose(file);
    return tokens;
}

void tokens_free(Tokens *tokens)
{
    free(tokens);
}

void tokens_note_compared(Tokens *tokens, Bytes token)
{
    if (token.size < 2 || token.size > TOKEN_BYTES)
        return;
    size_t hash = 0;
    for (size_t i = 0; i < token.size; i++)
        hash = hash * 131 + token.data[i];
    uint16_t *place = &tokens->place_by_hash[hash % COMPARED_SLOTS];
    Token *kept = &tokens->compared[*place];
    if (kept->size == token.size && memcmp(kept->bytes, token.data, token.size) == 0)
        return;
    *place = tokens->n_compared++ % COMPARED_MAX;
    kept = &tokens->compared[*place];
    kept->size = (uint8_t)token.size;
    memcpy(kept->bytes, token.data, token.size);
}

/* The dictionary has the likeliest tokens first. */
static const Token *choose_word(const Tokens *tokens)
{
    size_t among = tokens->n_words;
    if (random_one_in(2))
        among = size_min(among, 16 * random_scale(among));
    return &tokens->words[random_below(among)];
}

Bytes tokens_choose(const Tokens *tokens)
{
    if (tokens->n_letters && (!tokens->n_words || random_one_in(4)))
        return (Bytes){&tokens->letters[random_below(tokens->n_letters)], 1};
    const Token *token;
    if (!tokens->n_words || (tokens->n_compared && random_one_in(3)))
        token = &tokens->compared[random_below(size_min(tokens->n_compared, COMPARED_MAX))];
    else
        token = choose_word(tokens);
    return (Bytes){token->bytes, token->size};
}

uint8_t tokens_choose_byte(const Tokens *tokens)
{
    if (!tokens->n_letters)
        return (uint8_t)random_bits();
    return tokens->letters[random_below(tokens->n_letters)];
}
