/* A set of texts that knows each one's rank in its list: for `--null` and `order=`. */
#pragma once

#include "cell.h"

typedef struct {
    Slice text;  /* borrowed */
    size_t rank; /* from 1. An empty slot has 0 */
} TextSlot;

/* Open addressing, and at most half full. */
typedef struct {
    TextSlot *slots;
    size_t mask;
} TextSet;

ALWAYS_INLINE uint64_t mix(uint64_t word) { return (word ^ word >> 29) * 0x9e3779b97f4a7c15; }

/* Its high bits are the good ones. For up to eight bytes, it is `mix` of them. */
ALWAYS_INLINE uint64_t hash_text(Slice text) {
    uint64_t hash = mix(first_word(text));
    for (size_t at = 8; at < text.size; at += 8)
        hash = mix(hash + get_le64(text.data + MIN(at, text.size - 8)));
    return hash;
}

/* The same, for text that is not empty and may be read past its end. */
ALWAYS_INLINE uint64_t hash_padded(Slice text) {
    return text.size > 8 ? hash_text(text) : mix(get_le64(text.data) & low_bytes(text.size));
}

static inline bool text_set_reserve(TextSet *set, size_t count) {
    if (!count) return true;
    set->mask = 15;
    while (set->mask < 2 * count) set->mask = 2 * set->mask + 1;
    set->slots = calloc(set->mask + 1, sizeof *set->slots);
    return set->slots != NULL;
}

static inline TextSlot *text_set_slot(const TextSet *set, Slice text) {
    for (size_t at = (size_t)(hash_text(text) >> 32);; at++) {
        TextSlot *slot = &set->slots[at & set->mask];
        if (!slot->rank || slice_equal(slot->text, text)) return slot;
    }
}

/* A text that is there already keeps its rank. */
static inline void text_set_add(TextSet *set, Slice text, size_t rank) {
    TextSlot *slot = text_set_slot(set, text);
    if (!slot->rank) *slot = (TextSlot){text, rank};
}

/* Its rank, or 0. */
static inline size_t text_set_find(const TextSet *set, Slice text) {
    return set->slots ? text_set_slot(set, text)->rank : 0;
}
