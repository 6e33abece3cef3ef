#include "tracer/python/interpreter.h"

#include "tracer/process.h"
#include "tracer/transport/ring.h"

#include <gnu/libc-version.h>
#include <sys/auxv.h>

struct python python;

static const uintptr_t never;
const volatile uintptr_t *python_finalizing_word = &never;

struct tables {
    struct symbol_table program, interpreter;
};

/* A program that is not position-independent has the copies of the library's data that count. */
static void *find_symbol(const struct tables *tables, const char *name) {
    void *address = tables->program.entries ? symbols_address(&tables->program, name) : NULL;
    return address ? address : symbols_address(&tables->interpreter, name);
}

static uint32_t read_version(const struct tables *tables, const char *(*get_version)(void)) {
    const unsigned long *number = find_symbol(tables, "Py_Version"); /* from 3.11 on */
    if (number)
        return (uint32_t)*number;
    uint32_t version = 0;
    char *at = (char *)get_version();
    for (int shift = 24; shift > 0; shift -= 8, at += *at == '.')
        version |= (uint32_t)(strtoul(at, &at, 10) & 0xff) << shift;
    return version;
}

/* The code type lists its attributes with their offsets, which a debugging build moves. */
static size_t member_offset(const char *name) {
    const struct python_member *member =
        PYTHON_FIELD(void *, python.code_type, PYTHON_TYPE_MEMBERS);
    for (; member && member->name; member++)
        if (strcmp(member->name, name) == 0)
            return member->offset;
    return 0;
}

/* An object's header is longer in a free-threaded build, and in one that lists every object. */
static bool has_usual_objects(const struct tables *tables) {
    const void *type = find_symbol(tables, "PyType_Type");
    return type && PYTHON_FIELD(void *, type, PYTHON_OBJECT_TYPE) == type;
}

static bool bind(const struct tables *tables) {
    const struct python_layout *layout =
        python_layout_find(python.version >> 24, python.version >> 16 & 0xff);
    if (!layout || !has_usual_objects(tables))
        return false;
    python.layout = *layout;
    const char *finalizing = layout->minor < 13 ? "_Py_IsFinalizing" : "Py_IsFinalizing";
    const char *holder =
        layout->minor < 13 ? "_PyThreadState_UncheckedGet" : "PyThreadState_GetUnchecked";
#define BIND(member, name) (python.member = (__typeof__(python.member))find_symbol(tables, name))
    return BIND(code_type, "PyCode_Type") && BIND(this_thread, "PyGILState_GetThisThreadState") &&
           BIND(gil_holder, holder) && BIND(is_finalizing, finalizing) &&
           BIND(has_gil, "PyGILState_Check") && BIND(line_at, "PyCode_Addr2Line") &&
           BIND(get_allocator, "PyMem_GetAllocator") && BIND(set_allocator, "PyMem_SetAllocator") &&
           BIND(main_interpreter, "PyInterpreterState_Main") &&
           BIND(first_thread, "PyInterpreterState_ThreadHead") &&
           (python.code_line_table = member_offset("co_linetable")) &&
           member_offset("co_name") == layout->code_name &&
           member_offset("co_filename") == layout->code_file &&
           member_offset("co_firstlineno") == layout->code_first_line;
}

static bool program_is_python(void) {
    char path[CHANNEL_TEXT_BYTES / 4] = "";
    const char *name =
        readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    return name && strncmp(name, "/python", strlen("/python")) == 0;
}

static void give_up(void) {
    python.state = PYTHON_UNSUPPORTED;
    python_describe();
}

void python_examine(const struct dl_phdr_info *image) {
    struct tables tables;
    if (!python_is(PYTHON_ABSENT) || !symbols_open(loader_range(image).start, &tables.interpreter))
        return;
    const char *(*get_version)(void) =
        (__typeof__(get_version))symbols_address(&tables.interpreter, "Py_GetVersion");
    if (!get_version)
        return;
    if (!symbols_open(getauxval(AT_ENTRY), &tables.program))
        tables.program.entries = NULL;
    python.version = read_version(&tables, get_version);
    if (!bind(&tables)) {
        give_up();
        return;
    }
    python.is_program = program_is_python();
    python.interpreter = loader_range(image);
    python.c_library = loader_range_at((uintptr_t)gnu_get_libc_version);
    if (python.is_program)
        python.program = loader_range_at(getauxval(AT_ENTRY));
    python.state = PYTHON_STARTING;
    python_describe();
}

void *python_symbol(const char *name) {
    struct tables tables;
    if (!symbols_open(getauxval(AT_ENTRY), &tables.program))
        tables.program.entries = NULL;
    return symbols_open(python.interpreter.start, &tables.interpreter) ? find_symbol(&tables, name)
                                                                       : NULL;
}

/* It follows the runtime's first few flags. From 3.13 on, the runtime begins by saying where. */
static const uintptr_t *find_finalizing_word(void) {
    enum { IN_3_10 = 16, IN_3_11 = 24, PUBLISHED_AT = 32 };
    const char *runtime = python_symbol("_PyRuntime");
    if (!runtime)
        return &never;
    unsigned minor = python.layout.minor;
    uint64_t offset = minor >= 13   ? PYTHON_FIELD(uint64_t, runtime, PUBLISHED_AT)
                      : minor >= 11 ? IN_3_11
                                    : IN_3_10;
    return (const uintptr_t *)(runtime + offset);
}

/* An embedded interpreter may be unloaded, and the recording does not end with it. */
void python_set_running(bool is_running) {
    python_finalizing_word = is_running && python.is_program ? find_finalizing_word() : &never;
    python.state = is_running ? PYTHON_RUNNING : PYTHON_STARTING;
}

bool python_check_thread(const void *thread_state) {
    if (PYTHON_FIELD(pthread_t, thread_state, python.layout.thread_id) == pthread_self())
        return true;
    give_up();
    return false;
}

const char *python_allocator_name(void) {
    const char *name = getenv("PYTHONMALLOC");
    if (!name || !*name || strcmp(name, "default") == 0)
        return "pymalloc";
    return strcmp(name, "debug") == 0 ? "pymalloc_debug" : name;
}

void python_describe(void) {
    if (python_is(PYTHON_UNSUPPORTED)) {
        ring_count_gap(TRACE_GAP_PYTHON, 1);
    } else if (!python_is(PYTHON_ABSENT)) {
        unsigned flags = (process.traces_python_allocators ? TRACE_PYTHON_ALLOCATORS : 0) |
                         (process.is_all_native ? TRACE_PYTHON_ALL_NATIVE : 0);
        const char *allocator = python_allocator_name();
        ring_write(&(struct trace_record){TRACE_PYTHON, .numbers = {python.version, flags},
                                          .texts = {{allocator, strnlen(allocator, UINT8_MAX)}}});
    }
}
