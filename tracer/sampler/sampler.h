/* CPU samples: each timer's signal takes its thread's stack. */
#pragma once

#include <signal.h>

void sampler_install(void);
void sampler_on_signal(int number, siginfo_t *info, void *context);
