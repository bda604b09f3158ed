/* Collects records, and gives them back by partition, then key, then arrival.
 * The calls are: add any number of times, sort, take until done, clear, and again. */
#pragma once

#include "record.h"

typedef struct {
    uint64_t window;
    uint32_t offset, size; /* of the record */
} Entry;

/* Finds a record by its key, for combine.h. */
typedef struct {
    uint32_t hash, offset; /* an empty one has no hash */
} Bucket;

typedef struct {
    Buffer records, entries, spare;
    size_t partitions, *partition_sizes;
    size_t kept; /* bytes of `records` that have entries. An encoder may write more after them */
    size_t taken;
    Bucket *buckets;
    size_t bucket_count, combined; /* records in those. They get their entries at the sort */
} Sorter;

static inline size_t sorter_count(const Sorter *sorter) {
    return sorter->entries.size / sizeof(Entry);
}

/* Records and entries are visited at random, and with small pages most visits would first walk the
 * page table. So a buffer that is to hold `size` bytes moves to huge pages, once it can fill one.
 * Its room costs nothing until it is touched. */
void use_huge_pages(Buffer *buffer, size_t size);

/* Keeps any records that were written past `kept`, and then those of the block.
 * `assigned` has a partition for each record. If it is empty, the group's hash chooses.
 * False for a malformed block or partition, or past 4 GB. */
bool sorter_add(Sorter *sorter, Slice block, Slice assigned);
void sorter_sort(Sorter *sorter);
/* The next records, until there are `size` bytes or `stop` have been taken in all. */
Measure sorter_take(Sorter *sorter, size_t stop, size_t size, Buffer *out);
/* Keeps the memory, since faulting it in again would cost as much as the sort. */
void sorter_clear(Sorter *sorter);
void sorter_free(Sorter *sorter);
