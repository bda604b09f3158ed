/* Finds where the lines of JSON Lines lie, and some of their members. It checks every line whole.
 *
 * A row's words are as in scan.h, with a mark at each end of the line, and then of each cell. A
 * cell is its value as it is written. Null is an empty cell, and so is an absent member, which lies
 * at the offset 0. */
#pragma once

#include "text_set.h"

enum { JSON_NOT_OBJECT, JSON_CUT_SHORT, JSON_MALFORMED, JSON_TOO_DEEP };

typedef struct {
    TextSet names; /* a name's rank is its cell's number */
    size_t count;
    /* The first names lead on to others, as `meta` does to `meta.ts`. The shortest come first. */
    size_t parents;
    size_t max_rows, max_row_bytes;
    bool finds_unmatched;
} JsonRequest;

typedef struct {
    Buffer rows;
    Buffer faults;    /* for each bad row: its number, a JSON_ fault, and the offset of that */
    Buffer unmatched; /* a line for each member that has none of the names: its own, as written */
    size_t end, lines;
} JsonScan;

/* The data ends in a line feed. It stops before a line that is too long. */
void scan_json(Slice data, size_t start, const JsonRequest *request, JsonScan *scan);
