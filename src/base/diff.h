// The difference between two texts whose lines are mostly unique, as those of IR are.
#pragma once

// Lines that begin with `-` or `+`, among a few that begin with a space. `...` stands for the rest.
char *text_diff(const char *before, const char *after);
