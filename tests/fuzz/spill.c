/* Everything that reads a spill's block, given any bytes as if they had passed the checksum. */
#include "combine.h"
#include "diff.h"
#include "fold.h"
#include "join.h"
#include "merge.h"
#include "ranks.h"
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

/* Combining as records arrive gives what sorting and folding them does. */
static void check_slots(Slice block, Buffer *out) {
    SlotSource sources[2][3];
    for (size_t at = 0; at < 6; at++)
        sources[at / 3][at % 3] = (SlotSource){
            {block, block}, (SlotKind[]){SLOT_COUNT, SLOT_LAST, SLOT_FIRST}[at % 3]};
    Buffer zipped = {0}, sorted = {0}, folded = {0}, combined = {0};
    size_t last, sizes[1] = {0};
    zip_slots((Zip){block, sources[0], 3}, &zipped);
    sort_block(buffer_slice(&zipped), 1, &sorted);
    fold_block((Slice){block.data, 0}, buffer_slice(&sorted), FOLD_SLOTS, &folded, &last);
    Sorter sorter = {.partitions = 1, .partition_sizes = sizes};
    sorter_combine(&sorter, &(Zip){block, sources[1], 3}, SIZE_MAX);
    sorter_sort(&sorter);
    sorter_take(&sorter, SIZE_MAX, SIZE_MAX, &combined);
    Slice a = buffer_slice(&folded), b = buffer_slice(&combined);
    for (Record own, other; record_next(&a, &own);)
        assert(record_next(&b, &other) && slice_equal(own.value, other.value));
    assert(!b.size);
    extend_keys(block, (Series){block, block}, 1, out);
    follow_ranks(block, &(OrderStatistic){0, UPPER_SHARE, 5, 1, 2, 0, 0}, 1, out);
    Buffer series[2] = {{0}};
    unzip_slots(block, false, &(Record){0}, out, series, 2);
    sorter.partition_sizes = NULL;
    sorter_free(&sorter);
    Buffer *all[] = {&zipped, &sorted, &folded, &combined, &series[0], &series[1]};
    for (size_t at = 0; at < sizeof all / sizeof *all; at++) buffer_free(all[at]);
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
    for (FoldKind kind = KEEP_FIRST; kind <= FOLD_SLOTS; kind++)
        fold_block((Slice){data, MIN(size, 12)}, block, kind, &out, &last);
    add_counted_rows(block, (Slice){data, 1}, (Slice){data, 0}, &out);
    keep_top(block, 2, &(Slice){data, 0}, &taken, &out);
    keep_repeated(block, &(Record){.whole = {data, 0}}, &(bool){false}, &out);
    key_by_number(block, &out);
    keep_unmatched(block, size % 2, size % 3, &out);
    check_slots(block, &out);
    keep_respelled(block, &out);
    /* A join writes pairs or matched rows. With both, the rows could leave no room for a pair. */
    const JoinOptions options = {.write_pairs = size % 2, .write_matched = !(size % 2),
                                 .write_unmatched = true, .lone_end = {data, 1}, .size = 100};
    join_as_of(&(Slice){data, size}, &(Record){0}, &options, &out);
    for (JoinCursor cursor = {0}; cursor.group < size; out.size = 0)
        join_block(block, &options, &cursor, &out);
    buffer_free(&out);
    return 0;
}
