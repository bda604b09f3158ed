/* The sorter's table has open addressing, and is at most half full. A record is folded where it
 * lies. If it changes its size, it moves to the end, and its old bytes count until the spill. */
#include "combine.h"

#include "text_set.h"

enum { MIN_BUCKETS = 1024, AHEAD = 32 };

static inline size_t home_of(const Sorter *sorter, uint32_t hash) {
    return (size_t)((uint64_t)hash * sorter->bucket_count >> 32);
}

static inline Bucket *next_bucket(const Sorter *sorter, Bucket *bucket) {
    return bucket + 1 < sorter->buckets + sorter->bucket_count ? bucket + 1 : sorter->buckets;
}

static bool grow(Sorter *sorter) {
    Bucket *const old = sorter->buckets;
    const size_t count = sorter->bucket_count, doubled = MAX(MIN_BUCKETS, 2 * count);
    Bucket *buckets = calloc(doubled, sizeof *buckets);
    if (!buckets) return false;
    sorter->buckets = buckets;
    sorter->bucket_count = doubled;
    for (size_t at = 0; at < count; at++) {
        if (!old[at].hash) continue;
        Bucket *bucket = buckets + home_of(sorter, old[at].hash);
        while (bucket->hash) bucket = next_bucket(sorter, bucket);
        *bucket = old[at];
    }
    free(old);
    return true;
}

ALWAYS_INLINE void combine(Sorter *sorter, const Record *record, uint32_t hash, const Zip *zip,
                           Buffer *resized) {
    Buffer *records = &sorter->records;
    Bucket *bucket = sorter->buckets + home_of(sorter, hash);
    for (; bucket->hash; bucket = next_bucket(sorter, bucket)) {
        Slice rest = {records->data + bucket->offset, records->size - bucket->offset};
        Record kept;
        if (bucket->hash != hash || !record_next(&rest, &kept)) continue;
        if (!slice_equal(kept.key, record->key)) continue;
        fold_sources(kept.value, zip, resized);
        if (!resized->size) return;
        bucket->offset = (uint32_t)records->size;
        record_add(records, record->group_size, record->key, buffer_slice(resized));
        return;
    }
    *bucket = (Bucket){hash, (uint32_t)records->size};
    add_zipped(records, record, zip);
    sorter->combined++;
}

FLATTEN size_t sorter_combine(Sorter *sorter, Zip *zip, size_t max_size) {
    Buffer resized = {0}, *held = &sorter->records;
    size_t taken = 0;
    use_huge_pages(held, held->size);
    for (size_t done = AHEAD; done == AHEAD && !held->failed; taken += done) {
        Record records[AHEAD];
        uint32_t hashes[AHEAD];
        size_t count = 0;
        if (2 * (sorter->combined + AHEAD) > sorter->bucket_count && !grow(sorter))
            held->failed = true;
        for (Slice ahead = zip->keyed; count < AHEAD && !held->failed; count++) {
            if (!record_next(&ahead, &records[count])) break;
            hashes[count] = (uint32_t)(mix(hash_text(records[count].key)) >> 32) | 1;
            __builtin_prefetch(sorter->buckets + home_of(sorter, hashes[count]));
        }
        for (size_t at = 0; at < count && held->size; at++) {
            const uint8_t *kept = held->data + sorter->buckets[home_of(sorter, hashes[at])].offset;
            __builtin_prefetch(kept);
            __builtin_prefetch((const void *)((uintptr_t)kept + 64));
        }
        for (done = 0; done < count && held->size < max_size && !held->failed; done++) {
            combine(sorter, &records[done], hashes[done], zip, &resized);
            slice_skip(&zip->keyed, records[done].whole.size);
        }
        held->failed |= resized.failed || held->size > UINT32_MAX;
    }
    buffer_free(&resized);
    sorter->kept = held->size;
    return taken;
}
