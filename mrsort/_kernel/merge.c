/* The k-way heap is a tournament tree. Each inner node remembers who lost there, so replacing the
 * winner takes one match on each level, half of what a binary heap needs. Matches are between key
 * windows, and look at the keys only on a draw. A record whose key equals the one before it in its
 * run wins again without a match. */
#include "merge.h"

#define ENDED UINT64_MAX /* above every window, since a window's last byte is at most 8 */
#define VACANT SIZE_MAX

bool merger_open(Merger *merger, size_t count) {
    *merger = (Merger){.count = count};
    merger->runs = calloc(count + 1, sizeof *merger->runs);
    merger->tree = malloc((count + 1) * sizeof *merger->tree);
    if (!merger->runs || !merger->tree) return false;
    for (size_t node = 0; node <= count; node++) merger->tree[node] = (Contender){ENDED, VACANT};
    return true;
}

static inline bool wins_draw(const Run *runs, Contender a, Contender b) {
    int order = 0;
    if (a.window != ENDED && window_goes_on(a.window))
        order = slice_compare(runs[a.run].head.key, runs[b.run].head.key);
    return order ? order < 0 : a.run < b.run;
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
        bool upset = other.window < winner.window;
        if (other.window == winner.window) upset = wins_draw(merger->runs, other, winner);
        /* On random keys a branch here is mispredicted half the time. */
        uint64_t windows = (other.window ^ winner.window) & -(uint64_t)upset;
        size_t runs = (other.run ^ winner.run) & -(size_t)upset;
        tree[node] = (Contender){other.window ^ windows, other.run ^ runs};
        winner = (Contender){winner.window ^ windows, winner.run ^ runs};
    }
    tree[0] = winner;
}

static inline uint64_t head_window(const Run *run) {
    return key_window(run->head.key, run->rest.data + run->rest.size);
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
    play(merger, (Contender){has_record ? head_window(run) : ENDED, index}, true);
    merger->started += merger->started < merger->count;
    merger->hungry = false;
    return has_record || !block.size;
}

long merger_advance(Merger *merger, size_t size) {
    while (merger_hungry_run(merger) < 0) {
        Contender winner = merger->tree[0];
        if (winner.window == ENDED) return MERGE_DONE;
        if (merger->out.size >= size || merger->out.failed) return MERGE_FULL;
        Run *run = &merger->runs[winner.run];
        Slice key = run->head.key;
        buffer_add_slice(&merger->out, run->head.whole);
        if (!record_next(&run->rest, &run->head)) {
            merger->hungry = true;
            if (run->rest.size) return MERGE_MALFORMED;
            break;
        }
        /* There are more runs than the processor's own prefetcher can follow. */
        __builtin_prefetch(run->rest.data + LESSER(run->rest.size, 64));
        __builtin_prefetch(run->rest.data + LESSER(run->rest.size, 128));
        uint64_t window = head_window(run);
        if (window != winner.window || (window_goes_on(window) && !slice_equal(key, run->head.key)))
            play(merger, (Contender){window, winner.run}, false);
    }
    return merger_hungry_run(merger);
}

void merger_free(Merger *merger) {
    free(merger->runs);
    free(merger->tree);
    buffer_free(&merger->out);
}
