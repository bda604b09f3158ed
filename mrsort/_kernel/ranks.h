/* Percentiles and distinct counts, from folded records in a secondary sort.
 *
 * A group's own record comes first. After its first slot, it has one for each ordering, which
 * counts that column's cells. Then each value of each ordering has a record, in order, whose
 * second slot is how often it occurs, and whose third is the number. */
#pragma once

#include "slots.h"

/* A percentile is the sum of its shares of the values below and above it. */
typedef enum { LOWER_SHARE, UPPER_SHARE, DISTINCT_VALUES } Statistic;

/* A statistic to find, and then its progress, which carries over between blocks. */
typedef struct {
    uint64_t ordering, statistic;
    uint64_t fraction, scale; /* the percentile over 100, as digits and their places */
    uint64_t left;            /* cells to pass, up to the target; 0 once it is found */
    uint64_t share;           /* the target's weight, at that scale */
    uint64_t distinct;        /* values so far */
} OrderStatistic;

/* Adds a number to each rank's series for each group, as soon as that is known. The ranks are in
 * the order of their orderings, and every ordering has some. */
void follow_ranks(Slice block, OrderStatistic *ranks, size_t count, Buffer *series);
