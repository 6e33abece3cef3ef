#include "cli/completion.h"

#include "cli/command.h"
#include "render/export/export.h"

static void put_command_names(FILE *out) {
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "%s%s", i ? " " : "", commands[i]->name);
}

/* The words that an option's argument is one of, with spaces between them; NULL if it is free. */
static char *choices_of(const struct option_spec *spec) {
    if (g_str_equal(spec->name, "each")) /* any label's key will do too */
        return g_strdup("process thread test");
    if (!g_str_equal(spec->name, "metric"))
        return spec->choices ? g_strjoinv(" ", (char **)spec->choices) : NULL;
    GString *names = g_string_new(NULL);
    for (const struct metric *row = metric_rows; row->name; row++)
        if (row->is_suggested)
            g_string_append_printf(names, "%s%s", names->len ? " " : "", row->name);
    return g_string_free(names, FALSE);
}

static bool takes_path(const struct option_spec *spec) {
    return g_strv_contains((const char *[]){"PATH", "FILE", "DIR", NULL}, spec->argument);
}

static void put_first_operands(const struct command *command, FILE *out) {
    if (command == &help_command)
        put_command_names(out);
    for (size_t i = 0; command == &transform_command && exporters[i]; i++)
        fprintf(out, "%s%s", i ? " " : "", exporters[i]->name);
}

static void put_bash_command(const struct command *command, FILE *out) {
    fprintf(out, "    %s)\n        first='", command->name);
    put_first_operands(command, out);
    g_autoptr(GString) flags = g_string_new("--help");
    fputs("'\n        case $before in\n", out);
    for (const struct option_group *const *group = command->options; *group; group++) {
        for (const struct option_spec *spec = (*group)->specs; spec->name; spec++) {
            g_string_append_printf(flags, " --%s", spec->name);
            g_autofree char *choices = choices_of(spec);
            if (!spec->argument)
                continue;
            fprintf(out, "        --%s", spec->name);
            if (spec->letter)
                fprintf(out, " | -%c", spec->letter);
            if (takes_path(spec))
                fputs(") return ;;\n", out);
            else
                fprintf(out, ") words='%s' ;;\n", choices ? choices : " ");
        }
    }
    if (command == &attach_command)
        fputs("        *) [[ $typed == -* ]] || words=$(cd /proc && echo [0-9]*) ;;\n", out);
    if (command->runs_program)
        fputs("        --) [[ $typed == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "
              "\"$typed\")\n"
              "            return ;;\n",
              out);
    fprintf(out, "        esac\n        flags='%s' ;;\n", flags->str);
}

void completion_print_bash(FILE *out) {
    fputs("# shellcheck shell=bash\n"
          "_tracekit() {\n"
          "    local typed=$2 before=$3 words='' flags='' first=''\n"
          "    COMPREPLY=()\n"
          "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD-1} \" != *' -- '* ]] || return 0\n"
          "    case ${COMP_WORDS[1]} in\n",
          out);
    for (size_t i = 0; commands[i]; i++)
        put_bash_command(commands[i], out);
    fputs("    esac\n"
          "    if ((COMP_CWORD == 1)); then words='--help --version ",
          out);
    put_command_names(out);
    fputs("'\n"
          "    elif [[ -z $words && $typed == -* ]]; then words=$flags\n"
          "    elif ((COMP_CWORD == 2)); then words=$first\n"
          "    fi\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$typed\")\n"
          "    [[ -z $words ]] || compopt +o default 2>/dev/null || true\n"
          "}\n"
          "complete -o default -F _tracekit tracekit\n",
          out);
}

static void put_zsh_word(const char *word, FILE *out) {
    g_autofree char *quoted = g_shell_quote(word);
    fprintf(out, " \\\n        %s", quoted);
}

static void put_zsh_option(const struct option_spec *spec, FILE *out) {
    g_autofree char *choices = choices_of(spec);
    g_autoptr(GString) rest = g_string_new(spec->help);
    g_string_replace(rest, "]", "\\]", 0);
    g_string_append_c(g_string_prepend_c(rest, '['), ']');
    if (spec->argument && choices)
        g_string_append_printf(rest, ":%s:(%s)", spec->name, choices);
    else if (spec->argument)
        g_string_append_printf(rest, ":%s:%s", spec->name, takes_path(spec) ? "_files" : " ");
    const char *repeats = spec->type == OPTION_TEXTS ? "*" : "";
    g_autofree char *by_name = g_strdup_printf("%s--%s%s", repeats, spec->name, rest->str);
    g_autofree char *by_letter = g_strdup_printf("%s-%c%s", repeats, spec->letter, rest->str);
    put_zsh_word(by_name, out);
    if (spec->letter)
        put_zsh_word(by_letter, out);
}

void completion_print_zsh(FILE *out) {
    fputs("#compdef tracekit\n"
          "if ((CURRENT == 2)); then\n"
          "    local -a known=(",
          out);
    for (size_t i = 0; commands[i]; i++) {
        g_autofree char *entry = g_strconcat(commands[i]->name, ":", commands[i]->summary, NULL);
        put_zsh_word(entry, out);
    }
    fputs(")\n"
          "    _describe command known\n"
          "    return\n"
          "fi\n"
          "shift words\n"
          "((CURRENT--))\n"
          "case $words[1] in\n",
          out);
    for (size_t i = 0; commands[i]; i++) {
        fprintf(out, "%s)\n", commands[i]->name);
        if (commands[i]->runs_program)
            fputs("    local -i dashes=${words[(i)--]}\n"
                  "    if ((dashes < CURRENT)); then\n"
                  "        shift $dashes words\n"
                  "        ((CURRENT -= dashes))\n"
                  "        _normal\n"
                  "        return\n"
                  "    fi\n",
                  out);
        fputs("    _arguments -s -S", out);
        for (const struct option_group *const *group = commands[i]->options; *group; group++)
            for (const struct option_spec *spec = (*group)->specs; spec->name; spec++)
                put_zsh_option(spec, out);
        if (commands[i] == &help_command || commands[i] == &transform_command) {
            fputs(" '1:name:(", out);
            put_first_operands(commands[i], out);
            fputs(")'", out);
        }
        fprintf(out, " '%s' ;;\n",
                commands[i] == &attach_command ? "1:process:_pids" : "*:file:_files");
    }
    fputs("esac\n", out);
}
