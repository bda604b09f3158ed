/* A stable radix sort, most significant bits first, on 16-byte entries. Records never move.
 *
 * Each entry holds a window on its key. A pass finds the highest bit in which the windows differ
 * and distributes the entries by the bits from there on. When the windows of a range are all equal,
 * they move past whatever its keys share. With several partitions, the first window is the
 * partition. Memory is the records and two entries for each. */
#define _DEFAULT_SOURCE /* for madvise */
#include "sort.h"

#include <sys/mman.h>
#include <unistd.h>

enum { INSERTION_LIMIT = 24, MAX_RADIX_BITS = 14, KEYS_AHEAD = 48, RECORDS_AHEAD = 24 };
enum { BUCKETS_AHEAD = 128 }; /* most of which are empty */
#define PARTITION_DEPTH SIZE_MAX

typedef struct {
    Entry *entries;
    uint32_t *buckets;
} Spare;

void use_huge_pages(Buffer *buffer, size_t size) {
    enum { HUGE_PAGE = 2 << 20, ROOM = 32 << 20 };
    uint8_t *data = size >= HUGE_PAGE && buffer->capacity < ROOM ? malloc(ROOM) : NULL;
    if (!data) return;
#ifdef MADV_HUGEPAGE
    const size_t offset = (uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
    madvise((void *)((uintptr_t)data - offset), offset + ROOM, MADV_HUGEPAGE);
#endif
    if (buffer->size) memcpy(data, buffer->data, buffer->size);
    free(buffer->data);
    buffer->data = data;
    buffer->capacity = ROOM;
}

static uint32_t hash_group(Slice group) {
    uint64_t hash = group.size;
    for (size_t at = 0; at < group.size; at += 8) {
        hash ^= get_big_endian(group.data + at, MIN(group.size - at, 8));
        hash *= 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * 0x9e3779b97f4a7c15 >> 32);
}

ALWAYS_INLINE Entry entry_of(Slice records, const Record *record) {
    return (Entry){key_window(record->key, slice_end(records)),
                   (uint32_t)(record->whole.data - records.data), (uint32_t)record->whole.size};
}

/* Gives entries to the next few records of `rest`, which is the end of the sorter's own. */
static size_t add_entries(Sorter *sorter, Slice *rest) {
    enum { FEW = 4096 };
    Entry *entries = (void *)buffer_room(&sorter->entries, FEW * sizeof(Entry));
    const Slice records = buffer_slice(&sorter->records);
    Slice block = *rest;
    size_t count = 0;
    for (Record record; entries && count < FEW && record_next(&block, &record);)
        entries[count++] = entry_of(records, &record);
    sorter->entries.size += count * sizeof(Entry);
    *rest = block;
    return count;
}

static bool assign_partitions(Sorter *sorter, size_t first, Slice assigned) {
    Entry *entries = (void *)sorter->entries.data;
    for (size_t at = first, used = 0; at < sorter_count(sorter); at++, used += 4) {
        Slice whole = {sorter->records.data + entries[at].offset, entries[at].size};
        Record record;
        uint32_t partition = 0;
        if (used + 4 <= assigned.size) memcpy(&partition, assigned.data + used, 4);
        else if (record_next(&whole, &record))
            partition = (uint32_t)(hash_group(record_group(&record)) % sorter->partitions);
        if (partition >= sorter->partitions) return false;
        entries[at].window = partition;
        sorter->partition_sizes[partition]++;
    }
    return true;
}

bool sorter_add(Sorter *sorter, Slice block, Slice assigned) {
    const size_t first = sorter_count(sorter);
    buffer_add_slice(&sorter->records, block);
    if (sorter->records.size > UINT32_MAX) return false;
    use_huge_pages(&sorter->records, sorter->records.size);
    use_huge_pages(&sorter->entries, sorter->entries.size);
    Slice rest = slice_from(buffer_slice(&sorter->records), sorter->kept);
    sorter->kept = sorter->records.size;
    while (rest.size && add_entries(sorter, &rest)) continue;
    if (sorter->partitions == 1) sorter->partition_sizes[0] = sorter_count(sorter);
    else if (!assign_partitions(sorter, first, assigned)) return false;
    return !rest.size || sorter->entries.failed;
}

static inline Slice entry_key(Slice records, Entry entry) {
    Slice rest = slice_from(records, entry.offset), key = {rest.data, 0};
    slice_skip(&rest, rest.data[1] == PACK_UINT32 ? 6 : 2);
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
        entries[i].window = key_window(rest, slice_end(records));
    }
    return shared;
}

/* Reads no record. `ends` has room for the buckets of this pass and of those within it. */
static void sort_windows(Entry *entries, Entry *spare, size_t count, uint32_t *ends) {
    if (count <= INSERTION_LIMIT) {
        insertion_sort(entries, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++) differing |= entries[i].window ^ entries[0].window;
    if (!differing) return;
    const int top = 64 - __builtin_clzll(differing), bottom = __builtin_ctzll(differing);
    const int bits = MIN(MIN(65 - __builtin_clzll(count), MAX_RADIX_BITS), top - bottom);
    const int shift = top - bits;
    uint32_t mask = (1u << bits) - 1, largest = 0;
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
    if (shift == bottom) return;
    if (largest <= INSERTION_LIMIT) {
        insertion_sort(entries, count); /* they are nearly in order */
        return;
    }
    for (uint32_t bucket = 0, start = 0; bucket <= mask; start = ends[bucket++])
        if (ends[bucket] - start > 1)
            sort_windows(entries + start, spare, ends[bucket] - start, ends + mask + 1);
}

static void sort_keys(Slice records, Entry *entries, Spare spare, size_t count, size_t depth) {
    for (;;) {
        sort_windows(entries, spare.entries, count, spare.buckets);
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

static void add_entries_of_buckets(Sorter *sorter) {
    const Slice records = buffer_slice(&sorter->records);
    const size_t last = sorter->bucket_count - 1;
    use_huge_pages(&sorter->entries, sorter->combined * sizeof(Entry));
    for (size_t at = 0; sorter->combined && at < sorter->bucket_count; at++) {
        const Bucket bucket = sorter->buckets[at];
        Slice rest = slice_from(records, bucket.offset);
        Record record;
        __builtin_prefetch(records.data + sorter->buckets[MIN(at + BUCKETS_AHEAD, last)].offset);
        if (!bucket.hash || !record_next(&rest, &record)) continue;
        const Entry entry = entry_of(records, &record);
        buffer_add(&sorter->entries, &entry, sizeof entry);
        sorter->buckets[at] = (Bucket){0};
        sorter->partition_sizes[0]++;
        sorter->combined--;
    }
    sorter->spare.failed |= sorter->entries.failed;
}

void sorter_sort(Sorter *sorter) {
    enum { MAX_BUCKETS = (64 / MAX_RADIX_BITS + 1) << MAX_RADIX_BITS }; /* no bit is sorted twice */
    add_entries_of_buckets(sorter);
    use_huge_pages(&sorter->spare, sorter->entries.size);
    uint8_t *room = buffer_room(&sorter->spare, sorter->entries.size + 4 * MAX_BUCKETS);
    if (!room) return;
    const Spare spare = {(void *)room, (void *)(room + sorter->entries.size)};
    sort_keys(buffer_slice(&sorter->records), (void *)sorter->entries.data, spare,
              sorter_count(sorter), sorter->partitions > 1 ? PARTITION_DEPTH : 0);
}

Measure sorter_take(Sorter *sorter, size_t stop, size_t size, Buffer *out) {
    const Entry *entries = (void *)sorter->entries.data;
    const Slice records = buffer_slice(&sorter->records);
    Measure measure = {0};
    size_t at = sorter->taken, filled = out->size, capacity = out->capacity;
    uint8_t *data = out->data;
    for (stop = MIN(stop, sorter_count(sorter)); at < stop && filled < size; at++) {
        const Entry ahead = entries[MIN(at + RECORDS_AHEAD, stop - 1)];
        __builtin_prefetch(records.data + ahead.offset);
        __builtin_prefetch(records.data + ahead.offset + ahead.size / 2);
        __builtin_prefetch(records.data + ahead.offset + ahead.size - 1);
        const Slice whole = {records.data + entries[at].offset, entries[at].size};
        if (capacity - filled <= whole.size) {
            out->size = filled;
            if (!buffer_room(out, whole.size)) break;
            data = out->data;
            capacity = out->capacity;
        }
        copy_slice(data + filled, whole);
        Slice rest = whole;
        Record record;
        if (record_next(&rest, &record)) measure_record(&measure, filled, &record);
        filled += whole.size;
    }
    sorter->taken = at;
    out->size = filled;
    return measure;
}

void sorter_clear(Sorter *sorter) {
    sorter->records.size = sorter->entries.size = sorter->kept = sorter->taken = 0;
    memset(sorter->partition_sizes, 0, sorter->partitions * sizeof *sorter->partition_sizes);
}

void sorter_free(Sorter *sorter) {
    buffer_free(&sorter->records);
    buffer_free(&sorter->entries);
    buffer_free(&sorter->spare);
    free(sorter->partition_sizes);
    free(sorter->buckets);
}
