/* Libraries that come and go, and a program that shuts itself in. Plugins are named as arguments.
 */
#include "record.h"

#include <dirent.h>
#include <dlfcn.h>
#include <sched.h>

FUNCTION void *load(const char *path, int flags) {
    void *plugin = dlopen(path, flags);
    CHECK(plugin);
    return plugin;
}

#define CALL_ENTRY(plugin) ((void (*)(void))dlsym(plugin, "entry"))()

FUNCTION void in_turn(void) {
    char folder[4096];
    CHECK(getcwd(folder, sizeof folder));
    for (char **path = arguments + 2; *path; path++) {
        void *plugin = load(*path, RTLD_NOW);
        CHECK(chdir("/") == 0);
        CALL_ENTRY(plugin);
        dlclose(plugin);
        CHECK(chdir(folder) == 0);
    }
}

static void *reload(void *index) {
    for (int i = 0; i < 500; i++) {
        void *plugin = load(arguments[2 + (size_t)index], RTLD_NOW);
        CALL_ENTRY(plugin);
        dlclose(plugin);
    }
    return NULL;
}

FUNCTION void at_once(void) {
    in_threads(2, reload);
}

FUNCTION void deep_binding(void) {
    void *plugin = load(arguments[2], RTLD_LAZY | RTLD_DEEPBIND);
    CALL_ENTRY(plugin);
    ((void (*)(void *))dlsym(plugin, "release"))(malloc(50000));
    ((void (*)(void *))dlsym(load("libc.so.6", RTLD_NOW), "free"))(malloc(600000));
}

/* The first plugin is outside the new root, and the second inside. */
FUNCTION void jailed(void) {
    void *outside = load(arguments[2], RTLD_NOW);
    if (chroot("jail") != 0 && (unshare(CLONE_NEWUSER) != 0 || chroot("jail") != 0))
        exit(77);
    CHECK(chdir("/") == 0);
    if (fork() == 0) {
        CALL_ENTRY(outside);
        CALL_ENTRY(load(arguments[3], RTLD_NOW));
    }
    wait(NULL);
}

FUNCTION void own_namespace(void) {
    void *plugin = dlmopen(LM_ID_NEWLM, arguments[2], RTLD_NOW);
    CHECK(plugin);
    CALL_ENTRY(plugin);
}

FUNCTION void descriptors(void) {
    KEEP(malloc(1));
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(folder));)
        puts(entry->d_name);
    closedir(folder);
}

MAIN(CASE(in_turn), CASE(at_once), CASE(deep_binding), CASE(jailed), CASE(own_namespace),
     CASE(descriptors))
