#include "explain/suspects.h"

/* Shares of one kind in one zone. A wait for jobs falls to other workers in each frame, and a busy
 * machine takes the CPU in whatever zone is open, so shares alone would always seem to grow. */
typedef struct group {
    uint64_t key;
    fw_share like;
    fw_amounts ns;
    int64_t own_ns, grown_ns; /* Its growth, without and with that of the groups folded into it. */
    const struct group *lead; /* Of those and itself, the one that grew most. */
    bool is_folded;
} group;

typedef struct {
    const fw_baseline *baseline;
    fw_map by_key;
    FW_ARRAY(group *) groups;
} grouping;

static const fw_zone_path *zone_of_group(const fw_share *share) {
    return share->kind == FW_SHARE_PREEMPTED || share->kind == FW_SHARE_UNKNOWN ? NULL
                                                                                : share->zone;
}

static uint64_t number_of(const fw_zone_path *zone) {
    return zone ? zone->number : 0;
}

static uint64_t group_key(const fw_share *share) {
    uint64_t key = fw_hash_number(share->kind, share->unknown);
    key = fw_hash_number(key, number_of(zone_of_group(share)));
    return fw_hash_number(key, share->lock ? share->lock->number + 1 : 0);
}

static group *group_of(grouping *all, const fw_share *share) {
    uint64_t key = group_key(share);
    group *found = fw_map_pointer(&all->by_key, key);
    if (!found) {
        found = fw_alloc(sizeof *found);
        *found = (group){key, *share, .lead = found};
        found->like.zone = zone_of_group(share);
        fw_map_set_pointer(&all->by_key, key, found);
        FW_PUSH(all->groups, found);
    }
    return found;
}

static uint32_t level_of(const group *g) {
    return g->like.zone ? g->like.zone->depth + 1 : 0;
}

/* Many small growths side by side are their parent's. */
static void fold_small(grouping *all) {
    uint32_t deepest = 0;
    for (size_t i = 0; i < all->groups.count; i++)
        deepest = FW_MAX(deepest, level_of(all->groups.items[i]));
    for (uint32_t level = deepest; level; level--) {
        for (size_t i = 0; i < all->groups.count; i++) {
            group *small = all->groups.items[i];
            if (level_of(small) != level || llabs(small->grown_ns) >= all->baseline->excess_ns / 7)
                continue;
            fw_share outer = small->like;
            outer.zone = outer.zone->parent;
            group *parent = group_of(all, &outer);
            parent->grown_ns += small->grown_ns;
            if (small->lead->own_ns > parent->lead->own_ns)
                parent->lead = small->lead;
            small->is_folded = true;
        }
    }
}

static uint64_t by_thread_key(const fw_share *share) {
    return share->by.thread ? share->by.thread->number + 1 : 0;
}

/* The group's share that grew most: first by the thread to blame, then among that thread's. */
static void choose_share(const fw_baseline *baseline, uint64_t key, fw_suspect *suspect) {
    fw_map threads = {0}, shares = {0};
    int64_t from_ns = INT64_MAX, to_ns = INT64_MIN;
    for (size_t i = 0; i < baseline->count; i++) {
        for (size_t j = 0; j < baseline->ledgers[i].shares.count; j++) {
            const fw_share *share = &baseline->ledgers[i].shares.items[j];
            if (group_key(share) != key)
                continue;
            fw_tally_add(&threads, by_thread_key(share), share, i, share->ns);
            from_ns = i ? from_ns : FW_MIN(from_ns, share->from_ns);
            to_ns = i ? to_ns : FW_MAX(to_ns, share->to_ns);
        }
    }
    const fw_tally *thread = fw_most_grown(baseline, &threads);
    for (size_t i = 0; thread && i < baseline->count; i++) {
        for (size_t j = 0; j < baseline->ledgers[i].shares.count; j++) {
            const fw_share *share = &baseline->ledgers[i].shares.items[j];
            if (group_key(share) == key && by_thread_key(share) == by_thread_key(thread->thing))
                fw_tally_add(&shares, share->key, share, i, share->ns);
        }
    }
    const fw_tally *best = fw_most_grown(baseline, &shares);
    if (best && thread) {
        suspect->share = *(const fw_share *)best->thing;
        suspect->by_ns = thread->amounts.in[0];
    }
    suspect->share.from_ns = from_ns;
    suspect->share.to_ns = to_ns;
    fw_map_free_all(&threads);
    fw_map_free_all(&shares);
}

static const fw_symbol_row *grown_function(const fw_baseline *baseline, uint64_t share_key,
                                           bool of_by, const fw_symbol_row *except,
                                           fw_amounts *ns) {
    fw_map functions = {0};
    for (size_t i = 0; i < baseline->count; i++) {
        for (size_t j = 0; j < baseline->ledgers[i].functions.count; j++) {
            const fw_function_use *use = &baseline->ledgers[i].functions.items[j];
            const fw_symbol_row *symbol = use->own_function ? use->own_function : use->function;
            if (symbol && symbol != except && use->share_key == share_key && use->is_of_by == of_by)
                fw_tally_add(&functions, fw_hash_text(0, symbol->function), symbol, i, use->ns);
        }
    }
    const fw_tally *best = fw_most_grown(baseline, &functions);
    const fw_symbol_row *symbol = best ? best->thing : NULL;
    *ns = best ? best->amounts : (fw_amounts){0};
    fw_map_free_all(&functions);
    return symbol;
}

static fw_suspect suspect_of(const fw_baseline *baseline, const group *g) {
    static const fw_hitch_kind kinds[FW_SHARE_KINDS] = {
        [FW_SHARE_WORK] = FW_HITCH_WORK,       [FW_SHARE_PREEMPTED] = FW_HITCH_PREEMPTED,
        [FW_SHARE_BLOCKED] = FW_HITCH_BLOCKED, [FW_SHARE_SLEEP] = FW_HITCH_SLEEP,
        [FW_SHARE_IO] = FW_HITCH_IO,           [FW_SHARE_UNKNOWN] = FW_HITCH_UNKNOWN};
    fw_suspect suspect = {kinds[g->like.kind], g->lead->like, g->lead->ns, g->grown_ns,
                          .is_spread = g->lead->own_ns < g->grown_ns / 2};
    choose_share(baseline, g->lead->key, &suspect);
    suspect.zone = suspect.is_spread ? g->like.zone : suspect.share.zone;
    if (suspect.is_spread)
        return suspect;
    fw_amounts other_ns;
    suspect.by_function = grown_function(baseline, suspect.share.key, true, NULL, &other_ns);
    suspect.function =
        grown_function(baseline, suspect.share.key, false, NULL, &suspect.function_ns);
    suspect.next_function =
        grown_function(baseline, suspect.share.key, false, suspect.function, &other_ns);
    int64_t function_ns = fw_growth(baseline, &suspect.function_ns);
    /* A stray sample, or one of many functions that grew a little, points to nothing. */
    if (function_ns < g->lead->own_ns / 5)
        suspect.function = suspect.next_function = NULL;
    /* Outside zones a limiter's sleep, which shrinks, would hide part of another. */
    if (suspect.kind == FW_HITCH_SLEEP)
        suspect.grown_ns =
            FW_MAX(suspect.grown_ns,
                   FW_MIN(function_ns + fw_growth(baseline, &other_ns), suspect.ns.in[0]));
    return suspect;
}

void fw_find_suspects(const fw_baseline *baseline, fw_suspects *suspects) {
    grouping all = {baseline};
    for (size_t i = 0; i < baseline->count; i++) {
        for (size_t j = 0; j < baseline->ledgers[i].shares.count; j++) {
            const fw_share *share = &baseline->ledgers[i].shares.items[j];
            group_of(&all, share)->ns.in[i] += share->ns;
        }
    }
    for (size_t i = 0; i < all.groups.count; i++) {
        group *g = all.groups.items[i];
        g->own_ns = g->grown_ns = fw_growth(baseline, &g->ns);
    }
    fold_small(&all);
    for (size_t i = 0; i < all.groups.count; i++) {
        const group *g = all.groups.items[i];
        if (!g->is_folded && g->lead->own_ns > 0 && g->grown_ns > baseline->excess_ns / 100)
            FW_PUSH(*suspects, suspect_of(baseline, g));
    }
    if (!baseline->thread) {
        fw_suspect unseen = {FW_HITCH_UNKNOWN,
                             {FW_SHARE_UNKNOWN, FW_UNKNOWN_NO_EVIDENCE,
                              .from_ns = baseline->windows[0].begin_ns,
                              .to_ns = baseline->windows[0].end_ns},
                             .grown_ns = baseline->excess_ns};
        for (size_t i = 0; i < baseline->count; i++)
            unseen.ns.in[i] = baseline->windows[i].end_ns - baseline->windows[i].begin_ns;
        FW_PUSH(*suspects, unseen);
    }
    fw_map_free_all(&all.by_key);
    free(all.groups.items);
}

static int largest_first(const void *first, const void *second) {
    const fw_suspect *a = first, *b = second;
    if (a->grown_ns != b->grown_ns)
        return FW_ORDER(b->grown_ns, a->grown_ns);
    return a->kind != b->kind ? FW_ORDER(a->kind, b->kind)
                              : FW_ORDER(a->share.from_ns, b->share.from_ns);
}

/* A limiter that keeps to a beat sleeps until the next one, once the rest of the frame has used up
 * its slack. That sleep follows from the hitch. */
static bool is_pacing(const fw_baseline *baseline, const fw_suspect *suspect, int64_t total_ns) {
    int64_t usual_ns = fw_usual(baseline, &suspect->ns);
    return suspect->kind == FW_HITCH_SLEEP && usual_ns > baseline->typical_ns / 20 &&
           suspect->ns.in[0] <= baseline->typical_ns && total_ns - suspect->grown_ns >= usual_ns;
}

void fw_rank_suspects(const fw_baseline *baseline, fw_suspects *suspects) {
    FW_SORT(*suspects, largest_first);
    int64_t total_ns = 0;
    for (size_t i = 0; i < suspects->count; i++)
        total_ns = fw_time_add(total_ns, suspects->items[i].grown_ns);
    size_t kept = 0;
    for (size_t i = 0; i < suspects->count; i++) {
        const fw_suspect *suspect = &suspects->items[i];
        if (!is_pacing(baseline, suspect, total_ns) &&
            (!kept || suspect->grown_ns >= total_ns / 25))
            suspects->items[kept++] = *suspect;
    }
    suspects->count = kept;
    if (kept && total_ns >= baseline->excess_ns - baseline->excess_ns / 5)
        return;
    fw_share rest = {FW_SHARE_UNKNOWN, .from_ns = baseline->windows[0].begin_ns,
                     .to_ns = baseline->windows[0].end_ns};
    FW_PUSH(*suspects, (fw_suspect){FW_HITCH_UNKNOWN, rest,
                                    .grown_ns = baseline->excess_ns - (kept ? total_ns : 0)});
    FW_SORT(*suspects, largest_first);
}
