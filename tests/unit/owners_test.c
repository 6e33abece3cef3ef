/* Which frame of a stack answers for it. */
#include "analysis/leaks/owners.h"
#include "tests/support/run.h"
#include "tests/support/unit.h"

struct place {
    const char *function, *file, *module;
    enum frame_kind kind;
};

#define PACKAGES "/venv/lib/python3.11/site-packages/"

/* From the worst to the best. */
static const struct place places[] = {
    {"_PyEval_EvalFrameDefault", "", "/usr/lib/libpython3.11.so.1.0", FRAME_NATIVE},
    {"deflateInit", "", "/usr/lib/libz.so.1", FRAME_NATIVE},
    {"array_new", "", PACKAGES "numpy/core.so", FRAME_NATIVE},
    {"parse", "/srv/app/parse.c", "/srv/app/parse.so", FRAME_NATIVE},
    {"zeros", PACKAGES "numpy/__init__.py", "", FRAME_PYTHON},
    {"handle", "/srv/app/views.py", "", FRAME_PYTHON},
};
static const struct place import = {"_find_and_load", "<frozen importlib._bootstrap>", "",
                                    FRAME_PYTHON};

static uint32_t push(struct catalog *catalog, uint32_t stack, struct place place) {
    struct frame frame = {.function = names_intern(&catalog->names, place.function),
                          .file = names_intern(&catalog->names, place.file),
                          .module = names_intern(&catalog->names, place.module),
                          .kind = (uint16_t)place.kind};
    return stacks_push(&catalog->stacks, stack, catalog_frame(catalog, frame));
}

/* The function that answers when `outer` calls `inner`. */
static char *owner_of(struct place outer, struct place inner) {
    struct run run;
    RUN(&run, ALLOCATE(16, 1, 0));
    struct catalog *catalog = &run.profile.catalog;
    push(catalog, STACK_EMPTY, import); /* the interpreter is machinery only in a Python program */
    uint32_t stack = push(catalog, push(catalog, STACK_EMPTY, outer), inner);
    struct classifier classifier;
    struct owners owners;
    classifier_init(&classifier, &run.profile, &(text_array){0});
    owners_init(&owners, &classifier);
    char *name = g_strdup(catalog_function(catalog, owners_frame(&owners, stack)));
    owners_free(&owners);
    classifier_free(&classifier);
    profile_free(&run.profile);
    return name;
}

TEST(the_better_kind_of_frame_answers_whichever_calls_the_other) {
    for (size_t i = 1; i < G_N_ELEMENTS(places); i++) {
        assert_owned_string(owner_of(places[i], places[i - 1]), places[i].function);
        assert_owned_string(owner_of(places[i - 1], places[i]), places[i].function);
    }
}

TEST(of_an_import_and_the_users_line_the_inner_one_answers) {
    struct place own = places[G_N_ELEMENTS(places) - 1];
    assert_owned_string(owner_of(own, import), OWNER_IMPORTS);
    assert_owned_string(owner_of(import, own), own.function);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_better_kind_of_frame_answers_whichever_calls_the_other),
        cmocka_unit_test(of_an_import_and_the_users_line_the_inner_one_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
