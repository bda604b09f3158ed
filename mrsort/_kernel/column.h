/* Reads a column of scanned rows: its cells' classes, or their values for a job. */
#pragma once

#include "reader.h"

typedef struct {
    Rows rows;
    size_t mark;
    const CellReader *reader;
} Column;

typedef enum { TO_INTEGER, TO_FLOAT, TO_MICROSECONDS } Conversion;

/* TOO_LARGE is past 64 bits or has a fraction, so Python reads it from its digits. */
typedef enum { CELL_READ, CELL_MISSING, CELL_BAD, CELL_TOO_LARGE } CellOutcome;

enum { NO_OFFSET = INT32_MIN };

/* Each has an item for each row. */
typedef struct {
    uint8_t *classes, *outcomes;
    int64_t *values;  /* or doubles. Microseconds are from 1970, on the cell's own clock */
    int32_t *offsets; /* of that clock, in seconds. Only for TO_MICROSECONDS */
} Converted;

/* Each returns false if memory ran out. */
bool classify_column(const Column *column, uint8_t *classes, uint8_t *sketch);
bool convert_column(const Column *column, Conversion conversion, const Converted *out);

/* A series of exact numbers, in which a date or a time is its seconds. Returns the first row, from
 * 1, that has too many places; or 0. */
size_t read_decimals(const Column *column, uint8_t *classes, uint8_t *sketch, Buffer *out);

/* The nearest double. */
double as_float(const Number *number, Buffer *spare);

/* Writes each number as digits and an exponent, and a line end. Any other cell is written as 0. */
bool format_numbers(const Column *column, Buffer *out);

/* Writes each converted moment in ISO 8601, and a line end. Without `offsets`, only its date. */
void format_timestamps(const int64_t *values, const int32_t *offsets, size_t count, Buffer *out);
