/* A function with parameters of every sort, and a host's call of it. */
#pragma once

#include "tests/support/mock_call.h"

typedef struct {
    uint8_t *next_in;
    unsigned avail_in;
    unsigned level : 3;
    int bias : 5;
    unsigned kept : 9;
    char name[6];
    int16_t taps[3];
    void *state;
} Stream;

typedef struct {
    int x;
    int y;
} Pair;

typedef struct {
    uint8_t *base;
    size_t length;
    void *owner;
} Chunk;

const Signature *rich_signature(void);

/* Fills the frame of a new call of that signature. */
void rich_call_pass(MockCall *call);
