#include "model/scope.h"

size_t scope_list(const struct context *context, const struct label *labels,
                  struct scope scopes[SCOPE_MOST_LEVELS]) {
    size_t count = 0, seen = 1;
    scopes[count++] = (struct scope){.thread = context->thread};
    for (uint32_t id = context->labels; id; id = labels[id].parent) {
        if (seen++ == SCOPE_MOST_LEVELS)
            return 0;
        struct scope scope = {SCOPE_LABEL, labels[id].key, labels[id].value};
        size_t level = 0;
        while (level < count && !scope_equal(scopes[level], scope))
            level++;
        if (level == count)
            scopes[count++] = scope;
    }
    return count;
}
