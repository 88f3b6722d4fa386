// Rules as a report shows them.
#pragma once

#include "report/report.h"
#include "rules/rule.h"

// Adds it to the report's rules.
void report_describe_rule(Report *report, const Rule *rule);
