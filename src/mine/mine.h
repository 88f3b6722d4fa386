// Mines real code for rules: cuts slices, searches the heaviest, and keeps the rules that prove
// themselves on that code. The same input gives the same rules with any number of threads or
// shards, and with any part of the work already in the cache.
#pragma once

#include "mine/options.h"

bool mine_run(const MineOptions *options, MineResult *result, GError **error);
// Only searches each slice whose rank is `index` modulo `count`, and puts the outcomes in `part`.
bool mine_shard(const MineOptions *options, uint32_t index, uint32_t count, Cache *part,
                MineResult *result, GError **error);
