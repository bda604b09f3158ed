#include "reader.h"

static inline bool has_digit(Slice text) {
    for (size_t at = 0; at < text.size; at += 8) {
        uint64_t word = first_word(slice_from(text, at)) ^ EACH_BYTE('0');
        if (~((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x76)) & ~word & EACH_BYTE(0x80))
            return true;
    }
    return false;
}

static uint8_t classify_word(Slice text, Value *value) {
    static const char markers[][4] = {"NA", "N/A", "NULL", "NAN", "\\N"};
    uint8_t initial = lower_case(text.data[0]);
    if (text.size <= 4 && (initial == 'n' || initial == '\\') && text.data[text.size - 1]) {
        uint32_t word = (uint32_t)first_word(text), capitals = word & ~(word >> 1 & 0x20202020);
        int marker = find_name(markers, sizeof markers / 4, capitals);
        if (marker) return (uint8_t)(KIND_MARKER | marker | (word == capitals ? 0 : WEAK));
    }
    value->amount.number.negative = take_minus(&text);
    return is_word(text, "inf") || is_word(text, "infinity") ? KIND_INFINITY : KIND_WORD;
}

static inline uint8_t amount_class(const Amount *amount) {
    bool continental = amount->lone_mark == ',' || (amount->lone_mark && amount->euro);
    unsigned kind = amount->plain          ? KIND_NUMBER
                    : amount->unambiguous ? KIND_AMOUNT
                                           : KIND_AMOUNT | WEAK;
    return (uint8_t)(kind | amount->fits | (continental ? CONTINENTAL : 0));
}

static inline bool parse_size_or_amount(Slice text, unsigned flags, Amount *amount, Buffer *spare) {
    return flags & READ_SIZES ? parse_size(text, amount, spare) : parse_amount(text, amount, spare);
}

/* `uniq -c` writes `   4 200` for a count and a number, and `du` writes `4 m` for a size and a
 * name. So a line with a space in it is not one number if it is indented. Only such lines are WEAK,
 * and those that may be IP addresses. A unit is one to GNU sort, or ends in B. */
static uint8_t classify_line(const CellReader *reader, Slice cell, Value *value, Scratch *scratch) {
    Slice text = value->text;
    Amount leading, *amount = &value->amount;
    bool begins = parse_leading_number(text, &leading);
    bool sizes = reader->flags & READ_SIZES;
    if (parse_size_or_amount(text, reader->flags, amount, &scratch->first)) {
        uint8_t last = text.data[text.size - 1];
        bool has_space = slice_holds(text, ' ') || slice_holds(text, '\t');
        bool named = sizes && is_letter(last) && lower_case(last) != 'b' &&
                     (has_space || (last != 'k' && last == lower_case(last)));
        bool spaced = begins && has_space;
        bool dotted = begins && amount->fits == FITS_COMMA && !slice_holds(text, ',');
        if (!named && !(spaced && cell.data != text.data))
            return amount_class(amount) & (spaced || dotted ? 0xff : (uint8_t)~WEAK);
    }
    *amount = leading;
    return begins ? KIND_LEADING : KIND_WORD;
}

static inline uint8_t date_class(const Moment *moment) {
    unsigned kind = moment->yearless     ? KIND_YEARLESS
                    : moment->year_first ? KIND_YEAR_FIRST
                                         : KIND_DATE;
    return (uint8_t)(kind | moment->fits | (moment->unambiguous ? 0 : WEAK));
}

static inline uint8_t time_class(const Moment *moment) {
    return moment->unambiguous ? KIND_TIME : KIND_TIME | WEAK;
}

/* No cell is of two kinds, so the column's own kind is tried first. */
ALWAYS_INLINE uint8_t classify(const CellReader *reader, Slice cell, Value *value,
                               Scratch *scratch) {
    Slice text = value->text;
    unsigned flags = reader->flags;
    Moment *moment = &value->moment;
    bool declared = !is_untyped(reader);
    if (flags & DATES_FIRST && parse_date(text, declared, moment)) return date_class(moment);
    if (flags & TIMES_FIRST && parse_time(text, moment)) return time_class(moment);
    if (!is_digit(text.data[0]) && !has_digit(text)) return classify_word(text, value);
    if (flags & READ_LEADING) return classify_line(reader, cell, value, scratch);
    if (flags & READ_NUMBERS && parse_size_or_amount(text, flags, &value->amount, &scratch->first))
        return amount_class(&value->amount);
    if (flags & READ_DATES && parse_date(text, declared, moment)) return date_class(moment);
    return flags & READ_TIMES && parse_time(text, moment) ? time_class(moment) : KIND_WORD | WEAK;
}

static bool read_literal_number(Value *value) {
    value->amount = (Amount){.plain = true};
    value->is_nan = value->text.data[0] == 'N';
    value->cell_class = value->is_nan ? KIND_INFINITY : KIND_NUMBER;
    return value->is_nan || parse_number(value->text, &value->amount.number);
}

void read_value(const CellReader *reader, Slice cell, bool literal, Value *value,
                Scratch *scratch) {
    Slice text = trim(cell);
    value->text = text;
    value->is_nan = false;
    Amount also;
    if (!text.size || text_set_find(&reader->nulls, text)) value->cell_class = KIND_MISSING;
    else if (literal && reader->flags & READ_NUMBERS && read_literal_number(value)) {}
    else if (!reader->format.step_count || !parse_formatted(text, &reader->format, &value->moment))
        value->cell_class = classify(reader, cell, value, scratch);
    else if (reader->flags & READ_NUMBERS && parse_amount(text, &also, &scratch->first))
        value->cell_class = KIND_FORMATTED | WEAK;
    else value->cell_class = KIND_FORMATTED;
    value->action = reader->actions[value->cell_class];
    if (value->action == ACTION_TEXT && reader->flags & READ_LEADING) {
        value->action = parse_leading_number(text, &value->amount) ? ACTION_VALUE : ACTION_BAD;
        if (value->action == ACTION_BAD) value->cell_class = KIND_WORD;
    }
    value->kind = value->cell_class & KIND_MASK;
    if (value->action == ACTION_UNFORMATTED) {
        uint8_t fallback = text.size ? classify(reader, cell, value, scratch) : KIND_MISSING;
        value->kind = fallback & KIND_MASK;
        value->action = MIN(reader->actions[fallback], (uint8_t)ACTION_TEXT);
    }
    if (value->action >= ACTION_TEXT) return;
    if (is_number(value)) choose_mark(&value->amount, value->action == ACTION_VALUE ? '.' : ',');
    else if (value->kind > KIND_TIME) value->moment.days[0] = value->moment.days[value->action];
}

bool scratch_free(Scratch *scratch) {
    bool failed = scratch->cell.failed || scratch->first.failed || scratch->second.failed;
    buffer_free(&scratch->cell);
    buffer_free(&scratch->first);
    buffer_free(&scratch->second);
    return failed;
}
