/* The k-way heap is a tournament tree. Each inner node remembers who lost there, so replacing the
 * winner takes one match on each level, half of what a binary heap needs.
 *
 * Matches are between offset-value codes, so a prefix that keys share is not compared again and
 * again. A key's code is relative to the key that last beat it: how far the two agree, in steps of
 * seven bytes, and then its own next seven. Every loser on the way up was beaten by the key that has
 * just left, so their codes can be compared, and the keys are read only on a draw. A record whose
 * key equals the one before it in its run wins again without a match. */
#include "merge.h"

#define ENDED UINT64_MAX
#define VACANT SIZE_MAX

/* The two lowest codes: no difference at all, and none within MOST_STEPS. */
enum { SAME, FAR, STEP = WINDOW_BYTES, MOST_STEPS = 30 };

/* For the head of `run`, which has `shared` bytes in common with a key that is not above it. */
ALWAYS_INLINE uint64_t code_of(const Run *run, size_t shared) {
    size_t steps = shared / STEP;
    if (shared == run->head.key.size) return SAME;
    if (steps >= MOST_STEPS) return FAR;
    Slice rest = slice_from(run->head.key, steps * STEP);
    uint64_t bytes = key_window(rest, run->rest.data + run->rest.size) >> 8;
    return (uint64_t)(MOST_STEPS - steps) << 59 | bytes << 3 | LESSER(rest.size, STEP);
}

/* Reads the keys, and gives the loser its code against the winner. True if `a` wins. */
static inline bool wins_draw(const Run *runs, Contender *a, Contender *b) {
    if (a->code == ENDED || a->code == SAME) return a->run < b->run;
    Slice first = runs[a->run].head.key, second = runs[b->run].head.key;
    size_t shared = shared_size(first, second, (MOST_STEPS - (a->code >> 59)) * STEP);
    int next_a = shared < first.size ? first.data[shared] : -1;
    int next_b = shared < second.size ? second.data[shared] : -1;
    bool wins = next_a == next_b ? a->run < b->run : next_a < next_b;
    Contender *loser = wins ? b : a;
    loser->code = code_of(&runs[loser->run], shared);
    return wins;
}

bool merger_open(Merger *merger, size_t count) {
    *merger = (Merger){.count = count};
    merger->runs = calloc(count + 1, sizeof *merger->runs);
    merger->tree = malloc((count + 1) * sizeof *merger->tree);
    if (!merger->runs || !merger->tree) return false;
    for (size_t node = 0; node <= count; node++) merger->tree[node] = (Contender){ENDED, VACANT};
    return true;
}

/* While the tree is filling, a contender waits at the first vacant node. */
ALWAYS_INLINE void play(Merger *merger, Contender winner, bool filling) {
    Contender *tree = merger->tree;
    for (size_t node = (winner.run + merger->count) / 2; node; node /= 2) {
        Contender other = tree[node];
        if (filling && other.run == VACANT) {
            tree[node] = winner;
            return;
        }
        bool upset = other.code < winner.code;
        if (other.code == winner.code) upset = wins_draw(merger->runs, &other, &winner);
        /* On random keys a branch here is mispredicted half the time. */
        uint64_t codes = (other.code ^ winner.code) & -(uint64_t)upset;
        size_t runs = (other.run ^ winner.run) & -(size_t)upset;
        tree[node] = (Contender){other.code ^ codes, other.run ^ runs};
        winner = (Contender){winner.code ^ codes, winner.run ^ runs};
    }
    tree[0] = winner;
}

ALWAYS_INLINE uint64_t code_after(const Run *run, Slice last_key) {
    return code_of(run, shared_size(run->head.key, last_key, 0));
}

long merger_hungry_run(const Merger *merger) {
    if (merger->started < merger->count) return (long)merger->started;
    return merger->hungry ? (long)merger->tree[0].run : -1;
}

bool merger_feed(Merger *merger, Slice block) {
    size_t index = (size_t)merger_hungry_run(merger);
    Run *run = &merger->runs[index];
    run->rest = block;
    bool has_record = record_next(&run->rest, &run->head);
    uint64_t code = has_record ? code_after(run, buffer_slice(&merger->last_key)) : ENDED;
    play(merger, (Contender){code, index}, true);
    merger->started += merger->started < merger->count;
    merger->hungry = false;
    return has_record || !block.size;
}

long merger_advance(Merger *merger, size_t size) {
    while (merger_hungry_run(merger) < 0) {
        Contender winner = merger->tree[0];
        if (winner.code == ENDED) return MERGE_DONE;
        if (merger->out.size >= size || merger->out.failed) return MERGE_FULL;
        Run *run = &merger->runs[winner.run];
        Slice key = run->head.key;
        buffer_add_slice(&merger->out, merger->values_only ? run->head.value : run->head.whole);
        merger->records++;
        merger->record_bytes += run->head.whole.size;
        if (!record_next(&run->rest, &run->head)) {
            merger->hungry = true;
            merger->last_key.size = 0;
            buffer_add_slice(&merger->last_key, key);
            merger->out.failed |= merger->last_key.failed;
            if (run->rest.size) return MERGE_MALFORMED;
            break;
        }
        /* There are more runs than the processor's own prefetcher can follow. */
        __builtin_prefetch(run->rest.data + LESSER(run->rest.size, 64));
        __builtin_prefetch(run->rest.data + LESSER(run->rest.size, 128));
        winner.code = code_after(run, key);
        if (winner.code != SAME) play(merger, winner, false);
    }
    return merger_hungry_run(merger);
}

void merger_free(Merger *merger) {
    free(merger->runs);
    free(merger->tree);
    buffer_free(&merger->last_key);
    buffer_free(&merger->out);
}
