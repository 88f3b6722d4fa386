// `synth --from`.
#pragma once

#include "cli/cli.h"

typedef struct {
    GStrv paths; // of `--from`; further ones stand among the inputs
    int slices;
    int least_saving;
    char *shard;
    GStrv parts;
} MineRequest;

enum { DEFAULT_SLICES = 4000 };

ExitStatus mine_command(const Options *options, const MineRequest *request, GError **error);
