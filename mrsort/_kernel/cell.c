#include "cell.h"

#include "json.h"

/* MySQL and PostgreSQL write control characters as C does. */
static inline uint8_t escaped_byte(uint8_t byte, uint8_t escape) {
    static const char letters[] = "0bfnrtvZ", controls[] = "\0\b\f\n\r\t\v\x1a";
    const char *letter = escape == '\\' ? memchr(letters, byte, sizeof letters - 1) : NULL;
    return letter ? (uint8_t)controls[letter - letters] : byte;
}

/* `doubled` is the quote within quotes, and otherwise 0. */
static void add_text(Buffer *out, Slice text, uint8_t escape, uint8_t doubled) {
    uint8_t *const start = buffer_room(out, text.size), *end = start;
    for (size_t at = 0; start && at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (byte && at + 1 < text.size) {
            if (byte == escape) byte = escaped_byte(text.data[++at], escape);
            else if (byte == doubled) at++;
        }
        *end++ = byte;
    }
    out->size += (size_t)(end - start);
}

/* `\N` alone is a database's NULL. It stays, to be read as a marker. */
static Slice unescape(Slice cell, uint8_t escape, Buffer *spare) {
    if (!escape || !slice_holds(cell, escape)) return cell;
    if (cell.size == 2 && !memcmp(cell.data, "\\N", 2)) return cell;
    add_text(spare, cell, escape, 0);
    return buffer_slice(spare);
}

Slice cell_text(Slice span, const Dialect *dialect, Buffer *spare) {
    if (dialect->is_json) return peek(span) == '"' ? json_string_text(span, spare) : span;
    const uint8_t quote = dialect->quote, escape = dialect->escape;
    const Slice cell = dialect->blanks ? without_blanks(span, dialect) : span;
    Slice rest = cell;
    spare->size = 0;
    while (dialect->spaced_quotes && take_byte(&rest, ' ')) continue;
    const bool must_end_cell = dialect->blanks || rest.size < cell.size;
    if (!quote || !take_byte(&rest, quote)) return unescape(cell, escape, spare);
    if (!escape && slice_find(rest, quote) + 1 == rest.size)
        return (Slice){rest.data, rest.size - 1};

    const Slice quoted = {rest.data, closing_quote(rest, dialect)};
    if (quoted.size == rest.size) return unescape(cell, escape, spare);
    Slice after = slice_from(rest, quoted.size + 1);
    while (must_end_cell && take_byte(&after, ' ')) continue;
    if (must_end_cell && after.size) return unescape(cell, escape, spare);
    add_text(spare, quoted, escape, quote);
    add_text(spare, after, escape, 0);
    return buffer_slice(spare);
}

static inline bool is_wide_space(const uint8_t *at, size_t size) {
    if (size == 2) return !memcmp(at, "\u00a0", 2);
    return !memcmp(at, "\u2009", 3) || !memcmp(at, "\u202f", 3) || !memcmp(at, "\u3000", 3);
}

size_t leading_wide_space(Slice text) {
    size_t size = text.data[0] == 0xc2 ? 2 : 3;
    return text.size >= size && is_wide_space(text.data, size) ? size : 0;
}

size_t trailing_wide_space(Slice text) {
    size_t size = text.data[text.size - 1] == 0xa0 ? 2 : 3;
    return text.size >= size && is_wide_space(text.data + text.size - size, size) ? size : 0;
}
