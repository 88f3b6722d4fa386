// A report as one HTML page, with no script and nothing to fetch. Equal reports give equal bytes.
#pragma once

#include "report/report.h"

GString *report_page(const Report *report);
// Whole or not at all.
bool report_write(const Report *report, const char *path, GError **error);
