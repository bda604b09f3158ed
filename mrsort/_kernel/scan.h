/* Finds where rows and cells lie in CSV bytes. */
#pragma once

#include "dialect.h"

/* What a line begins in. One that is in a plain cell follows an escaped line end. */
typedef enum { AT_ROW_START, IN_PLAIN_CELL, IN_QUOTES } LineState;

/* Where the whole rows end, which is all that cutting splits needs. */
typedef struct {
    size_t rows_end;    /* just past the last whole row, or 0 */
    size_t row_lines;   /* line ends before that */
    size_t lines;       /* line ends in all */
    LineState state;    /* after the last byte */
} BoundaryScan;

/* A scanned row is 32-bit words: these, then for each mark the offset at which that cell starts.
 * A cell that the row lacks starts past the row's text, as if a separator stood there. */
enum { ROW_END, ROW_CELLS, ROW_MARKS };
#define ROW_IS_BARE 0x80000000u /* in ROW_CELLS: nothing but separators */

enum { DROP_BLANK = 1, DROP_BARE = 2 };

typedef struct {
    Dialect dialect;
    const uint32_t *marks; /* cell numbers, rising, from 0 to the table's width */
    size_t mark_count;
    size_t min_cells; /* a row with fewer is short */
    size_t max_rows, max_row_bytes;
    unsigned drop;
    Slice header; /* with no line end. A row that repeats it, in that many cells, is left out */
    size_t header_cells;
    /* If not 0, a quoted cell whose lines each have this width is doubtful. In TSV it is a fault,
     * and any cell of several lines that holds a tab is doubtful. */
    size_t doubted_width;
} ScanRequest;

typedef enum {
    FAULT_NONE,
    FAULT_OPEN_QUOTE,
    FAULT_AFTER_QUOTE,
    FAULT_QUOTED_ROWS,
    FAULT_LONG_ROW,
} Fault;

typedef struct {
    Buffer rows;
    Buffer wide;  /* numbers of the rows that have filled cells past the last mark */
    Buffer comments;
    size_t end;   /* offset of the first row that was not scanned */
    size_t lines, dropped, short_rows, first_short;
    size_t headers, first_header; /* how often it was repeated, and the offset of the first */
    size_t doubtful_rows, first_doubtful; /* and the offset of its quote */
    Fault fault;  /* about that row. An open quote may still be closed by more data */
    size_t fault_at;
} Scan;

typedef struct {
    const char *name;
    /* The data is whole lines, but perhaps for the last. */
    BoundaryScan (*scan_boundaries)(Slice data, Dialect dialect, LineState state);
    void (*scan)(Slice data, size_t start, const ScanRequest *request, Scan *scan);
} Scanner;

/* The scanners that this processor can run, the fastest last. */
size_t usable_scanners(const Scanner **scanners);
