/* CPU samples: each timer's signal takes its thread's stack. */
#pragma once

void sampler_install(void);
