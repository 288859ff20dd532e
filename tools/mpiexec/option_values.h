/* What the options do. The table in options.c says which is which. */
#pragma once

#include "options.h"

typedef void option_action(struct reading *reading, char *values[]);

/* Says what the option accepts in place of `value`. */
_Noreturn void refuse_value(const struct reading *reading, const char *value, const char *accepted);

/* take_programs.c */
option_action take_count, take_ranks_per_process, take_soft, take_abi, take_folder, take_common_folder, take_path,
    take_architecture, take_config_file, take_option_file, take_universe_size, take_umask, take_error_handler,
    take_timeout, take_grace, take_survival, take_show, take_refusal;

/* take_places.c */
option_action take_hosts, take_cycled_hosts, take_host_file, take_cycled_host_file, take_rank_file, take_ranks_per_host,
    take_remote_shell_kind, take_remote_shell, take_device, take_prterun_setting, take_prterun_option, take_bind_to,
    take_map_by, take_rank_by, take_cores_each, take_per_package, take_pattern, take_intel_binding, take_cpu_list,
    take_memory_policy, take_mca, take_remote_shell_options, take_pinning, take_pin_domain, take_pin_list;

/* take_variables.c */
option_action take_variable, take_common_variable, take_export, take_variable_list, take_common_variable_list,
    take_inheritance, take_common_inheritance, take_removal, take_prepended, take_appended;

/* take_streams.c */
option_action take_input, take_label, take_output, take_output_file, take_error_file, take_output_folder, take_display;
