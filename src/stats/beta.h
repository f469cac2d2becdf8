// The beta distribution, from which exact binomial bounds and tests come.
#pragma once

double beta_below(double x, double a, double b);
double beta_quantile(double share, double a, double b);
