// Finds the terms of a shelf that meet a goal.
#pragma once

#include "enum/goal.h"

void goal_look_in_shelf(Finder *finder, const Goal *goal, const Shelf *shelf);
