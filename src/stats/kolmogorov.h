// The two-sample Kolmogorov-Smirnov test's p-value, two-sided.
#pragma once

#include <stddef.h>

// Exact up to 10,000 values a side. Beyond, the one-sample distribution at the effective size.
double kolmogorov_p_value(double statistic, size_t left, size_t right);
