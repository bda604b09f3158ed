/* A set of texts that knows each one's place in its list: for `--null` and `order=`. */
#ifndef MRSORT_WORDS_H
#define MRSORT_WORDS_H

#include "cell.h"

typedef struct {
    Slice text;   /* borrowed */
    size_t place; /* from 1. An empty slot has 0 */
} Word;

/* Open addressing, and at most half full. */
typedef struct {
    Word *slots;
    size_t mask;
} Words;

ALWAYS_INLINE uint64_t mix(uint64_t word) { return (word ^ word >> 29) * 0x9e3779b97f4a7c15; }

/* Its high bits are the good ones. For up to eight bytes, it is `mix` of them. */
ALWAYS_INLINE uint64_t hash_text(Slice text) {
    uint64_t hash = mix(first_word(text));
    for (size_t at = 8; at < text.size; at += 8)
        hash = mix(hash + get_word(text.data + MIN(at, text.size - 8)));
    return hash;
}

static inline bool words_reserve(Words *words, size_t count) {
    if (!count) return true;
    for (words->mask = 15; words->mask < 2 * count;) words->mask = 2 * words->mask + 1;
    return (words->slots = calloc(words->mask + 1, sizeof *words->slots));
}

static inline Word *words_slot(const Words *words, Slice text) {
    for (size_t at = (size_t)(hash_text(text) >> 32);; at++) {
        Word *slot = &words->slots[at & words->mask];
        if (!slot->place || slice_equal(slot->text, text)) return slot;
    }
}

/* A text that is there already keeps its place. */
static inline void words_add(Words *words, Slice text, size_t place) {
    Word *slot = words_slot(words, text);
    if (!slot->place) *slot = (Word){text, place};
}

/* Its place, or 0. */
static inline size_t words_find(const Words *words, Slice text) {
    return words->slots ? words_slot(words, text)->place : 0;
}

#endif
