/* Brings text to the form in which it is compared. */
#pragma once

#include "cell.h"

/* Calls into Python. Each callback takes UTF-8 text, and gives bytes. */
typedef enum {
    CALLBACK_CHARACTERS, /* the 256 Characters of the page that this character is on */
    CALLBACK_NORMAL_FORM,
    CALLBACK_COLLATION_KEY,
} CallbackKind;

typedef struct {
    void (*call)(void *context, CallbackKind kind, Slice text, Buffer *out);
    void *context;
} Callbacks;

enum { UNSTABLE = 255 };

typedef struct {
    uint8_t combining; /* its combining class, or UNSTABLE if NFC may change it */
    uint8_t size;      /* of `folded`: 0 if folding leaves it as it is, or UNSTABLE */
    uint8_t folded[6];
} Character;

bool is_utf8(Slice text);

/* NFC, of the folded text if `fold`. Invalid UTF-8 stays. The result may lie in `spare`. */
Slice normal_form(Slice text, bool fold, const Callbacks *callbacks, Buffer *spare);

/* Puts each run of digits in the order of its value, by writing its length first. */
Slice natural_form(Slice text, Buffer *spare);

/* As `sort -f` compares in the C locale. */
Slice upper_case_form(Slice text, Buffer *spare);
