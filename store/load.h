/* Reads a store's plain tables into a profile, trusting none of their ids. */
#pragma once

#include "model/profile.h"

/* The process is the profile's last. A fault in the store stays with its connection. */
MUST_CHECK bool load_process(struct profile *profile, struct process *process, struct error *err);
