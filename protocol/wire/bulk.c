#include "wire/bulk.h"

#ifdef FW_AVX2

/* Sets the lanes of those of four times that are before the one before them. */
FW_AVX2 static inline __m256i going_back(const int64_t *times) {
    return _mm256_cmpgt_epi64(fw_vector_load(times - 1), fw_vector_load(times));
}

FW_AVX2 size_t fw_bulk_append(fw_block *block, const int64_t *times_ns,
                              const uint32_t *descriptions, size_t count, int64_t floor_ns,
                              uint32_t *depth) {
    uint32_t *tokens = block->tokens + block->count;
    int64_t *times = block->times + block->count;
    const __m256i zero = _mm256_setzero_si256();
    __m256i depth_before = _mm256_set1_epi32((int)*depth);
    size_t i = 0;
    for (; i + FW_LANES <= count; i += FW_LANES) {
        __m256i ids = fw_vector_load(descriptions + i);
        __m256i ends = _mm256_cmpeq_epi32(ids, zero);
        __m256i changes = _mm256_or_si256(ends, _mm256_set1_epi32(1));
        __m256i depths = _mm256_add_epi32(depth_before, fw_vector_running_sums(changes));
        __m256i too_deep = _mm256_cmpgt_epi32(depths, _mm256_set1_epi32(FW_MAX_DEPTH));
        __m256i wrong = _mm256_or_si256(too_deep, _mm256_cmpgt_epi32(zero, depths));
        wrong |= going_back(times_ns + i + 1) | going_back(times_ns + i + 4);
        if (fw_vector_any(wrong) || times_ns[i] < floor_ns ||
            times_ns[i + FW_LANES - 1] > FW_MAX_TIME_NS)
            break;
        floor_ns = times_ns[i + FW_LANES - 1];
        depth_before = fw_vector_last(depths);
        __m256i begins = _mm256_add_epi32(ids, _mm256_set1_epi32((int)fw_token_of(0)));
        fw_vector_store(tokens + i, _mm256_andnot_si256(ends, begins));
        fw_vector_store(times + i, fw_vector_load(times_ns + i));
        fw_vector_store(times + i + 4, fw_vector_load(times_ns + i + 4));
    }
    *depth = (uint32_t)_mm256_cvtsi256_si32(depth_before);
    block->count += i;
    return i;
}

FW_AVX2 size_t fw_bulk_narrow_tokens(const uint32_t *tokens, size_t count, uint8_t *bytes) {
    const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    size_t i = 0;
    for (; i + sizeof(__m256i) <= count; i += sizeof(__m256i)) {
        __m256i a = fw_vector_load(tokens + i), b = fw_vector_load(tokens + i + 8);
        __m256i c = fw_vector_load(tokens + i + 16), d = fw_vector_load(tokens + i + 24);
        if (fw_vector_any(_mm256_srli_epi32(a | b | c | d, 8)))
            break;
        __m256i packed = _mm256_packus_epi16(_mm256_packus_epi32(a, b), _mm256_packus_epi32(c, d));
        fw_vector_store(bytes + i, _mm256_permutevar8x32_epi32(packed, in_order));
    }
    return i;
}

FW_AVX2 size_t fw_bulk_changing_bits(const int64_t *times, size_t count, uint64_t *bits) {
    __m256i changed = _mm256_setzero_si256();
    size_t i = 0;
    for (; i + FW_LANES <= count; i += FW_LANES) {
        __m256i first = _mm256_set1_epi64x(times[0]);
        changed |= (fw_vector_load(times + i) ^ first) | (fw_vector_load(times + i + 4) ^ first);
    }
    *bits |= (uint64_t)(changed[0] | changed[1] | changed[2] | changed[3]);
    return i;
}

FW_AVX2 static inline __m256i steps_to(const int64_t *times, int shift) {
    __m256i steps = _mm256_sub_epi64(fw_vector_load(times), fw_vector_load(times - 1));
    return _mm256_srl_epi64(steps, _mm_cvtsi32_si128(shift));
}

FW_AVX2 size_t fw_bulk_split_steps(const int64_t *times, size_t i, size_t count, int shift,
                                   uint8_t *low, uint8_t *high) {
    const __m256i planes_of_half = _mm256_set1_epi64x(0x0d0905010c080400);
    const __m256i halves_together = _mm256_setr_epi32(0, 4, 1, 5, 0, 0, 0, 0);
    for (; i + FW_LANES <= count; i += FW_LANES) {
        __m256i first = steps_to(times + i, shift), second = steps_to(times + i + 4, shift);
        __m256i steps = fw_vector_narrow(first, second);
        if (fw_vector_any(_mm256_srli_epi64(first | second, 16) |
                          _mm256_cmpeq_epi32(steps, _mm256_set1_epi32(UINT16_MAX))))
            break;
        __m128i planes = _mm256_castsi256_si128(_mm256_permutevar8x32_epi32(
            _mm256_shuffle_epi8(steps, planes_of_half), halves_together));
        _mm_storeu_si64(low + i, planes);
        _mm_storeu_si64(high + i, _mm_srli_si128(planes, 8));
    }
    return i;
}

FW_AVX2 size_t fw_bulk_skip_inner(const uint32_t *tokens, size_t count, size_t *unmatched_ends) {
    __m256i unmatched_after = _mm256_set1_epi32((int)*unmatched_ends);
    for (; count >= FW_LANES; count -= FW_LANES) {
        __m256i group = fw_vector_load(tokens + count - FW_LANES);
        __m256i begins = _mm256_cmpgt_epi32(group, _mm256_set1_epi32(FW_EVENT_BEGIN - 1));
        __m256i ends = _mm256_cmpgt_epi32(_mm256_set1_epi32(FW_EVENT_CUT + 1), group);
        __m256i changes = _mm256_sub_epi32(ends, begins);
        __m256i sums = fw_vector_running_sums(changes);
        __m256i unmatched_before = _mm256_sub_epi32(unmatched_after, fw_vector_last(sums));
        __m256i before_each = _mm256_add_epi32(unmatched_before, _mm256_sub_epi32(sums, changes));
        if (fw_vector_any(_mm256_cmpgt_epi32(_mm256_set1_epi32(1), before_each)))
            break;
        unmatched_after = unmatched_before;
    }
    *unmatched_ends = (size_t)_mm256_cvtsi256_si32(unmatched_after);
    return count;
}

#endif
