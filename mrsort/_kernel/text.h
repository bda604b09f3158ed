/* Brings text to the form in which it is compared. */
#ifndef MRSORT_TEXT_H
#define MRSORT_TEXT_H

#include "cell.h"

/* What only Python knows. Each question is UTF-8 text, and each answer is bytes. */
typedef enum {
    ASK_CHARACTERS, /* the 256 Characters of the page that this character is on */
    ASK_NORMAL_FORM,
    ASK_COLLATION_KEY,
    QUESTION_COUNT,
} Question;

typedef struct {
    void (*ask)(void *context, Question question, Slice text, Buffer *answer);
    void *context;
} Helper;

enum { UNSTABLE = 255 };

typedef struct {
    uint8_t combining; /* its combining class, or UNSTABLE if NFC may change it */
    uint8_t size;      /* of `folded`: 0 if folding leaves it as it is, or UNSTABLE */
    uint8_t folded[6];
} Character;

bool is_ascii(Slice text);

/* NFC, of the folded text if `fold`. Bytes that are not UTF-8 stay. The result may lie in `spare`.
 */
Slice normal_form(Slice text, bool fold, const Helper *helper, Buffer *spare);

/* Puts each run of digits in the order of its value, by writing its length first. */
Slice natural_form(Slice text, Buffer *spare);

/* As `sort -f` compares in the C locale. */
Slice upper_case_form(Slice text, Buffer *spare);

#endif
