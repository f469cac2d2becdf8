#include "lab/lab.h"

int trial_main(char **words)
{
    return !words;
}
