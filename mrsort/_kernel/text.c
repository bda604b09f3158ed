/* Nearly all text is in NFC already, and folds one character at a time. A table says so for each
 * character, and Python fills a page of it when one is first met. Python takes the other texts. */
#include "text.h"

#include <stdatomic.h>

enum { PAGE_LENGTH = 256, PAGE_COUNT = 0x110000 / PAGE_LENGTH };

static const Character *_Atomic pages[PAGE_COUNT];

static inline bool is_ascii(Slice text) {
    uint64_t bits = first_word(text);
    for (size_t at = 8; at < text.size; at += 8)
        bits |= get_le64(text.data + MIN(at, text.size - 8));
    return !(bits & EACH_BYTE(0x80));
}

/* The size of the character that is not ASCII at the start, or 0 if that is not valid UTF-8. */
static inline size_t decode(Slice text, uint32_t *point) {
    if (text.data[0] < 0xe0) { /* most alphabets, which are spared the loop */
        if (text.data[0] < 0xc2 || text.size < 2 || text.data[1] >> 6 != 2) return 0;
        *point = (text.data[0] & 0x1fu) << 6 | (text.data[1] & 0x3f);
        return 2;
    }
    size_t size = text.data[0] < 0xf0 ? 3 : 4;
    if (text.data[0] > 0xf4 || text.size < size) return 0;
    *point = text.data[0] & (0x7fu >> size);
    for (size_t at = 1; at < size; at++) {
        if (text.data[at] >> 6 != 2) return 0;
        *point = *point << 6 | (text.data[at] & 0x3f);
    }
    uint32_t min_point = size == 3 ? 0x800 : 0x10000;
    return *point < min_point || *point > 0x10ffff || *point >> 11 == 0xd800 >> 11 ? 0 : size;
}

bool is_utf8(Slice text) {
    uint32_t point;
    for (size_t at = 0, size; at < text.size; at += size) {
        while (at + 8 < text.size && !(get_le64(text.data + at) & EACH_BYTE(0x80))) at += 8;
        size = text.data[at] < 0x80 ? 1 : decode(slice_from(text, at), &point);
        if (!size) return false;
    }
    return true;
}

static bool load_page(uint32_t point, Slice character, const Callbacks *callbacks) {
    Buffer page = {0};
    callbacks->call(callbacks->context, CALLBACK_CHARACTERS, character, &page);
    const Character *none = NULL; /* unless another thread has loaded it meanwhile */
    if (page.size != PAGE_LENGTH * sizeof(Character) ||
        !atomic_compare_exchange_strong(&pages[point / PAGE_LENGTH], &none, (void *)page.data))
        buffer_free(&page);
    return pages[point / PAGE_LENGTH];
}

/* Unicode's quick check. With `folded`, it writes the folded text too. False defers to Python. */
ALWAYS_INLINE bool is_stable(Slice text, const Callbacks *callbacks, Buffer *folded) {
    uint8_t *out = folded ? buffer_room(folded, 3 * text.size + 8) : NULL;
    if (folded && !out) return false;
    for (unsigned previous = 0; text.size;) { /* the combining class of the character before */
        uint32_t point;
        size_t size = text.data[0] < 0x80 ? 0 : decode(text, &point);
        if (!size) {
            if (folded) *out++ = lower_case(text.data[0]);
            slice_skip(&text, 1);
            previous = 0;
            continue;
        }
        if (!pages[point / PAGE_LENGTH] && !load_page(point, (Slice){text.data, size}, callbacks))
            return false;
        const Character *character = &pages[point / PAGE_LENGTH][point % PAGE_LENGTH];
        if (character->combining == UNSTABLE ||
            (character->combining && character->combining < previous))
            return false;
        previous = character->combining;
        if (folded && character->size) {
            if (character->size > sizeof character->folded) return false;
            memcpy(out, character->folded, sizeof character->folded);
            out += character->size;
            previous = UNSTABLE; /* it may end in a mark, which another could have to go before */
        } else if (folded) {
            memcpy(out, text.data, 2); /* two that overlap, for any size from 2 to 4 */
            memcpy(out + size - 2, text.data + size - 2, 2);
            out += size;
        }
        slice_skip(&text, size);
    }
    if (folded) folded->size = (size_t)(out - folded->data);
    return true;
}

Slice normal_form(Slice text, bool fold, const Callbacks *callbacks, Buffer *spare) {
    if (!fold && (is_ascii(text) || is_stable(text, callbacks, NULL))) return text;
    spare->size = 0;
    if (!fold || !is_stable(text, callbacks, spare))
        callbacks->call(callbacks->context, CALLBACK_NORMAL_FORM, text, spare);
    return buffer_slice(spare);
}

/* The length is a digit, so a run keeps its order among other characters. From 9 on, it is a 9,
 * the number of bytes that the length takes, and those. The digits follow, two to a byte. */
Slice natural_form(Slice text, Buffer *spare) {
    spare->size = 0;
    uint8_t *out = buffer_room(spare, 2 * text.size + 24);
    if (!out) return buffer_slice(spare);
    while (text.size) {
        if (!is_digit(text.data[0])) {
            *out++ = text.data[0];
            slice_skip(&text, 1);
            continue;
        }
        while (take_byte(&text, '0')) continue;
        Slice digits = take_digits(&text);
        *out++ = (uint8_t)('0' + MIN(digits.size, 9));
        if (digits.size >= 9) {
            size_t size = 1;
            while (digits.size >> 8 * size) size++;
            *out++ = (uint8_t)size;
            out = put_big_endian(out, digits.size, (int)size);
        }
        for (; digits.size >= 2; slice_skip(&digits, 2))
            *out++ = (uint8_t)(10 * (digits.data[0] - '0') + digits.data[1]);
        if (digits.size) *out++ = digits.data[0];
    }
    spare->size = (size_t)(out - spare->data);
    return buffer_slice(spare);
}

Slice upper_case_form(Slice text, Buffer *spare) {
    spare->size = 0;
    uint8_t *out = buffer_room(spare, text.size);
    if (!out) return buffer_slice(spare);
    for (size_t at = 0; at < text.size; at++)
        out[at] = (uint8_t)(text.data[at] - 'a') < 26 ? text.data[at] ^ 0x20 : text.data[at];
    spare->size = text.size;
    return buffer_slice(spare);
}
