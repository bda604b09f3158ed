#include "number.h"

static const char SYMBOLS[][4] = {"€", "¢", "£", "¥", "₩", "₪", "₫", "₱",
                                  "₴", "₹", "₺", "₽", "฿", "원", "円", "元"};
static const char CODES[][4] = {"USD", "EUR", "GBP", "JPY", "CHF", "CNY", "KRW",
                                "INR", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK",
                                "PLN", "CZK", "BRL", "MXN", "zł",  "Kč"};
static const char UNITS[] = "kmgtpezy";

/* What stands around the digits. */
typedef struct {
    uint8_t sign; /* the last of + - ( ) */
    bool percent, symbol, code, euro;
} Affixes;

static inline bool take_wide_minus(Slice *text) {
    return take_word(text, "\u2212") || take_word(text, "\u2013") || take_word(text, "\u2012");
}

static inline bool take_exponent(Slice *text, int64_t *exponent) {
    Slice rest = *text;
    if (!take_word(&rest, "e")) return false;
    bool negative = take_wide_minus(&rest) || take_minus(&rest);
    Slice digits = take_digits(&rest);
    if (!digits.size || digits.size > 17) return false;
    *exponent = negative ? -append_digits(0, digits) : append_digits(0, digits);
    *text = rest;
    return true;
}

static inline bool take_decimal(Slice *text, Number *number) {
    number->whole = take_digits(text);
    number->fraction = take_byte(text, '.') ? take_digits(text) : (Slice){text->data, 0};
    return number->whole.size || number->fraction.size;
}

bool parse_number(Slice text, Number *number) {
    *number = (Number){.negative = take_minus(&text)};
    if (!take_decimal(&text, number)) return false;
    take_exponent(&text, &number->exponent);
    return !text.size;
}

static inline bool take_currency(Slice *text, Affixes *found) {
    size_t size = 0;
    while (size < MIN(text->size, 2) && (uint8_t)(text->data[size] - 'A') < 26) size++;
    uint32_t word = (uint32_t)first_word(*text) & (text->data[0] == 0xc2 ? 0xffff : 0xffffff);
    if (size < text->size && text->data[size] == '$') {
        found->symbol = true;
        size++;
    } else if (text->data[0] >= 0x80) {
        int symbol = find_name(SYMBOLS, sizeof SYMBOLS / 4, word);
        if (!symbol) return false;
        found->symbol = true;
        found->euro |= symbol == 1;
        size = text->data[0] == 0xc2 ? 2 : 3;
    } else if ((word & 0xffff) == ('k' | 'r' << 8)) {
        found->code = true;
        size = word >> 16 == '.' ? 3 : 2;
    } else {
        if (!find_name(CODES, sizeof CODES / 4, word)) return false;
        found->code = true;
        size = 3;
    }
    slice_skip(text, size);
    return true;
}

/* Beside a currency sign, typesetters' spaces and a cell's line break count as spaces too. */
static inline bool take_gap(Slice *text) {
    if (take_space(text) || take_byte(text, '\n')) return true;
    if (text->size < 3 || memcmp(text->data, "\u2000", 2) || (uint8_t)(text->data[2] - 0x80) > 10)
        return false;
    slice_skip(text, 3);
    return true;
}

/* Stops at what is no affix, or is one too many. */
static void take_affixes(Slice *text, Affixes *found, bool leading) {
    while (text->size && !is_digit(text->data[0])) {
        uint8_t byte = text->data[0];
        if (byte == '-' || byte == '(' || byte == ')' || (byte == '+' && leading)) {
            if (found->sign != (byte == ')' ? '(' : 0)) return;
            found->sign = byte;
            slice_skip(text, 1);
        } else if (byte == '$') { /* the commonest, spared the search */
            found->symbol = true;
            slice_skip(text, 1);
        } else if (!found->percent && take_byte(text, '%')) {
            found->percent = true;
        } else if (!found->sign && take_wide_minus(text)) {
            found->sign = '-';
        } else if (!take_gap(text) && !take_currency(text, found)) {
            return;
        }
    }
}

/* The size of what may separate thousands here, or 0. */
static inline size_t group_mark_size(Slice text) {
    uint8_t byte = peek(text);
    if (byte < 0x80) return byte == ',' || byte == '.' || byte == ' ' || byte == '\'' ? 1 : 0;
    if (take_word(&text, "\u00a0")) return 2;
    if (take_word(&text, "\u2009") || take_word(&text, "\u202f")) return 3;
    return take_word(&text, "\u2019") ? 3 : 0;
}

/* Takes the groups of three digits that follow `whole`, or of two as in 12,34,567, and makes
 * `whole` all of them. Returns how many they were. */
static inline size_t take_digit_groups(Slice *text, Slice *whole, Buffer *spare) {
    Slice rest = *text, mark = {text->data, group_mark_size(*text)};
    if (!mark.size || whole->size - 1 > 2 || whole->data[0] == '0') return 0;
    /* Most decimal marks are recognized by the byte that would follow a group of three. */
    size_t after = mark.size + 3;
    if (text->size < after || (text->size > after && is_digit(text->data[after]) &&
                               is_digit(text->data[after - 1])))
        return 0;
    spare->size = 0;
    uint8_t *digits = buffer_room(spare, whole->size + text->size);
    if (!digits) return 0;
    size_t size = 0, threes = 0, twos = 0;
    for (; size < whole->size; size++) digits[size] = whole->data[size];
    while (rest.size > mark.size && rest.data[0] == mark.data[0] &&
           is_digit(rest.data[mark.size]) &&
           (mark.size == 1 || !memcmp(rest.data, mark.data, mark.size))) {
        size_t start = size;
        for (slice_skip(&rest, mark.size); is_digit(peek(rest)); slice_skip(&rest, 1))
            digits[size++] = rest.data[0];
        if (size - start == 3) threes++;
        else if (size - start == 2 && !threes) twos++;
        else return 0;
    }
    if (twos ? threes != 1 || mark.data[0] != ',' || whole->size > 2 : !threes) return 0;
    *whole = (Slice){digits, size};
    *text = rest;
    return threes + twos;
}

/* The dashes in `100,-` and `20.--` are not a sign. */
static inline bool take_dashes_for_cents(Slice *text) {
    const size_t size = text->size;
    while (take_byte(text, '-') || take_wide_minus(text) || take_word(text, "\u2014")) continue;
    return text->size != size;
}

FLATTEN bool parse_amount(Slice text, Amount *amount, Buffer *spare) {
    Number *number = &amount->number;
    Affixes affixes = {0};
    const Slice cell = text;
    *amount = (Amount){0};
    if (!is_digit(peek(text))) take_affixes(&text, &affixes, true);
    size_t sign_size = peek(cell) == '-' || peek(cell) == '+' ? 1 : 0;
    bool bare = text.size + sign_size == cell.size;

    number->whole = take_digits(&text);
    uint8_t group_mark = peek(text);
    size_t groups = take_digit_groups(&text, &number->whole, spare);
    uint8_t mark = peek(text);
    bool dashed = false;
    if ((mark == '.' || mark == ',') && !(groups && mark == group_mark)) {
        slice_skip(&text, 1);
        number->fraction = take_digits(&text);
        dashed = !number->fraction.size && take_dashes_for_cents(&text);
        amount->fits = mark == '.' ? FITS_POINT : FITS_COMMA;
    } else if (groups && (group_mark == '.' || group_mark == ',')) {
        amount->lone_mark = groups == 1 ? group_mark : 0;
        amount->fits = groups == 1         ? FITS_POINT | FITS_COMMA
                       : group_mark == '.' ? FITS_COMMA
                                           : FITS_POINT;
    }
    if (!number->whole.size && !number->fraction.size) return false;
    take_exponent(&text, &number->exponent);

    amount->plain = bare && !text.size && !dashed && (!groups || amount->lone_mark);
    if (text.size) take_affixes(&text, &affixes, false);
    number->negative = affixes.sign == '-' || affixes.sign == ')';
    number->exponent -= affixes.percent ? 2 : 0;
    amount->euro = affixes.euro;
    amount->unambiguous = affixes.symbol || affixes.percent ||
                           (number->fraction.size && (groups || affixes.code));
    return !text.size && affixes.sign != '(';
}

static inline int unit_of(uint8_t letter) {
    const char *found = memchr(UNITS, lower_case(letter), sizeof UNITS - 1);
    return found ? (int)(found - UNITS) + 1 : 0;
}

bool parse_size(Slice text, Amount *amount, Buffer *spare) {
    Slice digits = text;
    while (digits.size && is_letter(digits.data[digits.size - 1])) digits.size--;
    Slice suffix = slice_from(text, digits.size);
    int unit = suffix.size ? unit_of(suffix.data[0]) : 0;
    if (unit) {
        slice_skip(&suffix, 1);
        take_word(&suffix, "i");
    }
    if (take_word(&suffix, "b") && take_word(&suffix, "yte")) take_word(&suffix, "s");
    digits = trim(digits);
    uint8_t last = digits.size ? digits.data[digits.size - 1] : 0;
    if (suffix.size || !(is_digit(last) || last == '.')) return parse_amount(text, amount, spare);
    if (!parse_amount(digits, amount, spare)) return false;
    amount->unit = unit;
    return true;
}

bool parse_leading_number(Slice text, Amount *amount) {
    *amount = (Amount){.number.negative = take_byte(&text, '-')};
    if (!take_decimal(&text, &amount->number)) return false;
    uint8_t letter = peek(text);
    if (letter == 'k' || letter != lower_case(letter)) amount->unit = unit_of(letter);
    return true;
}

/* Writes backwards from `first`, and returns the new first digit, which may be a zero. */
static inline uint8_t *put_digits_before(uint8_t *first, uint64_t value) {
    for (; value; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--first = (uint8_t)('0' + pair % 10);
        *--first = (uint8_t)('0' + pair / 10);
    }
    return first;
}

void scale_number(Number *number, int unit, Buffer *spare) {
    enum { MAX_NEW_DIGITS = 28, MAX_UNITS_A_PASS = 5 }; /* so that the carry fits in 64 bits */
    size_t size = digit_count(number);
    spare->size = 0;
    uint8_t *room = buffer_room(spare, MAX_NEW_DIGITS + size);
    if (!room) return;
    uint8_t *first = room + MAX_NEW_DIGITS, *end = first + size;
    if (size + 3 * (size_t)unit <= 19) { /* which is nearly always, and fits in a word */
        first = put_digits_before(end, (uint64_t)coefficient(number) << 10 * unit);
        unit = 0;
    }
    for (size_t at = 0; unit && at < size; at++) first[at] = (uint8_t)('0' + digit_at(number, at));
    for (; unit > 0; unit -= MAX_UNITS_A_PASS) {
        uint64_t carry = 0;
        for (uint8_t *digit = end; digit-- > first; carry /= 10) {
            carry += (uint64_t)(*digit - '0') << 10 * MIN(unit, MAX_UNITS_A_PASS);
            *digit = (uint8_t)('0' + carry % 10);
        }
        first = put_digits_before(first, carry);
    }
    number->exponent = ten_power(number);
    number->whole = (Slice){first, (size_t)(end - first)};
    number->fraction.size = 0;
}
