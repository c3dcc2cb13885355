// Sorts unsigned words of type WORD that fit the cache.

ALWAYS_INLINE void NAME(insertion_sort)(WORD *words, int64_t count) {
    // Carrying the word down by min and max does more steps than stopping early would, but mispredicts no branch.
    for (int64_t i = 1; i < count; i++) {
        WORD carried = words[i];
        for (int64_t j = i; j > 0; j--) {
            const WORD left = words[j - 1];
            words[j] = left > carried ? left : carried;
            carried = left > carried ? carried : left;
        }
        words[0] = carried;
    }
}

// Orders the words, stably, by (word - least) >> shift, which is one digit.
static VECTOR_KERNEL(NAME(sort_by_one_digit),
                     (WORD *restrict words, WORD *restrict spare, int64_t count, WORD least, digits_t digits),
                     (words, spare, count, least, digits)) {
    uint32_t next[1 << MAX_DIGIT_BITS];
    memset(next, 0, sizeof *next << digits.bits);
    memcpy(spare, words, count * sizeof *words);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) next[(spare[i] - least) >> digits.shift]++;
    counts_to_offsets(next, digits.bits);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) words[next[(spare[i] - least) >> digits.shift]++] = spare[i];
}

// The same where that is two digits, the lower one first.
static VECTOR_KERNEL(NAME(sort_by_two_digits),
                     (WORD *restrict words, WORD *restrict spare, int64_t count, WORD least, digits_t digits),
                     (words, spare, count, least, digits)) {
    uint32_t next_low[1 << MAX_DIGIT_BITS], next_high[1 << MAX_DIGIT_BITS];
    const int32_t low_shift = digits.shift, high_shift = digits.shift + digits.bits;
    const WORD mask = ((WORD)1 << digits.bits) - 1;
    memset(next_low, 0, sizeof *next_low << digits.bits);
    memset(next_high, 0, sizeof *next_high << digits.bits);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        const WORD offset = words[i] - least;
        next_low[offset >> low_shift & mask]++;
        next_high[offset >> high_shift]++;
    }
    counts_to_offsets(next_low, digits.bits);
    counts_to_offsets(next_high, digits.bits);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) spare[next_low[(words[i] - least) >> low_shift & mask]++] = words[i];
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) words[next_high[(spare[i] - least) >> high_shift]++] = spare[i];
}

// Sorts each group of words with equal digits that is not in order yet.
static void NAME(settle_ties)(WORD *words, WORD *spare, int64_t count, int32_t low_bit, WORD least, int32_t shift) {
    for (int64_t i = 1; i < count; i++) {
        if (__builtin_expect(words[i - 1] <= words[i], 1)) continue;
        const WORD digits = (words[i] - least) >> shift;
        int64_t begin = i - 1, end = i + 1;
        while (begin > 0 && (words[begin - 1] - least) >> shift == digits) begin--;
        while (end < count && (words[end] - least) >> shift == digits) end++;
        NAME(sort_words)(words + begin, spare, end - begin, low_bit);
        i = end;
    }
}

void NAME(sort_words)(WORD *words, WORD *spare, int64_t count, int32_t low_bit) {
    if (count <= MAX_INSERTED) {
        NAME(insertion_sort)(words, count);
        return;
    }
    const code_range_t range = code_range(sizeof *words, words, count);
    const WORD least = (WORD)(range.least >> low_bit << low_bit);
    const int32_t high_bit = bit_width(range.greatest - least);
    if (high_bit <= low_bit) return;

    const digits_t digits = choose_digits(count, low_bit, high_bit);
    if (digits.count == 1)
        NAME(sort_by_one_digit)(words, spare, count, least, digits);
    else
        NAME(sort_by_two_digits)(words, spare, count, least, digits);
    if (digits.shift > low_bit) NAME(settle_ties)(words, spare, count, low_bit, least, digits.shift);
}

#undef WORD
#undef SUFFIX
