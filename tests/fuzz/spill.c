/* Everything that reads a spill's block, given any bytes as if they had passed the checksum. */
#include "fold.h"
#include "join.h"
#include "merge.h"
#include "sort.h"
#include "target.h"

/* False if the block is malformed. */
static bool sort_block(Slice block, size_t partitions, Buffer *out) {
    Sorter sorter = {.partitions = partitions};
    sorter.partition_sizes = calloc(partitions, sizeof(size_t));
    bool whole = sorter_add(&sorter, block, (Slice){block.data, 0});
    sorter_sort(&sorter);
    sorter_take(&sorter, SIZE_MAX, SIZE_MAX, out);
    sorter_free(&sorter);
    return whole;
}

/* Each run is fed a record at a time, or whole. */
static void merge_runs(Slice runs[], size_t count, bool by_record, Buffer *out) {
    Merger merger;
    assert(merger_open(&merger, count));
    for (long run; (run = merger_advance(&merger, SIZE_MAX)) >= 0;) {
        Record record = {.whole = runs[run]};
        if (!by_record || !record_next(&runs[run], &record)) runs[run].size = 0;
        if (!merger_feed(&merger, record.whole)) break;
    }
    buffer_add_slice(out, buffer_slice(&merger.out));
    merger_free(&merger);
}

static void check_merge_equals_sort(Slice block, Slice sorted) {
    enum { RUNS = 5 };
    Buffer pieces[RUNS] = {{0}}, merged = {0};
    Slice runs[RUNS];
    for (size_t run = 0; run < RUNS; run++) {
        Slice piece = {block.data, 0};
        for (Record record; piece.size <= sorted.size / RUNS && record_next(&block, &record);)
            piece.size += record.whole.size;
        sort_block(piece, 1, &pieces[run]);
        runs[run] = buffer_slice(&pieces[run]);
    }
    merge_runs(runs, RUNS, sorted.size % 2, &merged);
    assert(slice_equal(buffer_slice(&merged), sorted));
    Slice previous = {sorted.data, 0};
    for (Record record; record_next(&sorted, &record); previous = record.key)
        assert(slice_compare(previous, record.key) <= 0);
    for (size_t run = 0; run < RUNS; run++) buffer_free(&pieces[run]);
    buffer_free(&merged);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    const Slice block = {data, size};
    Buffer out = {0};
    bool whole = sort_block(block, 1, &out);
    assert(whole == (out.size == size));
    check_merge_equals_sort(block, buffer_slice(&out));
    sort_block(block, 3, &out);
    merge_runs((Slice[]){block, block, slice_from(block, size / 2)}, 3, false, &out);
    size_t last, taken = 0;
    for (FoldKind kind = KEEP_FIRST; kind <= FOLD_MAX; kind++)
        fold_block((Slice){data, MIN(size, 12)}, block, kind, &out, &last);
    add_counted_rows(block, (Slice){data, 1}, (Slice){data, 0}, &out);
    keep_top(block, 2, &(Slice){data, 0}, &taken, &out);
    keep_repeated(block, &(Record){.whole = {data, 0}}, &(bool){false}, &out);
    key_by_number(block, &out);
    keep_respelled(block, &out);
    const JoinOptions options = {true, true, true, {data, 1}, 100};
    join_as_of(&(Slice){data, size}, &(Record){0}, &options, &out);
    for (JoinCursor cursor = {0}; cursor.group < size; out.size = 0)
        join_block(block, &options, &cursor, &out);
    buffer_free(&out);
    return 0;
}
