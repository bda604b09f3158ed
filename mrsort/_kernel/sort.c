/* A stable radix sort, most significant bits first, on 16-byte entries. Records never move.
 *
 * Each entry holds a window on its key. A pass finds the highest bit in which the windows differ
 * and distributes the entries by the bits from there on. When the windows of a range are all equal,
 * they move past whatever its keys share. With several partitions, the first window is the
 * partition. Memory is the records and two entries for each. */
#include "sort.h"

enum { INSERTION_LIMIT = 24, MAX_RADIX_BITS = 11, KEYS_AHEAD = 48, RECORDS_AHEAD = 12 };
#define PARTITION_DEPTH SIZE_MAX

static uint32_t hash_group(Slice group) {
    uint64_t hash = group.size;
    for (size_t at = 0; at < group.size; at += 8) {
        hash ^= get_big_endian(group.data + at, MIN(group.size - at, 8));
        hash *= 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * 0x9e3779b97f4a7c15 >> 32);
}

bool sorter_add(Sorter *sorter, Slice block, Slice assigned) {
    size_t offset = sorter->records.size;
    if (block.size > UINT32_MAX - offset) return false;
    buffer_add_slice(&sorter->records, block);
    if (sorter->records.failed) return true;
    const uint8_t *limit = block.data + block.size;
    Record record;
    for (size_t used = 0; record_next(&block, &record); offset += record.whole.size, used += 4) {
        Entry entry = {key_window(record.key, limit), (uint32_t)offset,
                       (uint32_t)record.whole.size};
        uint32_t partition = 0;
        if (sorter->partitions > 1) {
            if (used + 4 <= assigned.size) memcpy(&partition, assigned.data + used, 4);
            else partition = (uint32_t)(hash_group(record_group(&record)) % sorter->partitions);
            if (partition >= sorter->partitions) return false;
            entry.window = partition;
        }
        sorter->partition_sizes[partition]++;
        buffer_add(&sorter->entries, &entry, sizeof entry);
    }
    return !block.size;
}

static inline Slice entry_key(Slice records, Entry entry) {
    Slice rest = slice_from(records, entry.offset), key = {rest.data, 0};
    rest = slice_from(rest, rest.data[1] == PACK_UINT32 ? 6 : 2);
    read_bin(&rest, &key);
    return key;
}

static inline bool may_differ_later(uint64_t window, size_t depth) {
    return depth == PARTITION_DEPTH || window_goes_on(window);
}

static inline void insertion_sort(Entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        size_t at = i;
        for (; at && entries[at - 1].window > entry.window; at--) entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* The record's head and its window may lie on two cache lines. */
static inline void prefetch_key(Slice records, Entry entry, size_t depth) {
    __builtin_prefetch(records.data + entry.offset);
    __builtin_prefetch(records.data + entry.offset + MIN(SHORT_HEAD + depth + 8, entry.size));
}

/* Moves the windows to the first byte, at `depth` or after, that the keys don't all share. */
static size_t move_windows(Slice records, Entry *entries, size_t count, size_t depth) {
    for (size_t i = 0; i < MIN(count, KEYS_AHEAD); i++)
        prefetch_key(records, entries[i], depth);
    Slice first = entry_key(records, entries[0]);
    size_t shared = first.size;
    for (size_t i = 1; i < count && shared > depth; i++) {
        if (i + KEYS_AHEAD < count) prefetch_key(records, entries[i + KEYS_AHEAD], depth);
        shared = shared_size((Slice){first.data, shared}, entry_key(records, entries[i]), depth);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + KEYS_AHEAD < count) prefetch_key(records, entries[i + KEYS_AHEAD], shared);
        Slice rest = slice_from(entry_key(records, entries[i]), shared);
        entries[i].window = key_window(rest, records.data + records.size);
    }
    return shared;
}

/* Reads no record. A pass sorts by five bits or more, which bounds the recursion. */
static void sort_windows(Entry *entries, Entry *spare, size_t count) {
    if (count <= INSERTION_LIMIT) {
        insertion_sort(entries, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++) differing |= entries[i].window ^ entries[0].window;
    if (!differing) return;
    int bits = MIN(64 - __builtin_clzll(count), MAX_RADIX_BITS);
    int top = 64 - __builtin_clzll(differing), shift = top - MIN(top, bits);
    uint32_t mask = (1u << bits) - 1, ends[1 << MAX_RADIX_BITS], largest = 0;
    memset(ends, 0, sizeof *ends << bits);
    for (size_t i = 0; i < count; i++) ends[entries[i].window >> shift & mask]++;
    for (uint32_t bucket = 0, start = 0; bucket <= mask; bucket++) {
        uint32_t size = ends[bucket];
        if (size > largest) largest = size;
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[entries[i].window >> shift & mask]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    if (__builtin_ctzll(differing) >= shift) return;
    if (largest <= INSERTION_LIMIT) {
        insertion_sort(entries, count); /* they are nearly in order */
        return;
    }
    for (uint32_t bucket = 0, start = 0; bucket <= mask; start = ends[bucket++])
        if (ends[bucket] - start > 1) sort_windows(entries + start, spare, ends[bucket] - start);
}

static void sort_keys(Slice records, Entry *entries, Entry *spare, size_t count, size_t depth) {
    for (;;) {
        sort_windows(entries, spare, count);
        size_t deeper = depth == PARTITION_DEPTH ? 0 : depth + WINDOW_BYTES;
        size_t majority = 0, majority_size = 0, fetched = 0;
        for (size_t start = 0, end = 1; start < count; start = end++) {
            if (!may_differ_later(entries[start].window, depth)) continue;
            while (end < count && entries[end].window == entries[start].window) end++;
            size_t tied = end - start;
            if (tied == 1) continue;
            if (tied > count / 2) {
                majority = start;
                majority_size = tied;
                continue;
            }
            /* A short range is over before its own records could be fetched. */
            if (fetched < end) fetched = end;
            for (; fetched < MIN(count, end + KEYS_AHEAD); fetched++)
                prefetch_key(records, entries[fetched], deeper);
            sort_keys(records, entries + start, spare, tied,
                      move_windows(records, entries + start, tied, deeper));
        }
        if (!majority_size) return;
        /* Looping on the majority keeps the recursion shallow whatever the keys are. */
        entries += majority;
        count = majority_size;
        depth = move_windows(records, entries, count, deeper);
    }
}

void sorter_sort(Sorter *sorter) {
    Entry *spare = (void *)buffer_room(&sorter->spare, sorter->entries.size);
    if (!spare) return;
    sort_keys(buffer_slice(&sorter->records), (void *)sorter->entries.data, spare,
              sorter_count(sorter), sorter->partitions > 1 ? PARTITION_DEPTH : 0);
}

void sorter_take(Sorter *sorter, size_t stop, size_t size, Buffer *out) {
    const Entry *entries = (void *)sorter->entries.data;
    const uint8_t *records = sorter->records.data;
    size_t at = sorter->taken;
    for (stop = MIN(stop, sorter_count(sorter)); at < stop && out->size < size; at++) {
        if (at + RECORDS_AHEAD < stop) {
            Entry ahead = entries[at + RECORDS_AHEAD];
            __builtin_prefetch(records + ahead.offset);
            __builtin_prefetch(records + ahead.offset + ahead.size / 2);
            __builtin_prefetch(records + ahead.offset + ahead.size - 1);
        }
        buffer_add(out, records + entries[at].offset, entries[at].size);
    }
    sorter->taken = at;
}

void sorter_clear(Sorter *sorter) {
    sorter->records.size = sorter->entries.size = sorter->taken = 0;
    memset(sorter->partition_sizes, 0, sorter->partitions * sizeof *sorter->partition_sizes);
}

void sorter_free(Sorter *sorter) {
    buffer_free(&sorter->records);
    buffer_free(&sorter->entries);
    buffer_free(&sorter->spare);
    free(sorter->partition_sizes);
}
