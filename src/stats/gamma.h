// The gamma distribution, of which chi-square is one.
#pragma once

// The share above `x`, precise far into the tail.
double gamma_above(double x, double shape);
