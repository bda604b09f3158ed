/* Drives a target with seeded input, where there is no libFuzzer: as under qemu. */
#include "record.h"
#include "target.h"

static const char *const PIECES[] = {
    "\"", "\"\"", ",", ",", "\n", "\r", "\t", " ", "-", ".", "e", "0", "1", "79", "NA", "\xc3\xa9",
    "2024-02-29", "T12:30", "a prefix that many keys share", "\n", "/", ":", "12", "234", "$", "%",
    "(", ")", "K", "\xe2\x82\xac", "\xc2\xa0", "\xcc\x81", "\xf0\x9f", "Mar", "Mon ", " PM",
    "+0100", "inf", "3/2/", "2 Mar ", "[", "n", "/a", "ull", "inity",
};

static size_t below(size_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(state >> 33) % limit;
}

/* Dense in all that some dialect gives a meaning to. */
static Slice some_punctuation(Buffer *text) {
    static const char *const marks[] = {
        "\"", "\"", ",", ",", "\n", "\n", "\r\n", "\r", "\t", " ", " ", ", \"", "\\", "::", ":",
        "/", "\n#", "\n-.", "\n1,0\n", "1", "ab", "\xef\xbb\xbf",
    };
    text->size = 0;
    for (int byte = 0; byte < 3; byte++) buffer_add_byte(text, (uint8_t)below(256));
    for (size_t left = below(150); left--;) {
        const char *mark = marks[below(sizeof marks / sizeof *marks)];
        buffer_add(text, mark, strlen(mark));
    }
    return buffer_slice(text);
}

static Slice some_text(Buffer *text, size_t max_pieces) {
    text->size = 0;
    for (size_t left = below(max_pieces); left--;) {
        const char *piece = PIECES[below(sizeof PIECES / sizeof *PIECES)];
        buffer_add(text, piece, strlen(piece));
    }
    return buffer_slice(text);
}

/* Of any length, and with many zeros, since those at either end are dropped. */
static Slice two_numbers(Buffer *text) {
    text->size = 0;
    for (int part = 0; part < 4; part++) {
        if (part % 2 ? below(2) : !below(3)) buffer_add_byte(text, part % 2 ? '.' : '-');
        for (size_t left = below(below(4) ? 7 : 26), digits = below(3) ? 10 : 2; left--;)
            buffer_add_byte(text, (uint8_t)('0' + below(digits) * below(2)));
        if (part == 1) buffer_add_byte(text, '\n');
    }
    return buffer_slice(text);
}

int main(void) {
    Buffer text = {0}, block = {0};
    for (int round = 0; round < 20000; round++) {
        Slice data = some_text(&text, round % 2 ? 200 : 8);
        LLVMFuzzerTestOneInput(data.data, data.size);
        data = some_punctuation(&text);
        LLVMFuzzerTestOneInput(data.data, data.size);
        data = two_numbers(&text);
        LLVMFuzzerTestOneInput(data.data, data.size);
        block.size = 0;
        for (size_t left = below(60); left--;) {
            Slice key = some_text(&text, 4);
            record_add(&block, below(key.size + 1), key, slice_from(key, below(key.size + 1)));
        }
        LLVMFuzzerTestOneInput(buffer_slice(&block).data, block.size);
    }
    buffer_free(&text);
    buffer_free(&block);
}
