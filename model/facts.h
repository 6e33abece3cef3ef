/* What is known about a run, as named texts in the order they were learnt. A name may repeat.
 * docs/store.md describes each; a format may add others, which `info` shows as they are. */
#pragma once

#include "base/array.h"

#define FACT_FORMAT "format"
#define FACT_FORMAT_VERSION "format_version"
#define FACT_COMPRESSION "compression"
#define FACT_COMMAND "command"
#define FACT_PID "pid"
#define FACT_MAIN_THREAD "main_thread"
#define FACT_START_NS "start_ns"
#define FACT_DURATION_NS "duration_ns"
#define FACT_ENDING "ending"
#define FACT_ENDING_DETAIL "ending_detail"
#define FACT_WARNING "warning"
#define FACT_GAP "gap" /* a warning that the recorder missed what a gate would need */
#define FACT_UNRECORDED_COMMANDS "unrecorded_commands" /* descendants that ran other programs */
#define FACT_BUSY_COMMANDS "busy_commands"             /* those of them that did work */
#define FACT_FOLLOWED_CHILDREN "followed_children"     /* descendants with captures of their own */
#define FACT_STARTS_LATE                                                                           \
    "starts_late"                    /* the capture is a window that began after the process did */
#define FACT_ENDS_EARLY "ends_early" /* it is one that ended before the process did */
#define FACT_DEFAULT_METRIC "default_metric"
#define FACT_AGGREGATED "aggregated"
#define FACT_HIDES_SCAFFOLDING "hides_scaffolding"
#define FACT_MAY_BE_CHILD "may_be_fork_child"
#define FACT_RECORDER_TABLE_BYTES "recorder_table_bytes" /* the most, in the program */
#define FACT_LARGEST_FILE_MAPPING "largest_file_mapping_bytes"
#define FACT_MAGNITUDE "magnitude"
#define FACT_NATIVE "native_stacks"
#define FACT_PYTHON_VERSION "python_version"
#define FACT_PYTHON_ALLOCATOR "python_allocator"
#define FACT_PYMALLOC_TRACED "python_allocators_traced"
#define FACT_STDLIB "stdlib_dir"
#define FACT_SITE_PACKAGES "site_packages"
#define FACT_SYS_PATH "sys_path"
#define FACT_PADDING_OFFSET "padding_offset"
#define FACT_SUPPRESSION "suppression" /* a line of the rules that a program carries inside it */
#define FACT_STOCK_SUPPRESSION "stock_suppression" /* one that its profiler always applies */
#define FACT_PERIOD "period" /* between samples: this many FACT_PERIOD_UNIT of FACT_PERIOD_TYPE */
#define FACT_PERIOD_TYPE "period_type"
#define FACT_PERIOD_UNIT "period_unit"
#define FACT_ADDRESS_SPACE "address_space" /* the same in every profile of one process */
#define FACT_UNDATED_DUMP "undated_dump"   /* only its file says when it was taken */
#define FACT_DUMP_NUMBER "dump_number"     /* among its process's */
#define FACT_DUMPS "dumps"                 /* that the run was joined from */
#define FACT_UNCOUNTED "uncounted"         /* it has bytes, but no numbers of blocks */
#define FACT_MADE_UP_CLOCK "made_up_clock" /* its times only stand for an order or a count */
#define FACT_COMMENT "comment"
#define FACT_NEGATIVE_VALUES "negative_values"
#define FACT_SIGNED_METRIC "signed_metric"        /* one that has some of those negative values */
#define FACT_DECIMAL_THREADS "decimal_thread_ids" /* as the format's own tools show them */

/* Those that the pass adds to the decoder's. */
#define FACT_PROGRAM "made_by"
#define FACT_CAPTURE_NAME "capture_name"
#define FACT_CAPTURE_HASH "capture_hash"
#define FACT_CAPTURE_STAMP "capture_stamp"
#define FACT_CAPTURE_MTIME_NS "capture_mtime_ns"
#define FACT_MAX_SNAPSHOTS "max_memory_records"
#define FACT_TEMPORARY_THRESHOLD "temporary_allocation_threshold"
#define FACT_SYMBOL_OPTIONS "symbol_options"
#define FACT_SNAPSHOTS_SEEN "snapshots_recorded"
#define FACT_STRIDE_BITS "stride_bits"
#define FACT_STATED_HEAP "heap_at_snapshots_only"
#define FACT_PEAK_BYTES "peak_bytes"
#define FACT_LEAKED_BYTES "leaked_bytes"
#define FACT_ALLOCATIONS "allocations"
#define FACT_ALLOCATED_BYTES "allocated_bytes"
#define FACT_HIGH_SLACK_BYTES "high_slack_bytes"
#define FACT_SCOPE_LEVELS "scope_levels"
#define FACT_CENSUSES "censuses"
#define FACT_FREES "frees"
#define FACT_SMALLEST_BYTES "smallest_allocation_bytes"
#define FACT_LARGEST_BYTES "largest_allocation_bytes"

/* Binaries whose frames could not be named, or not be trusted. */
#define FACT_MISSING_IMAGE "missing_image"
#define FACT_CHANGED_IMAGE "changed_image"
#define FACT_NEWER_IMAGE "newer_image"
#define FACT_STRIPPED_IMAGE "image_without_symbols"
#define FACT_AWAITED_IMAGE "awaited_image" /* "MODIFIED_NS PATH" of one that gave no names */
#define FACT_UNUSABLE_DEBUG "unusable_debug_file"
#define FACT_AWAITED_FILE "awaited_file" /* "MODIFIED_NS PATH" of one whose change may help */

/* The values of FACT_ENDING, from the best to the worst. */
enum ending {
    ENDING_COMPLETE,
    ENDING_LOSSY,   /* the writer finished, but says that it missed events */
    ENDING_KILLED,  /* the file is as its writer left it, but the writer never finished */
    ENDING_DAMAGED, /* the file is truncated or corrupt; what came before the fault was read */
    ENDINGS
};
extern const char *const ending_names[ENDINGS];

struct fact {
    char *name, *value;
};

typedef ARRAY(struct fact) fact_list;

/* Bytes of the value that are not UTF-8 are escaped. */
void facts_add(fact_list *facts, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
void facts_add_int(fact_list *facts, const char *name, int64_t value);
void facts_free(fact_list *facts);

/* The first value of that name; "" or 0 if there is none. */
const char *facts_text(const fact_list *facts, const char *name);
int64_t facts_int(const fact_list *facts, const char *name);

/* Steps through the values of one name. *next starts at 0; NULL ends the walk. */
const char *facts_next(const fact_list *facts, const char *name, size_t *next);
