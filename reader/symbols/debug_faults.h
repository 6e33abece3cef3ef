/* Debug information that a binary has or points to, but that cannot be used. */
#pragma once

#include "model/facts.h"

enum debug_fault_kind {
    DEBUG_ZSTD,
    DEBUG_DAMAGED,
    DEBUG_OTHER_BUILD,
    DEBUG_NO_DWO,
    DEBUG_UNREAD_DWP,
    DEBUG_NO_DWZ,
    DEBUG_UNREAD_SUPPLEMENT,
    DEBUG_FAULT_KINDS,
};

struct debug_fault {
    enum debug_fault_kind kind;
    char *binary, *file;
    GPtrArray *awaited; /* as FACT_AWAITED_FILE has them */
};

/* Owns the faults of one binary. A zeroed one is empty. */
struct debug_faults {
    ARRAY(struct debug_fault *) all;
};

/* The fault awaits a change to the binary and to the file. */
struct debug_fault *debug_faults_add(struct debug_faults *faults, enum debug_fault_kind kind,
                                     const char *binary, const char *file);
void debug_faults_free(struct debug_faults *faults);

/* Adds a place where the user may put what is lacking. */
void debug_fault_await(struct debug_fault *fault, const char *path);

/* Adds facts, and for each kind one warning with the files and the remedy. */
void debug_faults_report(const GPtrArray *faults, fact_list *facts);

/* Whether a file that these facts await has since appeared or changed. */
bool debug_faults_may_be_mended(const fact_list *facts);
