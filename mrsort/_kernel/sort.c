/* A stable radix sort, most significant bits first, on 16-byte entries. Records never move.
 *
 * Each entry holds a window on its key. A pass finds the highest bit in which the windows differ
 * and deals the entries out by the bits from there on. When the windows of a stretch are all equal,
 * they move past whatever its keys share. With several partitions, the first window is the
 * partition. Memory is the records and two entries for each. */
#include "sort.h"

enum { INSERTION_LIMIT = 24, MOST_RADIX_BITS = 11, PREFETCH_AHEAD = 12 };
#define PARTITION_DEPTH SIZE_MAX

static uint32_t hash_group(Slice group) {
    uint64_t hash = group.size;
    for (size_t at = 0; at < group.size; at += 8) {
        hash ^= get_big_endian(group.data + at, LESSER(group.size - at, 8));
        hash *= 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * 0x9e3779b97f4a7c15 >> 32);
}

bool sorter_add(Sorter *sorter, Slice block, Slice chosen) {
    size_t offset = sorter->records.size;
    if (block.size > UINT32_MAX - offset) return false;
    buffer_add_slice(&sorter->records, block);
    if (sorter->records.failed) return true;
    const uint8_t *limit = block.data + block.size;
    Record record;
    for (size_t used = 0; record_next(&block, &record); offset += record.whole.size, used += 4) {
        Entry entry = {key_window(record.key, limit), (uint32_t)offset, (uint32_t)record.whole.size};
        uint32_t partition = 0;
        if (sorter->partitions > 1) {
            if (used + 4 <= chosen.size) memcpy(&partition, chosen.data + used, 4);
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

/* Moves the windows to the first byte, at `depth` or after, that the keys don't all share. */
static size_t move_windows(Slice records, Entry *entries, size_t count, size_t depth) {
    for (size_t i = 0; i < LESSER(count, PREFETCH_AHEAD); i++)
        __builtin_prefetch(records.data + entries[i].offset + depth);
    Slice first = entry_key(records, entries[0]);
    size_t shared = first.size;
    for (size_t i = 1; i < count && shared > depth; i++) {
        Slice key = entry_key(records, entries[i]);
        if (i + PREFETCH_AHEAD < count)
            __builtin_prefetch(records.data + entries[i + PREFETCH_AHEAD].offset + depth);
        shared = shared_size((Slice){first.data, shared}, key, depth);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count)
            __builtin_prefetch(records.data + entries[i + PREFETCH_AHEAD].offset + shared);
        Slice rest = slice_from(entry_key(records, entries[i]), shared);
        entries[i].window = key_window(rest, records.data + records.size);
    }
    return shared;
}

static void radix_sort(Slice records, Entry *entries, Entry *spare, size_t count, size_t depth);

/* For entries that are each within INSERTION_LIMIT of their place. */
static void finish_sort(Slice records, Entry *entries, Entry *spare, size_t count, size_t depth) {
    insertion_sort(entries, count);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && entries[end].window == entries[start].window) end++;
        if (end - start > 1) radix_sort(records, entries + start, spare, end - start, depth);
    }
}

static void radix_sort(Slice records, Entry *entries, Entry *spare, size_t count, size_t depth) {
    while (count > 1) {
        uint64_t differing = 0;
        for (size_t i = 1; i < count; i++) differing |= entries[i].window ^ entries[0].window;
        if (!differing) {
            if (!may_differ_later(entries[0].window, depth)) return;
            depth = depth == PARTITION_DEPTH ? 0 : depth + WINDOW_BYTES;
            depth = move_windows(records, entries, count, depth);
            continue;
        }
        if (count <= INSERTION_LIMIT) break;
        int bits = LESSER(64 - __builtin_clzll(count), MOST_RADIX_BITS);
        int top = 64 - __builtin_clzll(differing), shift = top - LESSER(top, bits);
        uint32_t mask = (1u << bits) - 1, ends[1 << MOST_RADIX_BITS], largest = 0, largest_size = 0;
        memset(ends, 0, sizeof *ends << bits);
        for (size_t i = 0; i < count; i++) ends[entries[i].window >> shift & mask]++;
        for (uint32_t bucket = 0, start = 0; bucket <= mask; bucket++) {
            uint32_t size = ends[bucket];
            if (size > largest_size) largest = bucket, largest_size = size;
            ends[bucket] = start;
            start += size;
        }
        for (size_t i = 0; i < count; i++) spare[ends[entries[i].window >> shift & mask]++] = entries[i];
        memcpy(entries, spare, count * sizeof *entries);
        if (largest_size <= INSERTION_LIMIT) break;
        /* Looping on the largest bucket keeps the recursion shallow whatever the keys are. */
        for (uint32_t bucket = 0, start = 0; bucket <= mask; start = ends[bucket++])
            if (ends[bucket] - start > 1 && bucket != largest)
                radix_sort(records, entries + start, spare, ends[bucket] - start, depth);
        entries += ends[largest] - largest_size;
        count = largest_size;
    }
    finish_sort(records, entries, spare, count, depth);
}

void sorter_sort(Sorter *sorter) {
    Entry *spare = (void *)buffer_room(&sorter->spare, sorter->entries.size);
    if (!spare) return;
    radix_sort(buffer_slice(&sorter->records), (void *)sorter->entries.data, spare,
               sorter_count(sorter), sorter->partitions > 1 ? PARTITION_DEPTH : 0);
}

void sorter_take(Sorter *sorter, size_t stop, size_t size, Buffer *out) {
    const Entry *entries = (void *)sorter->entries.data;
    const uint8_t *records = sorter->records.data;
    size_t at = sorter->taken;
    for (stop = LESSER(stop, sorter_count(sorter)); at < stop && out->size < size; at++) {
        if (at + PREFETCH_AHEAD < stop) {
            Entry ahead = entries[at + PREFETCH_AHEAD];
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
