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

/* For the head of `run`, which has `shared` bytes in common with a key that is not above it. */
ALWAYS_INLINE uint64_t code_of(const Run *run, size_t shared) {
    size_t steps = shared / STEP;
    if (shared == run->head.key.size) return SAME;
    if (steps >= MAX_STEPS) return FAR;
    Slice rest = slice_from(run->head.key, steps * STEP);
    uint64_t bytes = key_window(rest, run->rest.data + run->rest.size) >> 8;
    return (uint64_t)(MAX_STEPS - steps) << 59 | bytes << 3 | MIN(rest.size, STEP);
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

bool merger_open(Merger *merger, size_t count) {
    *merger = (Merger){.count = count};
    merger->runs = calloc(count + 1, sizeof *merger->runs);
    merger->tree = malloc((count + 1) * sizeof *merger->tree);
    if (!merger->runs || !merger->tree) return false;
    for (size_t node = 0; node <= count; node++) merger->tree[node] = (Contender){ENDED, VACANT};
    return true;
}

/* Plays the matches from a run's leaf up to the root. While the tree is filling, a contender waits
 * at the first vacant node. */
ALWAYS_INLINE void replay(Merger *merger, uint64_t code, size_t run, bool filling) {
    Contender *tree = merger->tree;
    size_t node = (run + merger->count) / 2;
    for (; node && !(filling && tree[node].run == VACANT); node /= 2) {
        uint64_t others_code = tree[node].code;
        size_t other = tree[node].run;
        bool other_wins = others_code < code;
        tree[node].code = other_wins ? code : others_code;
        if (__builtin_expect(others_code == code, 0)) {
            Tiebreak tie = break_tie(merger->runs, code, other, run);
            tree[node].code = tie.losers_code;
            other_wins = tie.a_wins;
        }
        /* A swap by mask, since on random keys a branch is mispredicted half the time. */
        size_t swap = (other ^ run) & -(size_t)other_wins;
        tree[node].run = other ^ swap;
        run ^= swap;
        code = MIN(others_code, code);
    }
    tree[node].code = code;
    tree[node].run = run;
}

/* For the head of `run`, against the key that was before it in the same block. Most differ in the
 * first step, and then the exact offset is not needed. */
ALWAYS_INLINE uint64_t code_after(const Run *run, Slice last_key) {
    const uint8_t *limit = run->rest.data + run->rest.size;
    uint64_t differing = key_window(run->head.key, limit) ^ key_window(last_key, limit);
    if (differing >> 8) return code_of(run, 0);
    return code_of(run, shared_size(run->head.key, last_key, 0));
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
    replay(merger, code, index, true);
    if (merger->started < merger->count) merger->started++;
    merger->needs_block = false;
    return has_record || !block.size;
}

long merger_advance(Merger *merger, size_t size) {
    while (merger_waiting_run(merger) < 0) {
        Contender winner = merger->tree[0];
        if (winner.code == ENDED) return MERGE_DONE;
        if (merger->out.size >= size || merger->out.failed) return MERGE_FULL;
        Run *run = &merger->runs[winner.run];
        Slice key = run->head.key;
        buffer_add_slice(&merger->out, merger->values_only ? run->head.value : run->head.whole);
        merger->records++;
        merger->record_bytes += run->head.whole.size;
        if (!record_next(&run->rest, &run->head)) {
            merger->needs_block = true;
            merger->last_key.size = 0;
            buffer_add_slice(&merger->last_key, key);
            merger->out.failed |= merger->last_key.failed;
            if (run->rest.size) return MERGE_MALFORMED;
            break;
        }
        /* There are more runs than the processor's own prefetcher can follow. */
        __builtin_prefetch(run->rest.data + MIN(run->rest.size, 64));
        __builtin_prefetch(run->rest.data + MIN(run->rest.size, 128));
        uint64_t code = code_after(run, key);
        if (code != SAME) replay(merger, code, winner.run, false);
    }
    return merger_waiting_run(merger);
}

void merger_free(Merger *merger) {
    free(merger->runs);
    free(merger->tree);
    buffer_free(&merger->last_key);
    buffer_free(&merger->out);
}
