/* Percentiles and distinct counts, from folded records in a secondary sort.
 *
 * A group's own record comes first, and one of its slots counts a column's cells. Then each value
 * of that column has a record, in order, whose second slot is how often it occurs, and whose
 * third is the number. */
#ifndef MRSORT_RANKS_H
#define MRSORT_RANKS_H

#include "slots.h"

/* A percentile is the sum of its shares of the values below and above it. */
typedef enum { LOWER_SHARE, UPPER_SHARE, DISTINCT_VALUES } Statistic;

typedef struct {
    Statistic statistic;
    uint16_t ordering; /* as in extend_keys */
    size_t count_slot;
    size_t fraction, scale; /* the percentile over 100, as digits and their places */
} RankRequest;

/* Carries over between blocks. */
typedef struct {
    size_t left;     /* cells to pass until the one that is wanted, and that too. 0 once it is */
    size_t share;    /* of that one, at the request's scale */
    size_t distinct; /* values so far */
} RankProgress;

/* Adds a number to the series for each group, as soon as that is known. Returns how many. */
size_t follow_ranks(Slice block, const RankRequest *request, RankProgress *progress, Buffer *out);

#endif
