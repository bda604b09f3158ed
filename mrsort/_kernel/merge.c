/* The k-way heap is a tournament tree. Each inner node remembers who lost there, so replacing the
 * winner takes one match on each level, half of what a binary heap needs.
 *
 * Matches are between offset-value codes, so a prefix that keys share is not compared again and
 * again. A key's code is relative to the key that last beat it: how far the two agree, in steps of
 * seven bytes, and then its own next seven. Every loser on the way up was beaten by the key that
 * has just left, so their codes can be compared, and the keys are read only on a tie. A record
 * whose key equals the one before it in its run wins again without a match. */
#include "merge.h"

#define ENDED UINT64_MAX
#define VACANT SIZE_MAX

/* The two lowest codes: no difference at all, and none within MAX_STEPS. */
enum { SAME, FAR, STEP = WINDOW_BYTES, MAX_STEPS = 30 };

ALWAYS_INLINE uint64_t code_at(size_t steps, uint64_t window) {
    return (uint64_t)(MAX_STEPS - steps) << 59 | window >> 8 << 3 | MIN(window & 0xff, STEP);
}

/* For the head of `run`, which has `shared` bytes in common with a key that is not above it. */
ALWAYS_INLINE uint64_t code_of(const Run *run, size_t shared) {
    size_t steps = shared / STEP;
    if (shared == run->head.key.size) return SAME;
    if (steps >= MAX_STEPS) return FAR;
    Slice rest = slice_from(run->head.key, steps * STEP);
    return code_at(steps, key_window(rest, slice_end(run->rest)));
}

typedef struct {
    uint64_t losers_code; /* against the winner */
    bool a_wins;
} Tiebreak;

/* Reads the keys of two runs that have the same code. All is passed by value, since a contender
 * whose address is taken would go through memory at every match. */
static inline Tiebreak break_tie(const Run *runs, uint64_t code, size_t a, size_t b) {
    if (code == ENDED || code == SAME) return (Tiebreak){code, a < b};
    Slice first = runs[a].head.key, second = runs[b].head.key;
    size_t shared = shared_size(first, second, (MAX_STEPS - (code >> 59)) * STEP);
    int next_a = shared < first.size ? first.data[shared] : -1;
    int next_b = shared < second.size ? second.data[shared] : -1;
    bool a_wins = next_a == next_b ? a < b : next_a < next_b;
    return (Tiebreak){code_of(&runs[a_wins ? b : a], shared), a_wins};
}

/* Plays the matches from a run's leaf up to the root, and returns the winner. While the tree is
 * filling, a contender waits at the first vacant node. */
ALWAYS_INLINE Contender replay(const Merger *merger, Contender *tree, Contender contender,
                               bool filling) {
    uint64_t code = contender.code;
    size_t run = contender.run;
    for (size_t node = (run + merger->leaves) / 2; node; node /= 2) {
        const uint64_t others_code = tree[node].code;
        const size_t other = tree[node].run;
        if (filling && other == VACANT) {
            tree[node] = (Contender){code, run};
            return tree[0];
        }
        /* A swap by mask, since on random keys a branch is mispredicted half the time. */
        size_t swap = (other ^ run) & -(size_t)(others_code < code);
        uint64_t losers_code = others_code < code ? code : others_code;
        if (__builtin_expect(others_code == code, 0)) {
            Tiebreak tie = break_tie(merger->runs, code, other, run);
            losers_code = tie.losers_code;
            swap = (other ^ run) & -(size_t)tie.a_wins;
        }
        tree[node].code = losers_code;
        tree[node].run = other ^ swap;
        run ^= swap;
        code = MIN(others_code, code);
    }
    return (Contender){code, run};
}

bool merger_open(Merger *merger, size_t count) {
    size_t leaves = 1;
    while (leaves < count) leaves *= 2;
    *merger = (Merger){.count = count, .leaves = leaves};
    merger->runs = calloc(leaves, sizeof *merger->runs);
    Contender *tree = merger->tree = malloc(leaves * sizeof *tree);
    if (!merger->runs || !tree) return false;
    for (size_t node = 0; node < leaves; node++) tree[node] = (Contender){ENDED, VACANT};
    for (size_t run = count; run < leaves; run++)
        tree[0] = replay(merger, tree, (Contender){ENDED, run}, true);
    return true;
}

long merger_waiting_run(const Merger *merger) {
    if (merger->started < merger->count) return (long)merger->started;
    return merger->needs_block ? (long)merger->tree[0].run : -1;
}

bool merger_feed(Merger *merger, Slice block) {
    size_t index = (size_t)merger_waiting_run(merger);
    Run *run = &merger->runs[index];
    run->rest = block;
    bool has_record = record_next(&run->rest, &run->head);
    Slice last_key = buffer_slice(&merger->last_key);
    uint64_t code = has_record ? code_of(run, shared_size(run->head.key, last_key, 0)) : ENDED;
    if (has_record) run->window = key_window(run->head.key, slice_end(block));
    merger->tree[0] = replay(merger, merger->tree, (Contender){code, index}, true);
    if (merger->started < merger->count) merger->started++;
    merger->needs_block = false;
    return has_record || !block.size;
}

/* Moves a run on to its next record, and gives that its code. False at the end of the block. */
ALWAYS_INLINE bool next_in_block(Run *run, uint64_t *code) {
    const Slice last_key = run->head.key;
    const uint64_t last_window = run->window;
    Slice rest = run->rest;
    Record record;
    if (!record_next(&rest, &record)) return false;
    const uint64_t window = key_window(record.key, slice_end(rest));
    *run = (Run){record, rest, window};
    /* There are more runs than the processor's own prefetcher can follow. */
    __builtin_prefetch((const void *)((uintptr_t)rest.data + 128));
    __builtin_prefetch((const void *)((uintptr_t)rest.data + 192));
    /* Most keys differ from the last in their first step, or end there. */
    if ((window ^ last_window) >> 8) *code = code_at(0, window);
    else if (window == last_window && !window_goes_on(window)) *code = SAME;
    else *code = code_of(run, shared_size(record.key, last_key, 0));
    return true;
}

/* Until `out` has `size` bytes, or the winner's block ends. */
ALWAYS_INLINE void merge_records(Merger *merger, size_t size, MergeOutput output) {
    Contender *tree = merger->tree, winner = tree[0];
    uint8_t *out = merger->out.data;
    size_t filled = merger->out.size, records = 0, record_bytes = 0;
    for (Run *runs = merger->runs; filled < size;) {
        Run *run = &runs[winner.run];
        const Record head = run->head;
        const Slice taken = output == WHOLE_RECORDS ? head.whole : head.value;
        if (merger->out.capacity - filled <= head.whole.size) {
            merger->out.size = filled;
            if (!buffer_room(&merger->out, head.whole.size)) break;
            out = merger->out.data;
        }
        record_bytes += head.whole.size;
        records++;
        if (output == KEYS_AND_VALUES) {
            copy_slice(out + filled, head.key);
            filled += head.key.size;
        }
        copy_slice(out + filled, taken);
        filled += taken.size;
        if (!next_in_block(run, &winner.code)) {
            merger->needs_block = true;
            break;
        }
        if (winner.code != SAME) winner = replay(merger, tree, winner, false);
    }
    tree[0] = winner;
    merger->out.size = filled;
    merger->records += records;
    merger->record_bytes += record_bytes;
}

long merger_advance(Merger *merger, size_t size) {
    if (merger_waiting_run(merger) >= 0) return merger_waiting_run(merger);
    if (merger->tree[0].code == ENDED) return MERGE_DONE;
    merge_records(merger, size, merger->output);
    if (!merger->needs_block) return MERGE_FULL;
    const Run *run = &merger->runs[merger->tree[0].run];
    merger->last_key.size = 0;
    buffer_add_slice(&merger->last_key, run->head.key);
    merger->out.failed |= merger->last_key.failed;
    return run->rest.size ? MERGE_MALFORMED : merger_waiting_run(merger);
}

void merger_free(Merger *merger) {
    free(merger->runs);
    free(merger->tree);
    buffer_free(&merger->last_key);
    buffer_free(&merger->out);
}
