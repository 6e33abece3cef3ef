/* vmprof's stacks of code ids, which get their names only once the whole file has been read. */
#pragma once

#include "reader/vmprof/record.h"

struct vmprof_frame {
    uint64_t id;
    int32_t line; /* the one being run; 0 if the profile has none */
    uint32_t kind;
};

struct vmprof_names {
    uint32_t code, native; /* as the file spells them */
};

struct vmprof_code {
    TABLE(struct vmprof_frame) frames;
    stack_table stacks; /* of those frames, each plus 1 */
    TABLE(uint64_t) named_ids;
    ARRAY(struct vmprof_names) names;
};

void vmprof_code_init(struct vmprof_code *code);
void vmprof_code_free(struct vmprof_code *code);

/* The stack of the current sample, with JIT frames folded into their functions. */
uint32_t vmprof_code_stack(struct vmprof_code *code, const struct vmprof_decoder *decoder,
                           bool *in_jit);

/* Keeps the current record's name. */
void vmprof_code_name(struct vmprof_code *code, const struct vmprof_decoder *decoder,
                      struct capture *capture);

/* Gives the capture's sites, which have had stacks of ids until now, their real stacks. */
void vmprof_code_resolve(struct vmprof_code *code, const struct vmprof_decoder *decoder,
                         struct capture *capture);
