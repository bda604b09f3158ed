/* Merges sorted runs, one block of each at a time. Equal keys come from the earlier run first.
 * The calls are: open, then advance, and feed whenever it asks. */
#pragma once

#include "record.h"

typedef struct {
    Record head;
    Slice rest;
    uint64_t window; /* on the start of the head's key */
} Run;

typedef struct {
    uint64_t code;
    size_t run;
} Contender;

/* What is given out of each record. */
typedef enum { WHOLE_RECORDS, VALUES, KEYS_AND_VALUES } MergeOutput;

typedef struct {
    Run *runs;
    Contender *tree; /* the winner, then the loser of each match */
    size_t count, started;
    size_t leaves; /* a power of two, so that every replay has the same length */
    bool needs_block; /* the winner's run has used up its block */
    Buffer last_key;  /* of that run, since its block is about to be released */
    Buffer out;
    MergeOutput output;
    size_t records, record_bytes; /* that have gone to `out` */
} Merger;

enum { MERGE_FULL = -1, MERGE_DONE = -2, MERGE_MALFORMED = -3 };

bool merger_open(Merger *merger, size_t count);
/* Adds to `out` until it has `size` bytes. Returns a MERGE_ value, or the run that must be fed. */
long merger_advance(Merger *merger, size_t size);
/* The run that must be fed, or -1. */
long merger_waiting_run(const Merger *merger);
/* Gives that run its next block, which must stay alive until the one after. Empty ends the run. */
bool merger_feed(Merger *merger, Slice block);
void merger_free(Merger *merger);
