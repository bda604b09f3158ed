/* Cell readers such as Python would make. */
#include "key.h"
#include "target.h"

enum { UNTYPED = READ_NUMBERS | READ_DATES | READ_TIMES };

/* Texts come back as they went. A page has characters of every sort that text.c knows. */
static void fake_python(void *context, CallbackKind kind, Slice text, Buffer *out) {
    (void)context;
    if (kind != CALLBACK_CHARACTERS) {
        buffer_add_slice(out, text);
        return;
    }
    static const Character sorts[] = {
        {0, 0, ""}, {0, 2, "ss"}, {0, 6, "longer"}, {0, UNSTABLE, ""}, {220, 0, ""}, {230, 0, ""},
        {UNSTABLE, 0, ""},
    };
    for (size_t at = 0; at < 256; at++)
        buffer_add(out, &sorts[at % (sizeof sorts / sizeof *sorts)], sizeof *sorts);
}

/* A cell is read under `convention` if it fits that. If not, it is text to an untyped reader. */
static CellReader reader_of(FieldType type, unsigned flags, unsigned convention) {
    CellReader reader = {.type = type, .flags = flags, .callbacks = {fake_python, NULL}};
    const uint8_t unread = is_untyped(&reader) || flags & READ_LEADING ? ACTION_TEXT : ACTION_BAD;
    for (unsigned cell_class = 0; cell_class < 256; cell_class++) {
        unsigned kind = cell_class & KIND_MASK, fits = cell_class & (kind < KIND_TIME ? 3 : 7);
        uint8_t action = fits >> convention & 1 ? (uint8_t)(ACTION_VALUE + convention) : unread;
        if (!fits)
            action = cell_class == (KIND_FORMATTED | WEAK) ? ACTION_UNFORMATTED : ACTION_VALUE;
        reader.actions[cell_class] = kind < KIND_WORD    ? ACTION_MISSING
                                     : kind == KIND_WORD ? unread
                                                         : action;
    }
    return reader;
}
